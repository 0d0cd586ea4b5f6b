"""Semantic models, metrics and saved queries: enough of them to be listed, selected and drawn."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from minidbt.parse.declarations import COMMON_KEYS, add_declared
from minidbt.parse.entries import Entries
from minidbt.resources.config import as_list
from minidbt.resources.nodes import Json

_METRIC_INPUTS = (
    "metrics", "numerator", "denominator", "input_metrics", "input_metric", "base_metric",
    "conversion_metric",
)  # fmt: skip
_QUERY_TEMPLATES = ("filter", "where")  # their Jinja is the semantic layer's own
_MEASURE_INPUTS = ("measure", "base_measure", "conversion_measure")


def add_semantic_model(entries: Entries, entry: Json) -> None:
    details = entries.values(entry, COMMON_KEYS, _QUERY_TEMPLATES)
    node = entries.node("semantic_model", entry, entries.text(entry, "name"), details=details)
    add_declared(entries, entry, node, as_list(entry.get("model")))
    for measure in entries.named(entry, "measures"):
        if measure.get("create_metric"):
            name = measure["name"]
            metric = {"name": name, "label": measure.get("label", name), "type": "simple"}
            metric["description"] = measure.get("description") or f"Metric created from measure {name}"
            metric["type_params"] = {"measure": {"name": name}, "expr": str(measure.get("expr") or name)}
            add_metric(entries, entries.derived(metric, measure))


def add_metric(entries: Entries, entry: Json) -> None:
    details = entries.values(entry, COMMON_KEYS, _QUERY_TEMPLATES)
    inputs = tuple(_input_names(details, _METRIC_INPUTS))
    node = entries.node("metric", entry, entries.text(entry, "name"), details=details, metrics=inputs)
    add_declared(entries, entry, node)


def add_saved_query(entries: Entries, entry: Json) -> None:
    details = entries.values(entry, COMMON_KEYS, _QUERY_TEMPLATES)
    adapter = entries.parser.adapter
    query = details.get("query_params")
    inputs = tuple(map(str, as_list(query.get("metrics") if isinstance(query, dict) else None)))
    node = entries.node("saved_query", entry, entries.text(entry, "name"), details=details, metrics=inputs)
    add_declared(entries, entry, replace(node, database=adapter.database, schema=adapter.schema))


def add_inline(entries: Entries, model: Json, name: str) -> None:
    """The newer form, in which a model's own entry declares its semantic model and metrics."""
    declared = model.get("semantic_model")
    if not declared or (isinstance(declared, dict) and declared.get("enabled") is False):
        return
    own_name = declared.get("name", name) if isinstance(declared, dict) else name
    add_semantic_model(entries, entries.derived({"name": own_name, "model": f"ref('{name}')"}, model))
    for metric in entries.named(model, "metrics"):
        metric["semantic_model"] = own_name
        add_metric(entries, metric)


def measures_read(details: Json) -> list[str]:
    return list(_input_names(details, _MEASURE_INPUTS))


def _input_names(value: Any, keys: tuple[str, ...]) -> Iterator[str]:
    for key, inner in value.items() if isinstance(value, dict) else ():
        if key in keys:
            yield from (str(item.get("name") if isinstance(item, dict) else item) for item in as_list(inner))
        elif key.endswith("type_params"):
            yield from _input_names(inner, keys)
