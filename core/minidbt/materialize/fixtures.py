"""A unit test's rows, as a query."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from minidbt.adapters.base.adapter import Adapter
from minidbt.adapters.base.column import Column
from minidbt.errors import ProjectError, did_you_mean
from minidbt.resources.nodes import Json

NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?")
_ROWS_PER_UNION = 200  # warehouses limit how many selects one union may have


def named_columns(rows: Sequence[Json], columns: Sequence[Column], owner: str) -> list[Column]:
    """Those of `columns` that the rows give values for."""
    known = {column.name.lower(): column for column in columns}
    names = dict.fromkeys(str(name).lower() for row in rows for name in row)
    for name in names:
        if name not in known:
            hint = did_you_mean(name, known) or f"It has {', '.join(known)}."
            raise ProjectError(f"There is no column '{name}' in {owner}.", hint=hint)
    return [known[name] for name in names]


def fixture_sql(adapter: Adapter, fixture: Json, columns: Sequence[Column]) -> str:
    """A column that a row leaves out is null."""
    selects = []
    for row in fixture["rows"] or [{}]:
        values = {str(name).lower(): value for name, value in row.items()}
        cells = (_cell(adapter, values.get(c.name.lower()), c, fixture["format"]) for c in columns)
        named = (f"{cell} as {column.quoted}" for cell, column in zip(cells, columns, strict=True))
        selects.append(f"select {', '.join(named)}")
    while len(selects) > _ROWS_PER_UNION:
        groups = (selects[at : at + _ROWS_PER_UNION] for at in range(0, len(selects), _ROWS_PER_UNION))
        selects = [f"select * from ({' union all '.join(group)}) as some_rows" for group in groups]
    return "\nunion all ".join(selects) + ("" if fixture["rows"] else " limit 0")


def _cell(adapter: Adapter, value: Any, column: Column, form: str) -> str:
    # A list or a mapping is written as SQL's own, where it has them.
    literal = str(value) if isinstance(value, list | dict) else adapter.literal(value)
    if adapter.typed_columns:
        return adapter.functions.cast(literal, column.unbounded_type)
    if column.is_string():
        return adapter.functions.cast(literal, column.dtype)
    text = str(value).lower()
    if form == "csv" and (NUMBER.fullmatch(text) or text in ("true", "false")):
        literal = text
    return adapter.functions.cast(literal, column.dtype) if column.is_float() else literal
