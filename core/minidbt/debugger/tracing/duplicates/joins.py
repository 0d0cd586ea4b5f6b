"""Follows a repeated key through the joins of a SELECT that does not group its rows."""

from __future__ import annotations

from dataclasses import replace

from sqlglot import exp

from minidbt.analysis.grammar import NotUnderstood
from minidbt.analysis.rowsets import UnresolvedRows
from minidbt.analysis.select import FromSource, Select
from minidbt.debugger import causes
from minidbt.debugger.tracing.duplicates.intended_keys import (
    forgotten_key,
    is_declared_unique,
    was_meant_to_be_unique,
)
from minidbt.debugger.tracing.duplicates.repeating_source import RepeatingSource, repeating_source
from minidbt.debugger.tracing.faults import Fault, Finding, Follow
from minidbt.debugger.tracing.suspect_rows import SuspectRows

_NOT_FOUND = "the repeated rows cannot be found in what it reads"


def trace_joins(rows: SuspectRows, fault: Fault, keys: list[exp.Expr], follow: Follow) -> Fault | Finding:
    """Goes on into the source that repeats the key, or blames the join to it."""
    select = rows.select
    repeat = repeating_source(rows, keys, select.sources)
    if repeat is None:
        return _made_by_function(fault, select)
    first = select.sources[0]
    if repeat.fault and repeat.source is first and select.sources_of(*keys) == [first]:
        return repeat.fault
    if len(select.sources) == 1:
        raise NotUnderstood(_NOT_FOUND)
    if repeat.fault and not isinstance(repeat.source.rowset, UnresolvedRows):
        # The join is right if the source should have had one row to match, and the fault is further up.
        upstream = follow(replace(repeat.fault, rekeyed=True))
        if is_declared_unique(upstream):
            return upstream
        if forgotten := forgotten_key(rows, keys, repeat.source, upstream):
            return blame_join(fault, select, repeat, forgotten)
        if was_meant_to_be_unique(upstream, default=True):
            return upstream
    return _key_from_repeating_column(fault, select, repeat) or blame_join(fault, select, repeat)


def blame_join(
    fault: Fault, select: Select, repeat: RepeatingSource, forgotten_column: str | None = None
) -> Finding:
    """A finding at the join that brings in the repeating source."""
    source = repeat.source
    join = _join_of(select, source)
    repeated = repeat.fault.examples if repeat.fault else None
    cause = causes.JoinRepeatsRows(join.item.condition, fault.focus, source.label, repeated, forgotten_column)
    evidence = fault.whole_sql
    if repeat.fault and source.rowset.columns:  # without columns it is lateral, and cannot be read alone
        evidence = repeat.fault.sql
    finer_by: tuple[str, ...] = ()
    # Without an equality, a join may be meant to make a grid, such as shops by days.
    if not any(isinstance(part, exp.EQ) for part in select.join_condition(join)):
        finer_by = tuple(
            output.name for output in select.outputs if select.sources_of(output.expression) == [source]
        )
    return Finding(cause, select, select.scope.source_line(join.item.line), evidence, finer_by=finer_by)


def _join_of(select: Select, source: FromSource) -> FromSource:
    """The source itself or, for the first, which has no join of its own, the first that is joined to it."""
    if source.position > 0:
        return source
    for other in select.sources:
        if source in select.sources_of(*select.join_condition(other)):
            return other
    return select.sources[1]


def _key_from_repeating_column(fault: Fault, select: Select, repeat: RepeatingSource) -> Finding | None:
    """No join is to blame for a key taken from a column that repeats whatever it is joined to."""
    output = select.output(fault.focus[0])
    columns = select.references(output.expression)
    joined_on = select.references(*select.all_join_conditions())
    if len(fault.focus) > 1 or not joined_on or not columns:
        return None
    if any(source is not repeat.source or (source, name) in joined_on for source, name in columns):
        return None
    cause = causes.KeyFromRepeatingColumn(output.name, [name for _, name in columns], repeat.source.label)
    return Finding(cause, select, output.line, fault.whole_sql)


def _made_by_function(fault: Fault, select: Select) -> Finding:
    """No source repeats, so the rows come from something like `unnest`, among the outputs or joined in."""
    if output := select.multiplying_output:
        return Finding(causes.FunctionMakesRows(output.text), select, output.line, fault.whole_sql)
    for source in select.sources[1:]:
        if isinstance(source.rowset, UnresolvedRows) and not source.rowset.columns:
            return blame_join(fault, select, RepeatingSource(source, 0, None))
    raise NotUnderstood(_NOT_FOUND)
