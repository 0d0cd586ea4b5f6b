"""The config keys that are PostgreSQL's own."""

from __future__ import annotations

from typing import Any

from minidbt.adapters.base.configs import Index, Key, WarehouseConfig, WrongConfig, as_written, flag, indexes
from minidbt.resources.config import as_list
from minidbt.sql.clauses import split_at_commas
from minidbt.sql.dialects import POSTGRES


def _indexes(key: str, value: Any) -> list[Index]:
    """As in dbt-postgres, one string cannot list several columns."""
    found = indexes(key, value)
    for written in as_list(value):
        columns = written["columns"]
        if isinstance(columns, str) and len(split_at_commas(columns, POSTGRES)) > 1:
            raise WrongConfig(key, f"In '{key}', 'columns' must be a list, not {columns!r}.")
    return found


class PostgresConfig(WarehouseConfig):
    unlogged = Key(flag)
    indexes = Key(_indexes)
    on_configuration_change = Key(as_written, default="apply")  # of a materialized view
