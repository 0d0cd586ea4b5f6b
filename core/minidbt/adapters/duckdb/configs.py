"""The config keys that are DuckDB's own."""

from __future__ import annotations

from typing import Any

from minidbt.adapters.base.configs import Key, as_written, mapping, must_be
from minidbt.adapters.base.embedded import EmbeddedConfig


def _path(key: str, value: Any) -> str | None:
    if value and not isinstance(value, str):
        raise must_be(key, "a path", value)
    return value or None


class DuckDBConfig(EmbeddedConfig):
    """Beside `indexes`, those of `external` models."""

    location = Key(_path)
    format = Key(as_written)
    delimiter = Key(as_written)
    options = Key(mapping)  # of `copy ... to`
    csv_read_options = Key(mapping)
    json_read_options = Key(mapping)
    parquet_read_options = Key(mapping)
