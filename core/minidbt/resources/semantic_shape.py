"""Metrics, semantic models and saved queries: from YAML's short forms to those of manifest.json."""

from __future__ import annotations

from typing import Any

from minidbt.errors import ProjectError
from minidbt.resources.config import as_list
from minidbt.resources.nodes import Json, SavedQuery

_MEASURE_INPUT: Json = {
    "name": "", "filter": None, "alias": None, "join_to_timespine": False, "fill_nulls_with": None,
}  # fmt: skip
_METRIC_INPUT: Json = {"name": "", **dict.fromkeys(["filter", "alias", "offset_window", "offset_to_grain"])}
_ELEMENT: Json = dict.fromkeys(["name", "description", "label", "expr"])
_AGGREGATION: Json = {
    "percentile": None, "use_discrete_percentile": False, "use_approximate_percentile": False,
}  # fmt: skip
VALIDITY: Json = {"is_start": False, "is_end": False}
_NON_ADDITIVE: Json = {"name": "", "window_choice": "min", "window_groupings": []}


def filled(defaults: Json, written: Any) -> Json:
    """`written`, with its gaps filled from `defaults`. Other keys are dropped: dbt's schemas refuse them."""
    given = _mapping(written)
    return {key: default if given.get(key) is None else given[key] for key, default in defaults.items()}


def time_spine(written: Json) -> Json:
    return {
        "standard_granularity_column": written.get("standard_granularity_column"),
        "custom_granularities": [
            filled({"name": "", "column_name": None}, item)
            for item in _mappings(written.get("custom_granularities"))
        ],
    }


def metric(definition: Json) -> Json:
    params = _mapping(definition.get("type_params"))
    kind = str(definition.get("type", "simple")).lower()
    measure = _input(_MEASURE_INPUT, params.get("measure"))
    conversion = _conversion(_mapping(params.get("conversion_type_params")))
    own_measures = [measure]
    if conversion:
        own_measures += [conversion["base_measure"], conversion["conversion_measure"]]
    return {
        "type": kind,
        "filter": _filter(definition.get("filter")),
        "time_granularity": definition.get("time_granularity"),
        "type_params": {
            "measure": measure,
            "input_measures": [item for item in own_measures if item],
            "numerator": _input(_METRIC_INPUT, params.get("numerator")),
            "denominator": _input(_METRIC_INPUT, params.get("denominator")),
            "expr": _text(params.get("expr")),
            "window": _window(params.get("window")),
            "grain_to_date": params.get("grain_to_date"),
            "metrics": [_input(_METRIC_INPUT, item) for item in as_list(params.get("metrics"))],
            "conversion_type_params": conversion,
            "cumulative_type_params": _cumulative(params) if kind == "cumulative" else None,
            "metric_aggregation_params": _aggregation(_mapping(params.get("metric_aggregation_params"))),
            "fill_nulls_with": None,  # dbt leaves it out, whatever is written
            "join_to_timespine": bool(params.get("join_to_timespine")),
            "is_private": params.get("is_private"),
        },
    }


def semantic_model(definition: Json, meta: Json) -> Json:
    """`meta` is the semantic model's, which its entities, measures and dimensions inherit."""
    defaults = definition.get("defaults")
    shape: Json = {
        "model": definition.get("model", ""),
        "node_relation": None,
        "defaults": filled({"agg_time_dimension": None}, defaults) if defaults else None,
        "primary_entity": definition.get("primary_entity"),
        "entities": [_element(item, "type", role=None) for item in _mappings(definition.get("entities"))],
        "measures": [_measure(item) for item in _mappings(definition.get("measures"))],
        "dimensions": [_dimension(item) for item in _mappings(definition.get("dimensions"))],
    }
    for element in (*shape["entities"], *shape["measures"], *shape["dimensions"]):
        element["config"]["meta"] = meta | _mapping(element["config"]["meta"])
    return shape


def saved_query(node: SavedQuery, config: Json) -> Json:
    params = _mapping(node.definition.get("query_params"))
    query = filled({"metrics": [], "group_by": [], "order_by": [], "limit": None}, params)
    return {
        "query_params": query | {"where": _filter(params.get("where"))},
        "exports": [_export(export, node, config) for export in _mappings(node.definition.get("exports"))],
    }


def _export(export: Json, node: SavedQuery, query_config: Json) -> Json:
    written = _mapping(export.get("config"))
    config = {
        "export_as": written.get("export_as") or query_config["export_as"] or "table",
        "schema_name": written.get("schema") or query_config["schema"] or node.schema or None,
        "alias": written.get("alias") or export.get("name"),
        "database": node.database,
    }
    return {"name": export.get("name"), "config": config, "unrendered_config": written}


def _element(written: Json, choice: str, **defaults: Any) -> Json:
    """What entities, measures and dimensions share. `choice` is the key whose value is an enum."""
    return filled(_ELEMENT | defaults, written) | {
        choice: str(written.get(choice)).lower(),
        "expr": _text(written.get("expr")),
        "config": filled({"meta": {}}, written.get("config")),
    }


def _measure(written: Json) -> Json:
    measure = _element(written, "agg", agg_time_dimension=None)
    measure["create_metric"] = False  # as in dbt, once the metric has been made
    for key, defaults in (("agg_params", _AGGREGATION), ("non_additive_dimension", _NON_ADDITIVE)):
        measure[key] = filled(defaults, written[key]) if written.get(key) else None
    return measure


def _dimension(written: Json) -> Json:
    dimension = _element(written, "type", is_partition=False, metadata=None, type_params=None, datatype=None)
    if params := _mapping(dimension["type_params"]):
        validity = params.get("validity_params")
        dimension["type_params"] = {
            "time_granularity": str(params.get("time_granularity")).lower(),
            "validity_params": filled(VALIDITY, validity) if validity else None,
        }
    return dimension


def _input(defaults: Json, written: Json | str | None) -> Json | None:
    if written is None:
        return None
    shape = filled(defaults, written if isinstance(written, dict) else {"name": str(written)})
    shape["filter"] = _filter(shape["filter"])
    if "offset_window" in shape:
        shape["offset_window"] = _window(shape["offset_window"])
    return shape


def _conversion(written: Json) -> Json | None:
    if not written:
        return None
    return filled({"entity": "", "calculation": "conversion_rate", "constant_properties": None}, written) | {
        "base_measure": _input(_MEASURE_INPUT, written.get("base_measure")),
        "conversion_measure": _input(_MEASURE_INPUT, written.get("conversion_measure")),
        "base_metric": _input(_METRIC_INPUT, written.get("base_metric")),
        "conversion_metric": _input(_METRIC_INPUT, written.get("conversion_metric")),
        "window": _window(written.get("window")),
    }


def _aggregation(written: Json) -> Json | None:
    if not written:
        return None
    params = filled(_AGGREGATION, written["agg_params"]) if written["agg_params"] else None
    return {"agg_time_dimension": None, "non_additive_dimension": None, **written, "agg_params": params}


def _cumulative(params: Json) -> Json:
    written = _mapping(params.get("cumulative_type_params"))
    return {
        "window": _window(written.get("window") or params.get("window")),
        "grain_to_date": written.get("grain_to_date") or params.get("grain_to_date"),
        "period_agg": written.get("period_agg") or "first",
        "metric": _input(_METRIC_INPUT, written.get("metric")),
    }


def _filter(written: Any) -> Json | None:
    if not written or isinstance(written, dict):
        return written or None
    return {"where_filters": [{"where_sql_template": str(text)} for text in as_list(written)]}


def _window(written: Any) -> Json | None:
    """From text such as "7 days" to a count and a granularity."""
    if not written or isinstance(written, dict):
        return written or None
    count, _, unit = str(written).lower().partition(" ")
    return {"count": int(count) if count.isdecimal() else 0, "granularity": unit.strip().removesuffix("s")}


def _mapping(written: Any) -> Json:
    if written and not isinstance(written, dict):
        raise ProjectError(f"A mapping of keys and values belongs where {written!r} is written.")
    return written or {}


def _mappings(written: Any) -> list[Json]:
    return [_mapping(item) for item in as_list(written)]


def _text(value: Any) -> str | None:
    return None if value is None else str(value)
