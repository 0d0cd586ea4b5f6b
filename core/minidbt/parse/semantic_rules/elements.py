"""What must hold of the entities, dimensions and measures of a project's semantic models."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from minidbt.errors import ProjectError, did_you_mean
from minidbt.parse.semantic_rules.entries import GRANULARITY_WORDS
from minidbt.resources.config import as_list
from minidbt.resources.nodes import Json, Node, SemanticModel

_NOUNS = {"entities": "entity", "dimensions": "dimension", "measures": "measure"}
_NAME = re.compile(r"[a-z][a-z0-9_]*[a-z0-9]")
_RESERVED_NAMES = frozenset({"metric_time", "mf_internal_uuid", *GRANULARITY_WORDS.split()})


def fault(node: Node, complaint: str, hint: str | None = None) -> ProjectError:
    message = f"The {node.kind.replace('_', ' ')} '{node.name}' {complaint}."
    return ProjectError(message, node.file, node.line, hint)


def name_complaint(name: str) -> str | None:
    """Why the semantic layer cannot take this name, as the end of a sentence."""
    if name in _RESERVED_NAMES:
        return "is reserved"
    if "__" in name or not _NAME.fullmatch(name):
        return "is not in snake_case with single underscores, or is only one letter"
    return None


def element_errors(models: Sequence[SemanticModel]) -> Iterator[ProjectError]:
    first_uses: dict[str, tuple[SemanticModel, str, Json]] = {}  # by the element's name
    for model in models:
        own_names = set()
        for section, noun in _NOUNS.items():
            for element in _elements(model, section):
                name = str(element.get("name"))
                if complaint := name_complaint(name):
                    yield fault(model, f"has the {noun} '{name}', whose name {complaint}")
                if name in own_names:
                    yield fault(model, f"uses the name '{name}' twice")
                    continue
                own_names.add(name)
                other, other_noun, other_element = first_uses.setdefault(name, (model, noun, element))
                if other is not model and not _may_share_a_name(noun, element, other_noun, other_element):
                    complaint = f"has the {noun} '{name}', which conflicts with the {other_noun} of that name"
                    yield fault(model, f"{complaint} in '{other.name}'")
        yield from _primary_entity_errors(model)
        yield from _measure_errors(model)


def _elements(model: SemanticModel, section: str) -> list[Json]:
    return [item for item in as_list(model.definition.get(section)) if isinstance(item, dict)]


def _names_of_type(model: SemanticModel, section: str, wanted: str) -> list[str]:
    return [str(item.get("name")) for item in _elements(model, section) if _type(item) == wanted]


def _type(element: Json) -> str:
    return str(element.get("type")).lower()


def _may_share_a_name(noun: str, element: Json, other_noun: str, other: Json) -> bool:
    """Entities may, since models are joined on them, and so may dimensions that are alike."""
    if noun != other_noun or noun == "measure":
        return False
    if noun == "entity":
        return True
    is_partition = bool(element.get("is_partition"))
    return _type(element) == _type(other) and is_partition == bool(other.get("is_partition"))


def _primary_entity_errors(model: SemanticModel) -> Iterator[ProjectError]:
    primary = _names_of_type(model, "entities", "primary")
    named = model.definition.get("primary_entity")
    if len(primary) > 1:
        yield fault(model, f"has several primary entities: {', '.join(primary)}")
    elif not primary and not named and _elements(model, "dimensions"):
        hint = "Give one of its entities the type primary, or set 'primary_entity'."
        yield fault(model, "has dimensions, so it needs a primary entity", hint)


def _measure_errors(model: SemanticModel) -> Iterator[ProjectError]:
    times = _names_of_type(model, "dimensions", "time")
    defaults = model.definition.get("defaults")
    default = defaults.get("agg_time_dimension") if isinstance(defaults, dict) else None
    measures = _elements(model, "measures")
    for name in (default, *(measure.get("agg_time_dimension") for measure in measures)):
        if name and name not in times:
            complaint = f"has the agg_time_dimension '{name}', which is none of its time dimensions"
            yield fault(model, complaint, did_you_mean(str(name), times))
    for measure in measures:
        name = measure.get("name")
        if not (default or measure.get("agg_time_dimension")):
            hint = "Set it on the measure, or under the model's 'defaults'."
            yield fault(model, f"has no agg_time_dimension for the measure '{name}'", hint)
        if str(measure.get("agg")).lower() == "count" and measure.get("expr") is None:
            yield fault(model, f"needs an 'expr' for the count '{name}'", "To count rows, write `expr: 1`.")
