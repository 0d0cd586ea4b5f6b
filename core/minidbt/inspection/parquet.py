"""Rows as a Parquet file. Importing this module imports pyarrow, which is slow."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as arrow
from pyarrow import parquet

from minidbt.resources.rows import Rows

_DECIMAL = re.compile(r"(?:decimal|numeric|number)\((\d+), ?(\d+)\)")
_UNFIT = (arrow.ArrowException, OverflowError, TypeError, ValueError)
_TYPES = {
    "boolean": arrow.bool_(), "tinyint": arrow.int8(), "smallint": arrow.int16(), "integer": arrow.int32(),
    "bigint": arrow.int64(), "int64": arrow.int64(), "ubigint": arrow.uint64(),
    "hugeint": arrow.decimal128(38, 0), "double": arrow.float64(), "double precision": arrow.float64(),
    "float64": arrow.float64(), "date": arrow.date32(), "varchar": arrow.string(), "text": arrow.string(),
}  # fmt: skip


def write_parquet(batches: Iterator[Rows], path: Path, as_text: Callable[[Any], str]) -> int:
    """A late batch can widen a type, so the batches wait in files beside `path` until the last is seen."""
    parts: list[Path] = []
    schemas = []
    for batch in batches:
        columns = zip(*batch.data, strict=True) if batch.data else [()] * len(batch.columns)
        arrays = [_array(values, name, as_text) for values, name in zip(columns, batch.types, strict=True)]
        table = arrow.Table.from_arrays(arrays, names=list(batch.columns))
        parts.append(path.with_name(f"{path.name}.{len(parts)}"))
        with arrow.ipc.new_file(str(parts[-1]), table.schema) as file:
            file.write_table(table)
        schemas.append(table.schema)
    schema = arrow.schema(_widest(fields) for fields in zip(*schemas, strict=True))
    written = 0
    with parquet.ParquetWriter(str(path), schema) as writer:
        for part in parts:
            with arrow.OSFile(str(part)) as file:
                table = arrow.ipc.open_file(file).read_all()
            arrays = [_cast(column, field.type, as_text) for column, field in zip(table, schema, strict=True)]
            writer.write_table(arrow.Table.from_arrays(arrays, schema=schema))
            written += table.num_rows
    return written


def _array(values: Sequence[Any], type_name: str, as_text: Callable[[Any], str]) -> Any:
    """The warehouse's type where the values fit it, else the type that they have, else text."""
    with suppress(*_UNFIT):
        sized = _DECIMAL.fullmatch(type_name.lower())
        declared = arrow.decimal128(int(sized[1]), int(sized[2])) if sized else _TYPES.get(type_name.lower())
        if declared is not None:
            return arrow.array(values, declared)
    # A map's keys are data, and would become the fields of a struct.
    if not type_name.lower().startswith(("map", "json")):
        with suppress(*_UNFIT):
            array = arrow.array(values)
            # Arrow takes text beside bytes for bytes.
            if not (arrow.types.is_binary(array.type) and any(isinstance(value, str) for value in values)):
                return array
    return _texts(values, as_text)


def _texts(values: Sequence[Any], as_text: Callable[[Any], str]) -> Any:
    return arrow.array([None if value is None else as_text(value) for value in values], arrow.string())


def _widest(fields: Sequence[Any]) -> Any:
    try:
        schemas = [arrow.schema([field]) for field in fields]
        return arrow.unify_schemas(schemas, promote_options="permissive").field(0)
    except arrow.ArrowException:
        return fields[0].with_type(arrow.string())


def _cast(column: Any, to: Any, as_text: Callable[[Any], str]) -> Any:
    if column.type != to and to == arrow.string():
        return _texts(column.to_pylist(), as_text)
    # An integer beside doubles becomes the nearest double, as it does in SQL.
    return column.cast(to, safe=not arrow.types.is_floating(to))
