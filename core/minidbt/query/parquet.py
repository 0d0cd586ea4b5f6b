"""Rows from any warehouse as a Parquet file. DuckDB writes it."""

from __future__ import annotations

import glob
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb
import msgspec

from minidbt.resources.rows import Rows
from minidbt.sql.quoting import quoted

# In order: a bool is an int, and a datetime is a date.
_TYPES = {
    bool: "boolean",
    int: "bigint",
    float: "double",
    Decimal: "decimal",
    datetime: "timestamp",
    date: "date",
    time: "time",
    bytes | memoryview: "blob",
    list | tuple | dict: "nested",
    object: "varchar",
}
_MOST_DIGITS = 38


@dataclass
class _ParquetColumn:
    """A column whose type follows from its values, because warehouses mean different things by one name."""

    declared: str  # the warehouse's type, for a column of nulls or of nested values
    types: set[str] = field(default_factory=set)
    whole_digits: int = 0
    scale: int = 0

    def note(self, value: Any) -> None:
        """Widens the column to hold a value that is not null."""
        kind = next(name for python_type, name in _TYPES.items() if isinstance(value, python_type))
        if kind in ("bigint", "decimal"):
            _, digits, exponent = Decimal(value).as_tuple()
            if isinstance(exponent, str):  # not a number
                kind = "double"
                exponent = 0
            self.whole_digits = max(self.whole_digits, len(digits) + exponent)
            self.scale = max(self.scale, -exponent)
        if kind == "bigint" and not -(2**63) <= value < 2**63:
            kind = "decimal"
        if getattr(value, "tzinfo", None):
            kind += "tz"
        self.types.add(kind)

    def conversion(self, text: str) -> str:
        """SQL that makes the value from its text."""
        types = self.types
        if types <= {"nested"}:
            with suppress(duckdb.Error):
                declared = duckdb.sqltype(self.declared)
                if not types or declared.id in ("list", "array", "struct", "map"):
                    return f"{text}::json::{declared}"
        elif types == {"blob"}:
            return f"unhex({text})"
        elif "decimal" in types and types <= {"bigint", "decimal"}:
            if self.whole_digits + self.scale <= _MOST_DIGITS:
                return f"{text}::decimal({_MOST_DIGITS}, {self.scale})"
        elif len(types) == 1:
            return f"{text}::{min(types)}"
        elif types <= {"bigint", "decimal", "double"}:
            return f"{text}::double"
        return text


def write_parquet(batches: Iterator[Rows], path: Path, as_text: Callable[[Any], str]) -> int:
    """A late row can widen a type, so the rows wait as text beside `path` until the last is seen."""
    spool = path.with_suffix(".json")
    columns: dict[str, _ParquetColumn] = {}
    written = 0
    with spool.open("wb") as file:
        for batch in batches:
            columns = columns or dict(zip(batch.columns, map(_ParquetColumn, batch.types), strict=True))
            for row in batch.data:
                for column, value in zip(columns.values(), row, strict=True):
                    if value is not None:
                        column.note(value)
                cells = [None if value is None else as_text(value) for value in row]
                file.write(msgspec.json.encode({"cells": cells}) + b"\n")
            written += len(batch.data)
    items = []
    for at, (name, column) in enumerate(columns.items(), 1):
        value_sql = column.conversion(f"cells[{at}]")
        items.append(f"{value_sql} as {quoted(name or str(at))}")
    try:
        with duckdb.connect() as connection:
            source = "read_ndjson(?, columns = {cells: 'varchar[]'}, hive_partitioning = false)"
            rows = connection.sql(
                f"select {', '.join(items)} from {source}", params=[glob.escape(str(spool))]
            )
            rows.write_parquet(str(path))
    except duckdb.Error as error:
        raise OSError(str(error)) from None
    return written
