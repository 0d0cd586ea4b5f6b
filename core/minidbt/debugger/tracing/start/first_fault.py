"""Reads the rows that fail a test, for a trace to start from."""

from __future__ import annotations

from minidbt.analysis.rowsets import Block
from minidbt.debugger.tracing.faults import Fault, Rule
from minidbt.debugger.tracing.samples import Values, read


class NothingFails(Exception):
    """The test selects no rows."""


def _values(block: Block, sql: str) -> Values:
    rows, more = read(block, sql)
    if not rows:
        raise NothingFails
    return Values.of(rows, more)


def repeated_rows(block: Block, names: list[str], where: str = "") -> Fault:
    keys = ", ".join(map(block.catalog.adapter.quote, names))
    sql = f"select {keys} from {block.from_sql} {where} group by {keys} having count(*) > 1 order by {keys}"
    return Fault("duplicate", block, tuple(names), tuple(names), _values(block, sql))


def breaking_rows(block: Block, rule: Rule | None, sql: str | None = None) -> Fault:
    name = block.columns[0]
    quoted = block.catalog.adapter.quote(name)
    condition = rule(quoted) if rule else f"{quoted} is null"
    values = _values(
        block, sql or f"select distinct {quoted} from {block.from_sql} where {condition} order by 1"
    )
    return Fault("value" if rule else "null", block, (name,), (name,), values, rule)
