"""What a trace carries upstream, and what it ends with."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, time
from decimal import Decimal
from typing import Any, Literal
from uuid import UUID

from minidbt.adapters.base import Adapter
from minidbt.inspection.blocks import Block, NotUnderstood
from minidbt.resources.findings import Cause

ROWS_READ = 1000  # by any one query
ROWS_FOLLOWED = 100  # distinct ones; the others are only counted

Row = tuple[Any, ...]
Rule = Callable[[str], str]  # from a value's SQL to the condition that it fails the test


class _Unwritable:
    """Stands for a value that has no literal: a list, a struct, bytes."""

    def __repr__(self) -> str:
        return "…"


UNWRITABLE = _Unwritable()


@dataclass(frozen=True, eq=False)
class Values:
    """A few rows, known by some of their columns."""

    rows: tuple[Row, ...]
    sampled: bool = False  # there are more

    @staticmethod
    def of(rows: Iterable[Row], sampled: bool = False) -> Values:
        distinct = tuple(dict.fromkeys(rows))
        if not distinct:
            raise NotUnderstood("the offending rows cannot be found again there")
        return Values(distinct[:ROWS_FOLLOWED], sampled or len(distinct) > ROWS_FOLLOWED)

    def condition(self, expressions: Sequence[str], adapter: Adapter) -> str:
        """That a row is one of these."""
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


NULL = Values(((None,),))
TRUE = Values(((1,),))


@dataclass(frozen=True, eq=False)
class Fault:
    """The offending rows of one block.

    `columns` starts with `focus`, the columns that are wrong. The others are those that filters and joins
    downstream looked at: they tell the rows that reach the test from similar ones that do not.
    """

    kind: Literal["null", "value", "duplicate"]
    block: Block
    focus: tuple[str, ...]
    columns: tuple[str, ...]
    values: Values
    rule: Rule | None = None
    rekeyed: bool = False  # the trace got here by supposing that this block should be unique on `focus`
    lacking_from: tuple[Block, str] | None = None  # the hop is a block that lacks these rows' parents

    def quoted(self, names: Iterable[str]) -> list[str]:
        return list(map(self.block.catalog.viewer.adapter.quote, names))

    @property
    def condition(self) -> str:
        return self.values.condition(self.quoted(self.columns), self.block.catalog.viewer.adapter)

    @property
    def sql(self) -> str:
        """Gives the rows that are followed."""
        return f"select * from {self.block.from_sql}\nwhere {self.condition}"

    @property
    def whole_sql(self) -> str:
        """Gives the rows that are followed or, if those are a sample, all that have the fault."""
        if not self.values.sampled:
            return self.sql
        table, focus = self.block.from_sql, self.quoted(self.focus)
        if self.kind != "duplicate":
            return (
                f"select * from {table}\nwhere {self.rule(focus[0]) if self.rule else f'{focus[0]} is null'}"
            )
        keys = ", ".join(focus)
        if len(focus) == 1:
            repeated = f"select {keys} from {table} group by 1 having count(*) > 1"
            return f"select * from {table}\nwhere {keys} in ({repeated})"
        counted = f"select *, count(*) over (partition by {keys}) as copies_of_key from {table}"
        return f"select * from ({counted}) as counted\nwhere copies_of_key > 1"

    def renamed(self, block: Block, names: Sequence[str | None]) -> Fault:
        """The same rows in another block, where a column that is None does not exist."""
        if None in names[: len(self.focus)]:
            raise NotUnderstood(f"its SQL has no column {self.focus[names.index(None)]}")
        kept = [at for at, name in enumerate(names) if name]
        values = self.values
        if len(kept) < len(names):
            values = Values.of((tuple(row[at] for at in kept) for row in values.rows), values.sampled)
        columns = tuple(name for name in names if name)
        return Fault(self.kind, block, columns[: len(self.focus)], columns, values, self.rule)

    @property
    def examples(self) -> str:
        return show_values(row[: len(self.focus)] for row in self.values.rows)


@dataclass(frozen=True)
class Finding:
    """Where a trace ends. With the cause "unknown", `sentence` says only why it stops."""

    cause: Cause
    block: Block
    sentence: str  # without its full stop
    line: int | None = None
    evidence: str | None = None  # SQL
    path: tuple[Fault, ...] = ()

    def after(self, path: Iterable[Fault]) -> Finding:
        return replace(self, path=(*path, *self.path))


Follow = Callable[[Fault], Finding]


def read(block: Block, sql: str) -> tuple[list[Row], bool]:
    """A query's first rows, and whether there are more."""
    data = block.catalog.viewer.query(f"{sql}\nlimit {ROWS_READ + 1}").data
    return [tuple(map(_writable, row)) for row in data[:ROWS_READ]], len(data) > ROWS_READ


def exists(block: Block, sql: str) -> bool:
    return bool(block.catalog.viewer.query(f"{sql}\nlimit 1").data)


def count(block: Block, sql: str) -> int:
    return int(block.catalog.viewer.query(f"select count(*) from (\n{sql}\n) as counted").data[0][0])


def as_text(value: Any) -> str:
    """The same for 1, 1.0 and '1'."""
    if isinstance(value, float | Decimal):
        return f"{Decimal(str(value)).normalize():f}"
    return str(value)


def show_values(rows: Iterable[Row]) -> str:
    shown = [
        ", ".join(map(_show, row)) if len(row) < 2 else f"({', '.join(map(_show, row))})" for row in rows
    ]
    distinct = list(dict.fromkeys(shown))
    return show_list([*distinct[:3], "others"] if len(distinct) > 3 else distinct)


def show_list(words: Iterable[str]) -> str:
    *others, last = list(words) or [""]
    return f"{', '.join(others)} and {last}" if others else last


def _show(value: Any) -> str:
    if isinstance(value, str):
        return repr(value if len(value) <= 40 else f"{value[:39]}…")
    return "null" if value is None else str(value)


def _writable(value: Any) -> Any:
    if isinstance(value, float | Decimal):
        return value if math.isfinite(value) else UNWRITABLE
    if isinstance(value, str):
        return UNWRITABLE if "\0" in value else value
    return value if value is None or isinstance(value, int | date | time | UUID) else UNWRITABLE


def _one_of(sql: str, values: Iterable[Any], adapter: Adapter) -> str:
    literals, others = [], []
    for value in values:
        if value is None or value is UNWRITABLE:
            others.append(f"{sql} is {'not ' * (value is UNWRITABLE)}null")
        elif isinstance(value, float) and not value.is_integer():
            # Neither a single-precision number nor a sum in another order comes back exactly.
            slack = abs(value) * 1e-7
            others.append(f"{sql} between {value - slack:.17e} and {value + slack:.17e}")
        else:
            literals.append(adapter.literal(value))
    if literals:
        others.append(f"{sql} = {literals[0]}" if len(literals) == 1 else f"{sql} in ({', '.join(literals)})")
    return others[0] if len(others) == 1 else f"({' or '.join(others)})"
