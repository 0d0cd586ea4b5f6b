"""Reads a few rows of a rowset, and writes the condition that finds them again."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, time
from decimal import Decimal
from typing import Any
from uuid import UUID

from minidbt.adapters.base.adapter import Adapter
from minidbt.analysis.grammar import NotUnderstood
from minidbt.analysis.rowsets import RowSet
from minidbt.query import paging

ROWS_READ = 1000  # by any one query
ROWS_FOLLOWED = 100  # distinct ones; the others are only counted

Row = tuple[Any, ...]


class _Unwritable:
    """Stands for a value that has no literal: a list, a struct, bytes."""

    def __repr__(self) -> str:
        return "…"


UNWRITABLE = _Unwritable()


@dataclass(frozen=True, eq=False)
class RowSample:
    """A few rows, known by some of their columns."""

    rows: tuple[Row, ...]
    sampled: bool = False  # there are more

    @staticmethod
    def of(rows: Iterable[Row], sampled: bool = False) -> RowSample:
        """The first distinct rows. Raises NotUnderstood if there are none."""
        distinct = tuple(dict.fromkeys(rows))
        if not distinct:
            raise NotUnderstood("the offending rows cannot be found again there")
        return RowSample(distinct[:ROWS_FOLLOWED], sampled or len(distinct) > ROWS_FOLLOWED)

    def condition(self, expressions: Sequence[str], adapter: Adapter) -> str:
        """SQL that holds for these rows. `expressions` has the SQL of each of their columns."""
        each = [
            _one_of(sql, dict.fromkeys(row[at] for row in self.rows), adapter)
            for at, sql in enumerate(expressions)
        ]
        varying = [at for at in range(len(expressions)) if len({row[at] for row in self.rows}) > 1]
        if len(varying) > 1:
            # The lists above are cheap, and leave few rows for this.
            rows = (
                " and ".join(_one_of(expressions[at], [row[at]], adapter) for at in varying)
                for row in self.rows
            )
            each.append(f"(({') or ('.join(rows)}))")
        return " and ".join(each) or "1 = 1"


NULL = RowSample(((None,),))
TRUE = RowSample(((1,),))  # of a `flag`


def read(rowset: RowSet, sql: str) -> tuple[list[Row], bool]:
    """A query's first rows, and whether there are more."""
    rows = rowset.inspector.query(f"{sql}\nlimit {ROWS_READ + 1}")
    data = [tuple(map(_writable, row, rows.types)) for row in rows.data[:ROWS_READ]]
    return data, len(rows.data) > ROWS_READ


def exists(rowset: RowSet, sql: str) -> bool:
    return bool(rowset.inspector.query(f"{sql}\nlimit 1").data)


def count(rowset: RowSet, sql: str) -> int:
    return paging.count(rowset.inspector, sql)


def untyped(value: Any) -> str:
    """The same for 1, 1.0 and '1'."""
    if isinstance(value, float | Decimal):
        return f"{Decimal(str(value)).normalize():f}"
    return str(value)


def _writable(value: Any, sql_type: str) -> Any:
    if isinstance(value, float | Decimal):
        return value if math.isfinite(value) else UNWRITABLE
    if isinstance(value, str):
        return UNWRITABLE if "\0" in value or sql_type == "json" else value  # json has no `=`
    return value if value is None or isinstance(value, int | date | time | UUID) else UNWRITABLE


def _one_of(sql: str, values: Iterable[Any], adapter: Adapter) -> str:
    """The condition that `sql` has one of the values."""
    literals = []
    others = []
    for value in values:
        if value is None:
            others.append(f"{sql} is null")
        elif value is UNWRITABLE:
            others.append(f"{sql} is not null")
        elif isinstance(value, float) and not value.is_integer():
            # Neither a single-precision number nor a sum in another order comes back exactly.
            slack = abs(value) * 1e-7
            others.append(f"{sql} between {value - slack:.17e} and {value + slack:.17e}")
        else:
            literals.append(adapter.literal(value))
    if len(literals) == 1:
        others.append(f"{sql} = {literals[0]}")
    elif literals:
        others.append(f"{sql} in ({', '.join(literals)})")
    return others[0] if len(others) == 1 else f"({' or '.join(others)})"
