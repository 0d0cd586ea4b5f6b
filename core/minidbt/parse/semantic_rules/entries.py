"""The keys and values that one YAML entry of the semantic layer may have."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

from minidbt.errors import did_you_mean
from minidbt.parse.entries import Entries
from minidbt.resources.config import as_list
from minidbt.resources.nodes import Json

# From the finest to the coarsest.
GRANULARITY_WORDS = "nanosecond microsecond millisecond second minute hour day week month quarter year"
_AGGREGATIONS = "sum min max count count_distinct sum_boolean average percentile median"
_METRIC_TYPES = "simple ratio cumulative derived conversion"
_LONGEST_METRIC_NAME = 250
_METRIC_NAME = re.compile(r"[A-Za-z]\w*")
_WINDOW = re.compile(r"\d+ [^ ]*")
_WINDOW_KEYS = ("window", "offset_window")


class _Shape(NamedTuple):
    """One kind of mapping. Keys and choices are separated by spaces."""

    noun: str
    required: str
    optional: str
    choices: Mapping[str, str] = {}  # in any letter case
    parts: Mapping[str, _Shape] = {}  # the keys that hold a mapping, or a list of them


_ELEMENT_KEYS = "description label expr config"
_ENTITY = _Shape("entity", "name type", f"{_ELEMENT_KEYS} role", {"type": "primary unique foreign natural"})
_DIMENSION = _Shape(
    "dimension",
    "name type",
    f"{_ELEMENT_KEYS} is_partition type_params",
    {"type": "categorical time"},
    {
        "type_params": _Shape(
            "type_params", "time_granularity", "validity_params", {"time_granularity": GRANULARITY_WORDS}
        )
    },
)
_MEASURE = _Shape(
    "measure",
    "name agg",
    f"{_ELEMENT_KEYS} agg_params non_additive_dimension agg_time_dimension create_metric",
    {"agg": _AGGREGATIONS},
    {"non_additive_dimension": _Shape("non_additive_dimension", "name window_choice", "window_groupings")},
)
_SEMANTIC_MODEL = _Shape(
    "semantic model",
    "name model",
    "description label config primary_entity",
    parts={
        "defaults": _Shape("defaults", "", "agg_time_dimension"),
        "entities": _ENTITY,
        "dimensions": _DIMENSION,
        "measures": _MEASURE,
    },
)

_INPUT_MEASURE = _Shape("measure", "name", "filter alias join_to_timespine fill_nulls_with")
_INPUT_METRIC = _Shape("metric", "name", "filter alias offset_window offset_to_grain")
_TYPE_PARAMS = _Shape(
    "type_params",
    "",
    "expr window grain_to_date",
    {"grain_to_date": GRANULARITY_WORDS},
    {
        "measure": _INPUT_MEASURE,
        **dict.fromkeys(["numerator", "denominator", "metrics"], _INPUT_METRIC),
        "conversion_type_params": _Shape(
            "conversion_type_params",
            "base_measure conversion_measure entity",
            "calculation window constant_properties",
            {"calculation": "conversions conversion_rate"},
            {"base_measure": _INPUT_MEASURE, "conversion_measure": _INPUT_MEASURE},
        ),
        "cumulative_type_params": _Shape("cumulative_type_params", "", "window grain_to_date period_agg"),
    },
)
_METRIC_KEYS = "type description filter time_granularity config"
_METRIC = _Shape(
    "metric",
    "name label type_params",
    f"{_METRIC_KEYS} meta tags",
    {"type": _METRIC_TYPES},
    {"type_params": _TYPE_PARAMS},
)
# The form of dbt 1.12, which has no `type_params`.
_FLAT_METRIC_KEYS = """
    label hidden agg percentile percentile_type join_to_timespine fill_nulls_with expr
    agg_time_dimension window grain_to_date period_agg entity calculation constant_properties
"""
_FLAT_METRIC_INPUTS = "input_metric input_metrics numerator denominator base_metric conversion_metric"
_FLAT_METRIC = _Shape(
    "metric",
    "name",
    f"{_METRIC_KEYS} {_FLAT_METRIC_KEYS}",
    {
        "type": _METRIC_TYPES,
        "agg": _AGGREGATIONS,
        "period_agg": "first last average",
        "calculation": "conversions conversion_rate",
    },
    {
        **dict.fromkeys(_FLAT_METRIC_INPUTS.split(), _INPUT_METRIC),
        "non_additive_dimension": _Shape(
            "non_additive_dimension", "name window_agg", "group_by", {"window_agg": _AGGREGATIONS}
        ),
    },
)
_NEEDED_BY_FLAT_TYPE = {
    "simple": "agg",
    "ratio": "numerator denominator",
    "derived": "input_metrics",
    "cumulative": "input_metric",
    "conversion": "base_metric conversion_metric entity",
}

# What a model's own entry declares, in the form of dbt 1.12.
_VALIDITY = {"validity_params": _Shape("validity_params", "", "is_start is_end")}
_COLUMN_ELEMENTS = {
    "entity": _Shape("entity", "type", "name description label config", _ENTITY.choices),
    "dimension": _Shape(
        "dimension", "type", "name description label config is_partition", _DIMENSION.choices, _VALIDITY
    ),
}
_INLINE_PARTS = {
    "semantic_model": _Shape(
        "semantic_model", "", "name enabled group", parts={"config": _Shape("config", "", "meta")}
    ),
    "derived_semantics": _Shape(
        "derived_semantics",
        "",
        "",
        parts={
            "entities": _Shape("entity", "name type expr", _ELEMENT_KEYS, _ENTITY.choices),
            "dimensions": _Shape(
                "dimension",
                "name type expr",
                f"{_ELEMENT_KEYS} is_partition granularity",
                {**_DIMENSION.choices, "granularity": GRANULARITY_WORDS},
                _VALIDITY,
            ),
        },
    ),
}

_SAVED_QUERY = _Shape(
    "saved query",
    "name query_params",
    "description label config tags",
    parts={
        "query_params": _Shape("query_params", "", "metrics group_by where order_by limit"),
        "exports": _Shape("export", "name", "config"),
    },
)


def check_entry(entries: Entries, section: str, entry: Json) -> None:
    """Raise the first fault of an entry under `semantic_models`, `metrics` or `saved_queries`."""
    if section != "metrics":
        _check_shape(entries, entry, _SEMANTIC_MODEL if section == "semantic_models" else _SAVED_QUERY)
        return
    _check_metric_name(entries, entry)
    if "type_params" in entry:
        _check_shape(entries, entry, _METRIC)
        return
    _check_shape(entries, entry, _FLAT_METRIC)
    if _metric_type(entries, entry) == "simple":
        hint = "Name a measure under 'type_params', or declare the metric in its model's entry, with 'agg'."
        raise entries.error(entry, "name", f"The simple metric '{entry['name']}' has no measure.", hint)
    _check_keys_of_type(entries, entry)


def check_inline(entries: Entries, model: Json) -> None:
    """Raise the first fault in what a model's entry says of its semantic model and its metrics."""
    for key, shape in _INLINE_PARTS.items():
        if isinstance(model.get(key), dict):
            _check_shape(entries, model[key], shape)
    derived = entries.mapping_of(model, "derived_semantics")
    for key in derived:
        if not all(isinstance(item, dict) for item in as_list(derived[key])):
            raise entries.error(model, f"{key}:", f"Each of '{key}' needs a name, a type and an expr.")
    for column in entries.named(model, "columns"):
        for key, shape in _COLUMN_ELEMENTS.items():
            element = column.get(key)
            if isinstance(element, dict):
                _check_shape(entries, element, shape)
                entries.mapping_of(element, "config")  # raises if it is something else
            else:  # its type alone, if anything
                short = entries.derived({"name": column["name"], key: element}, column)
                _check_shape(entries, short, _Shape("column", "name", key, {key: shape.choices["type"]}))
    for metric in entries.named(model, "metrics"):
        _check_metric_name(entries, metric)
        _check_shape(entries, metric, _FLAT_METRIC)
        _check_keys_of_type(entries, metric)


def _metric_type(entries: Entries, metric: Json) -> str:
    return entries.text(metric, "type").lower() or "simple"


def _check_metric_name(entries: Entries, metric: Json) -> None:
    name = entries.text(metric, "name")
    if len(name) > _LONGEST_METRIC_NAME or not _METRIC_NAME.fullmatch(name):
        hint = f"Start with a letter, and use up to {_LONGEST_METRIC_NAME} letters, digits and underscores."
        raise entries.error(metric, "name", f"A metric cannot be named '{name}'.", hint)


def _check_keys_of_type(entries: Entries, metric: Json) -> None:
    entries.mapping_of(metric, "non_additive_dimension")  # raises if it is something else
    kind = _metric_type(entries, metric)
    owner = f"The metric '{metric['name']}' is {kind}"
    for key in _NEEDED_BY_FLAT_TYPE[kind].split():
        if not metric.get(key):
            raise entries.error(metric, "name", f"{owner}, so it needs '{key}'.")
    if kind != "simple" and metric.get("agg"):
        raise entries.error(metric, "agg:", f"{owner}, and only a simple one has an 'agg'.")


def _check_shape(entries: Entries, written: Json, shape: _Shape) -> None:
    known = [*shape.required.split(), *shape.optional.split(), *shape.parts]
    owner = f"The {shape.noun} '{written['name']}'" if "name" in written else f"This {shape.noun}"
    for key in written:
        if key not in known:
            message = f"{owner} cannot have the key '{key}'."
            raise entries.error(written, f"{key}:", message, did_you_mean(str(key), known))
    for key in shape.required.split():
        if written.get(key) is None:
            raise entries.error(written, "", f"{owner} needs '{key}'.")
    for key, words in shape.choices.items():
        value = entries.value(written, key)
        if value is not None and str(value).lower() not in words.split():
            hint = (
                did_you_mean(str(value).lower(), words.split()) or f"Use one of: {', '.join(words.split())}."
            )
            raise entries.error(written, f"{key}:", f"{owner} cannot have the {key} '{value}'.", hint)
    for key in _WINDOW_KEYS:
        value = entries.value(written, key)
        if value is not None and not _WINDOW.fullmatch(str(value)):
            raise entries.error(written, f"{key}:", f"'{key}' must be like '7 days', not {value!r}.")
    for key, part in shape.parts.items():
        for item in as_list(written.get(key)):
            if isinstance(item, dict):  # text is a name, or Jinja
                _check_shape(entries, item, part)
