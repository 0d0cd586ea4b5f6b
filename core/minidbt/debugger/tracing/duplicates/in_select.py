"""Follows a repeated key through one SELECT, by asking which of its parts decides what a row is."""

from __future__ import annotations

from sqlglot import exp

from minidbt.analysis.expressions import reads_other_rows
from minidbt.analysis.select import Select
from minidbt.debugger import causes
from minidbt.debugger.tracing.duplicates.computed_keys import merges_keys, trace_numbered_key
from minidbt.debugger.tracing.duplicates.grouping import Grain, trace_grouping
from minidbt.debugger.tracing.duplicates.joins import trace_joins
from minidbt.debugger.tracing.duplicates.ranks import first_row_grains, keeps_several_ranks
from minidbt.debugger.tracing.faults import Fault, Finding, Follow
from minidbt.debugger.tracing.suspect_rows import SuspectRows


def trace_duplicates(fault: Fault, select: Select, follow: Follow) -> Fault | Finding:
    """The same fault in one of the select's sources, or the finding that ends the trace."""
    rows = SuspectRows(select, fault)
    keys = [select.output(name).expression for name in fault.focus]
    if any(map(reads_other_rows, keys)):
        return trace_numbered_key(rows, fault)
    if select.has_subtotals:
        clause = select.clauses["group by"]
        cause = causes.SubtotalsRepeatKey(clause.text, fault.examples)
        return Finding(cause, select, select.scope.source_line(clause.line), fault.whole_sql)
    if select.group_keys:
        grain = Grain("group by", select.group_keys, select.clauses["group by"].line)
        return trace_grouping(rows, fault, keys, grain, follow)
    for grain in first_row_grains(fault, select):
        if set(select.references(*keys)) <= set(select.references(*grain.terms)):
            return trace_grouping(rows, fault, keys, grain, follow)
    if several := keeps_several_ranks(rows, fault, keys):
        return several
    if select.parts.distinct.lower() == "distinct":
        everything = [output.expression for output in select.outputs]
        grain = Grain("distinct", everything, select.parts.items[0].line)
        return trace_grouping(rows, fault, keys, grain, follow)
    keys = [_without_unused_fallback(rows, key) for key in keys]
    return merges_keys(rows, fault, keys) or trace_joins(rows, fault, keys, follow)


def _without_unused_fallback(rows: SuspectRows, key: exp.Expr) -> exp.Expr:
    """`a` for `coalesce(a, b)`, if `a` is never null in these rows."""
    if isinstance(key, exp.Coalesce) and not rows.ever(f"({rows.write(key.this)}) is null"):
        first: exp.Expr = key.this
        return first
    return key
