"""Tells a null that a source holds from one that an outer join puts in its place."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from sqlglot import exp

from minidbt.analysis.rowsets import NotUnderstood
from minidbt.analysis.select import MATCHED, Select, Source
from minidbt.debugger.explanations import show_list, show_values
from minidbt.debugger.tracing.faults import Finding
from minidbt.debugger.tracing.lost_keys import where_lost
from minidbt.debugger.tracing.samples import Values
from minidbt.debugger.tracing.suspect_rows import Suspects, flag
from minidbt.errors import DatabaseError


def unmatched(rows: Suspects, source: Source, column: str) -> Finding | Suspects:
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
    keys = [
        (owner, name)
        for owner, name in select.references(*conditions)
        if (owner is not join if join is source else owner is join)
    ]
    kind = join.item.join.removeprefix("natural ").replace(" outer", "")
    sentence = f"The {kind} in {select.place} finds no row of {source.label}"
    if keys:
        seen = rows.values([owner.column(name) for owner, name in keys])
        if seen.rows == ((None,) * len(keys),) and (earlier := _earlier_join(rows, keys, seen, column)):
            return earlier
        sentence += f" for {show_list(name for _, name in keys)} {show_values(seen.rows)}"
        sentence += _filter_behind(source, conditions, seen) if len(keys) == 1 else ""
    kept = keys[0][0] if keys else select.sources[0]
    shown = dict.fromkeys([*keys, *((kept, name) for name in kept.columns.values())])
    line = select.scope.source_line(join.item.line)
    return Finding("outer_join", select, f"{sentence}, so {column} is null", line, rows.evidence(list(shown)))


def _outer_join_of(select: Select, source: Source) -> Source | None:
    if "left" in source.item.join or "full" in source.item.join:
        return source
    later = select.sources[source.position + 1 :]
    return next((other for other in later if "right" in other.item.join or "full" in other.item.join), None)


def _earlier_join(
    rows: Suspects, keys: list[tuple[Source, str]], nulls: Values, column: str
) -> Finding | None:
    """In a chain of outer joins, the first to find nothing leaves the next without a key."""
    owner = keys[0][0]
    if rows.marked is None or owner.position >= rows.marked.position:
        return None
    unmarked = replace(rows, marked=None, conditions=rows.conditions[:-1])
    outcome = unmatched(unmarked.where([o.column(name) for o, name in keys], nulls), owner, column)
    return outcome if isinstance(outcome, Finding) else None


def _filter_behind(source: Source, conditions: list[exp.Expr], keys: Values) -> str:
    """A remark, if the rows that would have matched were dropped on their way."""
    select = source.select
    for equality in conditions:
        sides = [select.plain_column(side) for side in equality.iter_expressions()]
        own = [side[1] for side in sides if side and side[0] is source]
        if isinstance(equality, exp.EQ) and all(sides) and len(own) == 1:
            with suppress(NotUnderstood, DatabaseError):
                wanted = Values.of(row for row in keys.rows if row != (None,))
                lost = where_lost(source.block, own[0], wanted).finding
                if lost and lost.cause == "filter":
                    return f" (filtered out in {lost.block.place}, line {lost.line})"
    return ""
