"""What a trace carries upstream, and what it ends with."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from sqlglot import exp

from minidbt.analysis.rowsets import Block, NotUnderstood
from minidbt.analysis.select import Select
from minidbt.debugger.explanations import show_values
from minidbt.debugger.tracing.samples import Values, count
from minidbt.errors import DatabaseError
from minidbt.resources.findings import Cause

Rule = Callable[..., str]  # from the SQL of a value, or of several, to the condition that it fails the test

_FEWEST_FOR_A_PATTERN = 5
_HOLE = re.compile(r"_why_hole_(\d+)")


def as_function(select: Select, expression: exp.Expr, parts: Sequence[exp.Expr]) -> Rule:
    """Writes a resolved expression with other SQL in the place of some of its parts."""
    holes = {part: exp.var(f"_why_hole_{at}") for at, part in enumerate(parts)}
    text = select.write(expression.transform(lambda node: holes[node].copy() if node in holes else node))
    return lambda *sql: _HOLE.sub(lambda hole: f"({sql[int(hole[1])]})", text)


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
        return list(map(self.block.catalog.adapter.quote, names))

    @property
    def condition(self) -> str:
        return self.values.condition(self.quoted(self.columns), self.block.catalog.adapter)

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
            return f"select * from {table}\nwhere {self.rule(*focus) if self.rule else f'{focus[0]} is null'}"
        keys = ", ".join(focus)
        if len(focus) == 1:
            repeated = f"select {keys} from {table} group by 1 having count(*) > 1"
            return f"select * from {table}\nwhere {keys} in ({repeated})"
        counted = f"select *, count(*) over (partition by {keys}) as copies_of_key from {table}"
        return f"select * from ({counted}) as counted\nwhere copies_of_key > 1"

    @property
    def is_widespread(self) -> bool:
        """Whether so many of the block's rows break the rule that no row is to blame. Only for values."""
        if self.rule is None or count(self.block, self.sql) < _FEWEST_FOR_A_PATTERN:
            return False
        focus = self.quoted(self.focus)
        rows = f"select 1 as one from {self.block.from_sql} where {focus[0]} is not null"
        try:
            return count(self.block, f"{rows} and ({self.rule(*focus)})") >= 0.9 * count(self.block, rows)
        except DatabaseError:
            return False  # the rule does not apply to the type that the column has here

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
    finer_by: tuple[
        str, ...
    ] = ()  # the block's columns that tell its repeated rows apart, if it may be meant to

    def after(self, path: Iterable[Fault]) -> Finding:
        return replace(self, path=(*path, *self.path))


Follow = Callable[[Fault], Finding]
