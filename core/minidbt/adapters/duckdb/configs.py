"""The config keys that are DuckDB's own."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from minidbt.adapters.base.configs import Key, as_written, mapping, must_be, names, text
from minidbt.adapters.base.embedded import EmbeddedConfig

if TYPE_CHECKING:
    from minidbt.adapters.duckdb.merge_clauses import Clause


def _path(key: str, value: Any) -> str | None:
    if value and not isinstance(value, str):
        raise must_be(key, "a path", value)
    return value or None


def _merge_clauses(key: str, value: Any) -> list[Clause]:
    if not value:
        return []
    from minidbt.adapters.duckdb.merge_clauses import read_clauses

    return read_clauses(value)


class DuckDBConfig(EmbeddedConfig):
    """Beside `indexes`, those of merges and of `external` models."""

    merge_clauses = Key(_merge_clauses)
    merge_returning_columns = Key(names)
    location = Key(_path)
    plugin = Key(text)
    format = Key(as_written)
    delimiter = Key(as_written)
    options = Key(mapping)  # of `copy ... to`
    csv_read_options = Key(mapping)
    json_read_options = Key(mapping)
    parquet_read_options = Key(mapping)
