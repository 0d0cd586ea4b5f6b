"""The config keys that are Trino's own."""

from __future__ import annotations

from typing import Any

from minidbt.adapters.base.configs import Key, WarehouseConfig, WrongConfig, mapping, text


def _properties(key: str, value: Any) -> dict[str, str]:
    return {name: str(sql) for name, sql in mapping(key, value).items()}


def _view_security(key: str, value: Any) -> str:
    if value not in ("definer", "invoker"):
        raise WrongConfig(key, f"'{key}' must be 'definer' or 'invoker', not {value!r}.")
    return str(value)


class TrinoConfig(WarehouseConfig):
    properties = Key(_properties)  # each value is SQL, as in dbt-trino
    file_format = Key(text)
    table_format = Key(text)
    on_table_exists = Key(text)
    view_security = Key(_view_security, default="definer")
    grace_period = Key(text)  # of a materialized view
