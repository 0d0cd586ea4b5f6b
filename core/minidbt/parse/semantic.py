"""Semantic models, metrics and saved queries: enough of them to be listed, selected and drawn."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, TypeVar

from msgspec.structs import replace

from minidbt.parse.declarations import COMMON_KEYS, add_declared, optional_text
from minidbt.parse.entries import Entries
from minidbt.parse.flat_metrics import with_type_params
from minidbt.parse.load_errors import LoadErrors
from minidbt.resources.config import as_list
from minidbt.resources.nodes import AnyNode, Json, Metric, Model, SavedQuery, SemanticModel, SemanticNode
from minidbt.resources.project import Target

_METRIC_INPUTS = ("metric", "metrics", "numerator", "denominator", "base_metric", "conversion_metric")
_QUERY_TEMPLATES = ("filter", "where")  # their Jinja is the semantic layer's own
_MEASURE_INPUTS = ("measure", "base_measure", "conversion_measure")

_SemanticT = TypeVar("_SemanticT", bound=SemanticNode)


def add_semantic_model(entries: Entries, entry: Json) -> None:
    node = _node(entries, SemanticModel, entry)
    measures = [item for item in as_list(node.definition.get("measures")) if isinstance(item, dict)]
    node = replace(node, measures=tuple(str(measure.get("name")) for measure in measures))
    add_declared(entries, entry, node, as_list(entry.get("model")))
    added = entries.parsed.nodes[-1]
    # The metrics that its measures create inherit this.
    config: Json = {"enabled": True, "meta": added.config.meta} if added.enabled else {"enabled": False}
    for measure in entries.named(entry, "measures"):
        if measure.get("create_metric"):
            name = measure["name"]
            metric = {
                "name": name,
                "label": measure.get("label", name),
                "type": "simple",
                "config": config,
                "description": measure.get("description") or f"Metric created from measure {name}",
                "type_params": {"measure": {"name": name}, "expr": str(measure.get("expr") or name)},
            }
            add_metric(entries, entries.derived(metric, measure))


def add_metric(
    entries: Entries,
    entry: Json,
    declared_on: str | None = None,
    semantic_model: str | None = None,
    time_dimension: str | None = None,
) -> None:
    """The last three are given for a metric in a model's entry."""
    node = _node(entries, Metric, entry)
    if "type_params" not in entry:
        definition = with_type_params(node.definition, semantic_model, time_dimension)
        node = replace(node, definition=definition, is_flat=True)
    node = replace(
        node,
        metrics=tuple(_input_names(node.definition, _METRIC_INPUTS)),
        measures=tuple(_input_names(node.definition, _MEASURE_INPUTS)),
        semantic_model=semantic_model if entries.text(entry, "type").lower() in ("", "simple") else None,
        declared_on=declared_on,
    )
    add_declared(entries, entry, node)


def add_saved_query(entries: Entries, entry: Json) -> None:
    node = _node(entries, SavedQuery, entry)
    adapter = entries.parser.adapter
    query = node.definition.get("query_params")
    listed = query.get("metrics") if isinstance(query, dict) else None
    metrics = tuple(map(str, as_list(listed)))
    node = replace(node, metrics=metrics, database=adapter.database, schema=adapter.schema)
    add_declared(entries, entry, node)


def with_known_models(nodes: list[AnyNode], target: Target, errors: LoadErrors) -> list[AnyNode]:
    """The nodes, once all files are parsed: OSI datasets find their models, and entries of no model go."""
    semantic = [node for node in nodes if isinstance(node, SemanticNode)]
    if any(node.declared_on for node in semantic):
        known = {None, *(node.name for node in nodes if isinstance(node, Model))}
        nodes = [node for node in nodes if not isinstance(node, SemanticNode) or node.declared_on in known]
    if any(node.is_from_osi for node in semantic):
        from minidbt.parse.osi.nodes import with_models

        nodes = list(with_models(nodes, target, errors))
    return nodes


def _node(entries: Entries, node_class: type[_SemanticT], entry: Json) -> _SemanticT:
    definition = entries.values(entry, COMMON_KEYS, _QUERY_TEMPLATES)
    name = entries.text(entry, "name")
    group = optional_text(definition, "group")
    return entries.node(node_class, entry, name, definition=definition, group=group)


def _input_names(value: Any, keys: tuple[str, ...]) -> Iterator[str]:
    """What a metric's definition names under these keys, at its top or within its `type_params`."""
    if not isinstance(value, dict):
        return
    for key, inner in value.items():
        if key in keys:
            for item in as_list(inner):
                name = item.get("name") if isinstance(item, dict) else item
                yield str(name)
        elif key.endswith("type_params"):
            yield from _input_names(inner, keys)
