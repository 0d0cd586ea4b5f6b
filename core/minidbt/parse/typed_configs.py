"""From a config as users write it to its typed form.

Each value is first brought to one form, and msgspec then checks it against the type of its field.
The forms are lenient: whatever can be printed into SQL is taken as text, and left to the warehouse.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, get_args

import msgspec

from minidbt.errors import Problem, did_you_mean
from minidbt.parse.configs import TEXT_KEYS
from minidbt.resources.config import as_list
from minidbt.resources.node_configs import (
    BatchSize,
    Config,
    FunctionType,
    HardDeletes,
    OnSchemaChange,
    StoreFailuresAs,
    Volatility,
)
from minidbt.resources.nodes import Json

ConfigT = TypeVar("ConfigT", bound=Config)

_CHOICES = {
    "batch_size": BatchSize,
    "on_schema_change": OnSchemaChange,
    "hard_deletes": HardDeletes,
    "store_failures_as": StoreFailuresAs,
    "type": FunctionType,
    "volatility": Volatility,
}
# What a value must be, for each other key that can be refused.
_EXPECTED = {
    **dict.fromkeys(TEXT_KEYS, "text"),
    "event_time": "the name of a column",
    "lookback": "a number of batches",
    "merge_update_columns": "a list of columns",
    "merge_update_set_expressions": "a mapping from columns to SQL",
    "parameters": "a list of names",
    "column_types": "a mapping from columns to types",
    "delimiter": "one character",
    "strategy": "the name of a strategy",
    "check_cols": "a list of columns, or 'all'",
    "snapshot_meta_column_names": "a mapping from dbt's column names to the table's",
    "snowflake": "a mapping, as in {quote_args: false}",
    "warn_if": "a comparison such as '>= 10'",
    "error_if": "a comparison such as '>= 10'",
}


def typed_config(config_class: type[ConfigT], written: Json) -> tuple[ConfigT, dict[str, Problem]]:
    """The typed form of a config that `configs.merged` gave, and a problem for each value that is refused.

    The field of a refused value has its default. The problems have no place yet.
    """
    values = _normalised(written, _keys(config_class))
    try:
        return msgspec.convert(values, config_class, strict=False), {}
    except msgspec.ValidationError:
        pass  # it names only the first wrong value
    problems = {}
    for key, value in list(values.items()):
        try:
            msgspec.convert({key: value}, config_class, strict=False)
        except msgspec.ValidationError:
            problems[key] = _problem(key, written[key])
            del values[key]
    return msgspec.convert(values, config_class, strict=False), problems


@cache
def _keys(config_class: type[Config]) -> frozenset[str]:
    return frozenset(config_class.__struct_encode_fields__)


def _normalised(written: Json, keys: frozenset[str]) -> Json:
    values = {}
    for key in written:
        if key not in keys:
            continue
        value = written[key]
        if key in _FORMS:
            value = _FORMS[key](value)
        # None stands for the default, but `schema: null` takes a test out of its default schema.
        if value is not None or key == "schema":
            values[key] = value
    if written.get("predicates") and "incremental_predicates" in keys:
        values["incremental_predicates"] = _texts(written["predicates"])
    return values


def _problem(key: str, value: Any) -> Problem:
    if key not in _CHOICES:
        return Problem(f"The config '{key}' must be {_EXPECTED[key]}, not {value!r}.")
    choices = get_args(_CHOICES[key])
    hint = did_you_mean(str(value), choices, 0.5) or f"Use one of: {', '.join(choices)}."
    return Problem(f"{key} cannot be '{value}'.", hint=hint)


def _unless_empty(value: Any) -> Any:
    return value or None


def _text(value: Any) -> str | None:
    return str(value) if value else None


def _texts(value: Any) -> list[str]:
    return [str(item) for item in _items(value)]


def _items(value: Any) -> list[Any]:
    return as_list(value or None)


def _single_text(value: Any) -> Any:
    """A number or a boolean as text. A list or a mapping stays, to be refused."""
    return str(value) if isinstance(value, int | float) else value


def _flags(written: Json | None) -> dict[str, bool]:
    return {key: bool(value) for key, value in (written or {}).items()}


def _hooks(hooks: list[Json]) -> list[Json]:
    return [hook | {"sql": str(hook["sql"])} for hook in hooks]


def _set_expressions(written: Any) -> Any:
    if isinstance(written, dict):
        return {column: str(sql) for column, sql in written.items()}
    return written or None


def _freshness(written: Any) -> Json | None:
    """`parse/sources.py` has checked the limits."""
    if not written:
        return None
    limits: Json = {"filter": _text(written.get("filter"))}
    for key in ("warn_after", "error_after"):
        limit = written.get(key)
        if limit and limit.get("period"):
            limits[key] = {"count": _number(limit["count"]), "period": limit["period"]}
    return limits


def _number(value: Any) -> Any:
    return int(value) if isinstance(value, bool) else value


# A key that is not here is converted as it is written.
_FORMS: dict[str, Callable[[Any], Any]] = {
    "materialized": _unless_empty,
    "quoting": lambda quoting: {part: bool(on) for part, on in quoting.items() if on is not None},
    "event_time": lambda column: _single_text(column or None),
    "on_error": _text,
    "pre-hook": _hooks,
    "post-hook": _hooks,
    "unique_key": _texts,
    "persist_docs": _flags,
    "grants": lambda grants: {privilege: _texts(grantees) for privilege, grantees in grants.items()},
    # Models
    "on_schema_change": lambda mode: mode or "ignore",
    "incremental_predicates": _texts,
    "merge_update_columns": _items,
    "merge_exclude_columns": _texts,
    "merge_on_using_columns": _texts,
    "merge_update_condition": _texts,
    "merge_insert_condition": _texts,
    "merge_update_set_expressions": _set_expressions,
    "batch_size": _unless_empty,
    "lookback": _number,
    "begin": _text,
    "parameters": _items,
    # Seeds
    "column_types": lambda types: {column: sql_type or "" for column, sql_type in types.items()},
    # Snapshots
    "strategy": _unless_empty,
    "updated_at": _text,
    "check_cols": _unless_empty,
    "hard_deletes": _unless_empty,
    "dbt_valid_to_current": _text,
    "snapshot_meta_column_names": lambda names: {name: own or name for name, own in names.items()},
    # Tests
    "severity": str.lower,
    "limit": lambda limit: limit if limit is None or type(limit) is int else str(limit),
    "warn_if": _single_text,
    "error_if": _single_text,
    # Functions
    "runtime_version": _text,
    "entry_point": _text,
    "packages": _texts,
    # Sources
    "freshness": _freshness,
    "loaded_at_field": _text,
    "loaded_at_query": _text,
}
