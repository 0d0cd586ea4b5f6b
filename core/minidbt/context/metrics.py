"""`metric`, which gives a metric's name while parsing, and its definition afterwards."""

from __future__ import annotations

from collections.abc import Iterator
from enum import StrEnum
from typing import Any

from minidbt.context.node_objects import NodeObject, node_object
from minidbt.context.parse_context import ParseContext
from minidbt.context.run_context import RunContext
from minidbt.errors import TemplateError, did_you_mean
from minidbt.resources.manifest import Manifest
from minidbt.resources.nodes import Metric, Node
from minidbt.templating.functions import refuse_undefined


class MetricType(StrEnum):
    SIMPLE = "simple"
    RATIO = "ratio"
    CUMULATIVE = "cumulative"
    DERIVED = "derived"
    CONVERSION = "conversion"


_DERIVED_TYPES = (MetricType.DERIVED, MetricType.RATIO)


class MetricName:
    def __init__(self, name: str, package: str | None) -> None:
        self.metric_name = name
        self.package_name = package

    def __str__(self) -> str:
        return self.metric_name


class MetricObject(NodeObject):
    """The metric's fields, and lists of the metrics behind it, in which it counts too."""

    def __init__(self, metric: Node, manifest: Manifest) -> None:
        super().__init__(node_object(metric), metric_name=metric.name)
        self["type"] = MetricType.__members__.get(str(self["type"]).upper(), self["type"])
        self._metric = metric
        self._manifest = manifest

    def __str__(self) -> str:
        return self._metric.name

    @property
    def node(self) -> NodeObject:
        return node_object(self._metric)

    def full_metric_dependency(self) -> list[str]:
        return list(dict.fromkeys(metric.name for metric, _ in self._inputs(self._metric)))

    def base_metric_dependency(self) -> list[str]:
        derived = self.derived_metric_dependency()
        return [name for name in self.full_metric_dependency() if name not in derived]

    def derived_metric_dependency(self) -> list[str]:
        return list(dict.fromkeys(name for entry in self.derived_metric_dependency_depth() for name in entry))

    def derived_metric_dependency_depth(self) -> list[dict[str, int]]:
        return [{metric.name: depth} for metric, depth in self._inputs(self._metric) if _is_derived(metric)]

    def _inputs(self, metric: Node, depth: int = 1) -> Iterator[tuple[Node, int]]:
        yield metric, depth
        for unique_id in metric.parents:
            parent = self._manifest.nodes[unique_id]
            if isinstance(parent, Metric):
                yield from self._inputs(parent, depth + 1)


def _is_derived(metric: Node) -> bool:
    return isinstance(metric, Metric) and str(metric.definition.get("type")).lower() in _DERIVED_TYPES


def parse_time_metric(context: ParseContext, *names: Any) -> MetricName:
    wanted = _metric_name(names)
    context.capture.metrics.append(wanted.metric_name)
    return wanted


def metric(context: RunContext, *names: Any) -> MetricObject:
    wanted = _metric_name(names)
    manifest = context.workspace.manifest
    found = manifest.names.named("metric", wanted.metric_name, context.node.package)
    if wanted.package_name:
        found = manifest.nodes.get(f"metric.{wanted.package_name}.{wanted.metric_name}")
    if found is None:
        hint = did_you_mean(wanted.metric_name, manifest.names.labels("metric"))
        raise TemplateError(f"There is no metric '{'.'.join(names)}'.", hint=hint)
    return MetricObject(found, manifest)


def _metric_name(names: tuple[Any, ...]) -> MetricName:
    if len(names) not in (1, 2) or not all(isinstance(name, str) for name in names):
        refuse_undefined(names)
        raise TemplateError("metric() takes a metric's name, or a package's name and a metric's.")
    return MetricName(str(names[-1]), str(names[0]) if len(names) == 2 else None)
