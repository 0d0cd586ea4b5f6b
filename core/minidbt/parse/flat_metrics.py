"""A metric in the form of dbt 1.12 has no `type_params`. It is given them, so that one form is read later."""

from __future__ import annotations

from minidbt.resources.nodes import Json

_KEPT_KEYS = ("type", "label", "filter", "time_granularity")
_CONVERSION_KEYS = (
    "base_metric",
    "conversion_metric",
    "entity",
    "calculation",
    "window",
    "constant_properties",
)


def with_type_params(flat: Json, semantic_model: str | None, time_dimension: str | None) -> Json:
    """`semantic_model` and `time_dimension` are those of the model whose entry declares the metric."""
    params: Json = {
        "expr": flat.get("expr"),
        "fill_nulls_with": flat.get("fill_nulls_with"),
        "join_to_timespine": bool(flat.get("join_to_timespine")),
        "is_private": bool(flat.get("hidden")),
    }
    match str(flat.get("type", "simple")).lower():
        case "simple":
            params["metric_aggregation_params"] = _aggregation(flat, semantic_model, time_dimension)
        case "ratio":
            params["numerator"] = flat["numerator"]
            params["denominator"] = flat["denominator"]
        case "derived":
            params["metrics"] = flat["input_metrics"]
        case "cumulative":
            cumulative = {key: flat.get(key) for key in ("window", "grain_to_date", "period_agg")}
            params["cumulative_type_params"] = cumulative | {"metric": flat["input_metric"]}
        case "conversion":
            params["conversion_type_params"] = {key: flat.get(key) for key in _CONVERSION_KEYS}
    return {key: flat[key] for key in _KEPT_KEYS if key in flat} | {"type_params": params}


def _aggregation(flat: Json, semantic_model: str | None, time_dimension: str | None) -> Json:
    percentile_type = str(flat.get("percentile_type")).lower()
    non_additive = None
    if written := flat.get("non_additive_dimension"):
        non_additive = {
            "name": written.get("name"),
            "window_choice": str(written.get("window_agg")).lower(),
            "window_groupings": written.get("group_by") or [],
        }
    return {
        "semantic_model": semantic_model,
        "agg": str(flat["agg"]).lower(),
        "agg_params": {
            "percentile": flat.get("percentile"),
            "use_discrete_percentile": percentile_type == "discrete",
            "use_approximate_percentile": percentile_type == "continuous",
        },
        "agg_time_dimension": flat.get("agg_time_dimension") or time_dimension,
        "non_additive_dimension": non_additive,
    }
