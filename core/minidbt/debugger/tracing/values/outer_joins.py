"""Tells a null that a source holds from one that an outer join puts in its place."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from sqlglot import exp

from minidbt.analysis.grammar import NotUnderstood
from minidbt.analysis.select import MATCHED, FromSource, Select
from minidbt.debugger import causes
from minidbt.debugger.causes import Examples, LineIn
from minidbt.debugger.tracing.faults import Finding
from minidbt.debugger.tracing.lost_keys import where_lost
from minidbt.debugger.tracing.samples import RowSample
from minidbt.debugger.tracing.suspect_rows import SuspectRows, flag
from minidbt.errors import DatabaseError


def unmatched(rows: SuspectRows, source: FromSource, column: str) -> Finding | SuspectRows:
    """The join to blame, if most of these rows have no row of `source`; else the rows that have one."""
    select = rows.select
    join = _outer_join_of(select, source)
    if join is None:
        return rows
    # No column of the source can tell: any of them may be null in a row that did match.
    missing, rows = replace(rows, marked=source).commonest(flag(f"{source.quoted_alias}.{MATCHED} is null"))
    if not missing:
        return rows
    conditions = select.join_condition(join)
    # The keys that found no match are on the side that the join keeps.
    joined_on = select.references(*conditions)
    if join is source:
        keys = [(owner, name) for owner, name in joined_on if owner is not join]
    else:
        keys = [(owner, name) for owner, name in joined_on if owner is join]
    examples = None
    dropped_by = None
    if keys:
        seen = rows.values([owner.column(name) for owner, name in keys])
        are_all_null = seen.rows == ((None,) * len(keys),)
        if are_all_null and (earlier := _earlier_join(rows, keys, seen, column)):
            return earlier
        examples = Examples([name for _, name in keys], seen.rows)
        if len(keys) == 1:
            dropped_by = _filter_behind(source, conditions, seen)
    cause = causes.OuterJoinFindsNothing(join.item.join, source.label, column, examples, dropped_by)
    kept = keys[0][0] if keys else select.sources[0]
    shown = dict.fromkeys([*keys, *((kept, name) for name in kept.columns.values())])
    return Finding(cause, select, select.scope.source_line(join.item.line), rows.evidence(list(shown)))


def _outer_join_of(select: Select, source: FromSource) -> FromSource | None:
    """The join that can leave a source's columns null: its own left join, or a later right join."""
    if "left" in source.item.join or "full" in source.item.join:
        return source
    later = select.sources[source.position + 1 :]
    return next((other for other in later if "right" in other.item.join or "full" in other.item.join), None)


def _earlier_join(
    rows: SuspectRows, keys: list[tuple[FromSource, str]], nulls: RowSample, column: str
) -> Finding | None:
    """In a chain of outer joins, the first to find nothing leaves the next without a key."""
    owner = keys[0][0]
    if rows.marked is None or owner.position >= rows.marked.position:
        return None
    unmarked = replace(rows, marked=None, conditions=rows.conditions[:-1])
    outcome = unmatched(unmarked.where([o.column(name) for o, name in keys], nulls), owner, column)
    return outcome if isinstance(outcome, Finding) else None


def _filter_behind(source: FromSource, conditions: list[exp.Expr], keys: RowSample) -> LineIn | None:
    """The filter upstream that dropped the rows that would have matched, if there is one."""
    select = source.select
    for equality in conditions:
        sides = [select.plain_column(side) for side in equality.iter_expressions()]
        own = [side[1] for side in sides if side and side[0] is source]
        if isinstance(equality, exp.EQ) and all(sides) and len(own) == 1:
            with suppress(NotUnderstood, DatabaseError):
                wanted = RowSample.of(row for row in keys.rows if row != (None,))
                lost = where_lost(source.rowset, own[0], wanted).finding
                if lost and isinstance(lost.cause, causes.DropsKeys):
                    return LineIn(lost.rowset.place, lost.line)
    return None
