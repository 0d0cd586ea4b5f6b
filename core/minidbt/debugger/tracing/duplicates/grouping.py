"""Follows a repeated key through a SELECT that makes one row of several, but by more columns than the key."""

from __future__ import annotations

from dataclasses import dataclass, replace

from sqlglot import exp

from minidbt.analysis.expressions import aggregates, unqualified
from minidbt.analysis.outline import shorten
from minidbt.analysis.select import FromSource, Select
from minidbt.debugger import causes
from minidbt.debugger.causes import Cause, Folding
from minidbt.debugger.tracing.duplicates.computed_keys import merges_keys
from minidbt.debugger.tracing.duplicates.intended_keys import is_declared_unique, was_meant_to_be_unique
from minidbt.debugger.tracing.duplicates.joins import blame_join
from minidbt.debugger.tracing.duplicates.repeating_source import by_key, repeating_source
from minidbt.debugger.tracing.faults import Fault, Finding, Follow
from minidbt.debugger.tracing.samples import UNWRITABLE
from minidbt.debugger.tracing.suspect_rows import SuspectRows


@dataclass(frozen=True)
class Grain:
    """What a SELECT has one row for."""

    folding: Folding
    terms: list[exp.Expr]  # resolved
    line: int  # in the compiled SQL


def trace_grouping(
    rows: SuspectRows, fault: Fault, keys: list[exp.Expr], grain: Grain, follow: Follow
) -> Finding:
    """Blames the grain, unless something upstream gave a key the several values that split its rows.

    Take `group by o.id, c.name`, with two names for one order. If customers should have one row for each id,
    the fault is there. For `group by order_id, method` over payments, the fault is the grouping.
    """
    select = rows.select
    varying = _varying_terms(rows, keys, grain)
    if not select.is_grouped and (merged := merges_keys(rows, fault, keys)):
        return merged
    repeat = None
    if owners := select.sources_of(*varying):
        repeat = repeating_source(rows.inputs(), keys, owners, select.references(*varying))
    if repeat and repeat.fault:
        upstream = follow(replace(repeat.fault, rekeyed=True))
        if _should_be_unique(select, grain, repeat.source, upstream):
            return upstream
    # A DISTINCT after a join is an attempt to undo its fan-out, so the join is the place to look.
    if repeat and grain.folding == "distinct" and repeat.source not in select.sources_of(*keys):
        return blame_join(fault, select, repeat)
    return _blame_grain(rows, fault, keys, grain, varying)


def _varying_terms(rows: SuspectRows, keys: list[exp.Expr], grain: Grain) -> list[exp.Expr]:
    """The terms of the grain that differ among the rows of one key, or that cannot be compared."""
    seen, _ = rows.read([*keys, *grain.terms], sorted_by=len(keys))
    groups = by_key(seen, len(keys)).values()
    varying = []
    for at, term in enumerate(grain.terms):
        differs = any(len({row[at] for row in group}) > 1 for group in groups)
        if differs or any(group[0][at] is UNWRITABLE for group in groups):
            varying.append(term)
    return varying


def _should_be_unique(select: Select, grain: Grain, source: FromSource, upstream: Finding) -> bool:
    """Whether the source, whose repeats were traced to `upstream`, should have had one row for each key."""
    expressions = [output.expression for output in select.outputs]
    if grain.folding == "first row":
        # To pick a first row is to expect several. But a grain with every column is only a DISTINCT.
        selected = select.references(*(each for each in expressions if not each.find(exp.Window)))
        if not set(selected) <= set(select.references(*grain.terms)):
            return is_declared_unique(upstream)
    # What is summed or counted is expected to have many rows for a key. `count(*)` may count any source.
    calls = [call for expression in expressions for call in aggregates(expression)]
    measured = select.sources_of(*calls)
    is_aggregated = bool(calls) and (source in measured or not measured or len(select.sources) == 1)
    return was_meant_to_be_unique(upstream, default=not is_aggregated)


def _blame_grain(
    rows: SuspectRows, fault: Fault, keys: list[exp.Expr], grain: Grain, varying: list[exp.Expr]
) -> Finding:
    select = rows.select
    names = [_name(select, term) for term in grain.terms]
    differing = [_name(select, term) for term in varying]
    cause: Cause
    if varying:
        cause = causes.GroupsTooFinely(grain.folding, names, fault.examples, differing)
    else:
        cause = causes.KeepsTies(names, fault.examples)
    evidence = fault.whole_sql
    selected = [output.expression for output in select.outputs]
    if any(term not in selected for term in varying):  # the output's rows would not show the difference
        shown = dict(zip([*fault.focus, *differing], [*keys, *varying], strict=True))
        evidence = rows.sql(list(shown.values()), list(shown))
    finer_by = tuple(output.name for output in select.outputs if output.expression in varying)
    return Finding(cause, select, select.scope.source_line(grain.line), evidence, finer_by=finer_by)


def _name(select: Select, term: exp.Expr) -> str:
    """What the user calls a resolved expression: its column, its alias, or else its SQL."""
    if column := select.plain_column(term):
        return column[1]
    for output in select.outputs:
        if output.expression.unnest() == term.unnest():
            return output.name
    return shorten(select.grammar.write(unqualified(term)), 40)
