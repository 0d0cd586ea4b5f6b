"""Reads the rows that fail a test, for a trace to start from."""

from __future__ import annotations

from minidbt.analysis.rowsets import RowSet
from minidbt.debugger.causes import FaultKind
from minidbt.debugger.tracing.faults import Fault, Rule
from minidbt.debugger.tracing.samples import RowSample, read


class NothingFails(Exception):
    """The test selects no rows."""


def _values(rowset: RowSet, sql: str) -> RowSample:
    rows, more = read(rowset, sql)
    if not rows:
        raise NothingFails
    return RowSample.of(rows, more)


def repeated_rows(rowset: RowSet, names: list[str], where: str = "") -> Fault:
    """The fault of the rows that repeat the columns `names`. Raises NothingFails if there are none."""
    keys = ", ".join(map(rowset.adapter.quote, names))
    sql = f"select {keys} from {rowset.from_sql} {where} group by {keys} having count(*) > 1 order by {keys}"
    return Fault("duplicate", rowset, tuple(names), tuple(names), _values(rowset, sql))


def breaking_rows(rowset: RowSet, rule: Rule | None, sql: str | None = None) -> Fault:
    """The fault of the rows whose first column breaks the rule or, without one, is null.

    `sql` is a faster query for those values, if the caller has one. Raises NothingFails if there are none.
    """
    name = rowset.columns[0]
    if sql is None:
        quoted = rowset.adapter.quote(name)
        condition = rule(quoted) if rule else f"{quoted} is null"
        sql = f"select distinct {quoted} from {rowset.from_sql} where {condition} order by 1"
    kind: FaultKind = "value" if rule else "null"
    return Fault(kind, rowset, (name,), (name,), _values(rowset, sql), rule)
