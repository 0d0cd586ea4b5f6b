"""What must hold among a project's enabled semantic models, metrics and saved queries."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from minidbt.errors import ProjectError, did_you_mean
from minidbt.parse.load_errors import LoadErrors
from minidbt.parse.semantic_rules.elements import element_errors, fault, name_complaint
from minidbt.parse.semantic_rules.entries import GRANULARITY_WORDS
from minidbt.resources.config import as_list
from minidbt.resources.nodes import Json, Metric, Model, Node, RefableNode, SemanticModel, SemanticNode

_GRANULARITIES = GRANULARITY_WORDS.split()
_DAY_OR_FINER = _GRANULARITIES[: _GRANULARITIES.index("day") + 1]
_DEFAULT_TIME_SPINE = "metricflow_time_spine"
# For each type of metric, the `type_params` that it cannot do without.
_NEEDED_PARAMS = {
    "simple": ("measure",),
    "cumulative": ("measure",),
    "ratio": ("numerator", "denominator"),
    "conversion": ("conversion_type_params",),
}


def check_semantic_layer(nodes: Sequence[Node], errors: LoadErrors) -> None:
    if errors.may_be_in_gap("properties") or errors.may_be_in_gap("node"):
        return  # what was not read may be the measure or the time spine that seems to be missing
    for error in _errors(nodes):
        errors.report(error)


def _errors(nodes: Sequence[Node]) -> Iterator[ProjectError]:
    models = [node for node in nodes if isinstance(node, SemanticModel)]
    metrics = [node for node in nodes if isinstance(node, Metric)]
    spines = [node for node in nodes if isinstance(node, Model) and node.time_spine]
    measures = {measure for model in models for measure in model.measures}
    for metric in metrics:
        yield from _input_errors(metric, measures)
    if models and not _has_time_spine(nodes, spines):
        hint = f"Give a model of days a 'time_spine', or name it {_DEFAULT_TIME_SPINE}."
        yield fault(models[0], "needs a time spine of days or finer, and the project has none", hint)
    if not (models and metrics):
        return  # dbt checks the rest only where there is something to query
    yield from _name_errors([*models, *metrics])
    yield from _label_errors(models)
    yield from _label_errors(metrics)
    yield from element_errors(models)
    granularities = {*_GRANULARITIES, *_custom_granularities(spines)}
    for metric in metrics:
        yield from _parameter_errors(metric, granularities)


def _type_and_params(metric: Metric) -> tuple[str, Json | None]:
    params = metric.definition.get("type_params")
    return str(metric.definition.get("type", "simple")).lower(), params if isinstance(params, dict) else None


def _input_errors(metric: Metric, measures: set[str]) -> Iterator[ProjectError]:
    kind, params = _type_and_params(metric)
    if params is None or kind == "derived" or metric.is_flat or metric.is_from_osi:
        return
    for key in _NEEDED_PARAMS.get(kind, ()):
        if params.get(key) is None:
            yield fault(metric, f"is {kind}, so it needs '{key}' under 'type_params'")
    if kind == "ratio":
        return
    for measure in metric.measures:
        if measure not in measures:
            complaint = f"reads the measure '{measure}', which no enabled semantic model has"
            yield fault(metric, complaint, did_you_mean(measure, measures))


def _has_time_spine(nodes: Sequence[Node], spines: Sequence[Model]) -> bool:
    for spine in spines:
        column = spine.columns.get(str((spine.time_spine or {}).get("standard_granularity_column")))
        if column and str(column.extra.get("granularity")).lower() in _DAY_OR_FINER:
            return True
    return any(node.name == _DEFAULT_TIME_SPINE and isinstance(node, RefableNode) for node in nodes)


def _custom_granularities(spines: Sequence[Model]) -> Iterator[str]:
    for spine in spines:
        for item in as_list((spine.time_spine or {}).get("custom_granularities")):
            if isinstance(item, dict):
                yield str(item.get("name"))


def _name_errors(nodes: Sequence[SemanticNode]) -> Iterator[ProjectError]:
    """Queries name these without their package."""
    first: dict[tuple[str, str], Node] = {}
    for node in nodes:
        if complaint := name_complaint(node.name):
            yield fault(node, f"has a name that {complaint}")
        other = first.setdefault((node.kind, node.name), node)
        if other is not node:
            yield fault(node, f"has a namesake in the package '{other.package}'")


def _label_errors(nodes: Sequence[SemanticNode]) -> Iterator[ProjectError]:
    first: dict[str, Node] = {}
    for node in nodes:
        label = node.definition.get("label")
        if label and (other := first.setdefault(str(label), node)) is not node:
            yield fault(node, f"has the label '{label}', and so has '{other.name}'")


def _parameter_errors(metric: Metric, granularities: set[str]) -> Iterator[ProjectError]:
    kind, params = _type_and_params(metric)
    if params is None:
        return
    inputs = [item for item in as_list(params.get("metrics")) if isinstance(item, dict)]
    windows = [item.get("offset_window") for item in inputs]
    if any(item.get("offset_window") and item.get("offset_to_grain") for item in inputs):
        yield fault(metric, "offsets one input by both offset_window and offset_to_grain")
    if kind == "derived" and not params.get("metrics"):
        yield fault(metric, "is derived, so it needs 'metrics' under 'type_params'")
    own = params.get(f"{kind}_type_params")
    if not isinstance(own, dict):
        own = {}
    if kind == "conversion":
        windows.append(own.get("window"))
    if kind == "cumulative":
        window = own.get("window") or params.get("window")
        windows.append(window)
        if window and (own.get("grain_to_date") or params.get("grain_to_date")):
            yield fault(metric, "has both a window and a grain_to_date")
    for window in windows:
        if not isinstance(window, str):
            continue
        unit = window.lower().partition(" ")[2]
        if unit not in granularities and unit.removesuffix("s") not in granularities:
            yield fault(
                metric, f"has the window '{window}', whose unit is unknown", did_you_mean(unit, granularities)
            )
