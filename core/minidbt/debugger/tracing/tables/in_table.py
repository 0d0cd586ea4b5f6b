"""Crosses from a table to what made it: a model's SQL, or the lines of a seed's file."""

from __future__ import annotations

from itertools import islice

from minidbt.analysis.grammar import NotUnderstood
from minidbt.analysis.rowsets import NodeTable
from minidbt.debugger import causes
from minidbt.debugger.causes import Examples
from minidbt.debugger.tracing.faults import Fault, Finding
from minidbt.debugger.tracing.samples import RowSample, count
from minidbt.debugger.tracing.tables.history import in_history, keeps_history, still_offending
from minidbt.debugger.tracing.tables.seed_lines import SEED_CHANGED, seed_lines
from minidbt.resources.nodes import Seed, Source

STALE = "its stored rows are not what its SQL selects now; build it again"
_LINES_SHOWN = 4


def trace_table(fault: Fault, table: NodeTable) -> Fault | Finding:
    inside = table.resolver.made_from(table)
    if inside is None:
        return _bad_input(fault, table)
    inner = fault.renamed(inside, [inside.column(name) for name in fault.columns])
    if isinstance(inside, NodeTable):
        return inner
    if keeps_history(table.node):
        return still_offending(inner) or in_history(fault, inner)
    # A sample stores only some of the rows that its SQL selects, so the counts below would differ.
    if table.node.unique_id in table.resolver.sample_lines and (remaining := still_offending(inner)):
        return remaining
    if count(inside, inner.sql) != count(table, fault.sql):
        raise NotUnderstood(STALE)
    return inner


def _bad_input(fault: Fault, table: NodeTable) -> Finding:
    if isinstance(table.node, Source):
        return Finding(
            causes.BadSourceRows(fault.kind, fault.examples), table, table.node.line, fault.whole_sql
        )
    width = len(fault.focus)
    first = fault.values.rows[0][:width]
    wanted = [row for row in fault.values.rows if row[:width] == first]
    lines = list(islice(seed_lines(table, fault.columns, wanted), _LINES_SHOWN + 1))
    blamed = 1 if fault.kind == "duplicate" else 0  # the first line with a key is not yet a duplicate
    if len(lines) <= blamed:
        raise NotUnderstood(SEED_CHANGED)
    cause = causes.BadSeedLines(
        fault.kind,
        first=Examples(fault.focus, [first]),
        lines=lines[:_LINES_SHOWN],
        has_more_lines=len(lines) > _LINES_SHOWN,
        other_values=[row for row in fault.examples.rows if row != first],
    )
    return Finding(cause, table, lines[blamed], fault.whole_sql)


def in_seed_file(table: NodeTable, column: str, values: RowSample) -> bool:
    """Whether the table is a seed whose file has one of the values now."""
    return isinstance(table.node, Seed) and any(seed_lines(table, [column], values.rows))
