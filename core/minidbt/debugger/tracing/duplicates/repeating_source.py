"""Finds which of a SELECT's sources puts several rows under one key."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sqlglot import exp

from minidbt.analysis.expressions import conjuncts
from minidbt.analysis.rowsets import Opaque
from minidbt.analysis.select import Select, Source
from minidbt.debugger.tracing.faults import Fault
from minidbt.debugger.tracing.samples import UNWRITABLE, Row, Values, read
from minidbt.debugger.tracing.suspect_rows import Suspects


@dataclass(frozen=True)
class Repeat:
    """A source of which several rows end up under one key."""

    source: Source
    keys: int  # how many of the followed keys that holds for
    fault: Fault | None  # None if those rows differ in the columns that should have told them apart


def repeating_source(
    rows: Suspects,
    keys: list[exp.Expr],
    among: Sequence[Source],
    differing: Sequence[tuple[Source, str]] = (),
) -> Repeat | None:
    """Walks the joins outwards from the key: the first source to repeat is not repeated by another."""
    select = rows.select
    best: Repeat | None = None
    for source, expected in _join_order(select, keys):
        if source not in among or source.only_filters:
            continue
        telling = [*rows.telling_columns(source), *(name for owner, name in differing if owner is source)]
        repeat, followed = _repeats(rows, keys, source, expected, list(dict.fromkeys([*expected, *telling])))
        if repeat and (best is None or repeat.keys > best.keys):
            best = repeat
        if best and best.keys * 2 >= followed:
            break
    return best


def _repeats(
    rows: Suspects, keys: list[exp.Expr], source: Source, expected: list[str], columns: list[str]
) -> tuple[Repeat | None, int]:
    seen, sampled = rows.read([*keys, *map(source.column, columns)], sorted_by=len(keys))
    groups = {key: group for key, group in by_key(seen, len(keys)).items() if len(group) > 1}
    block, adapter = source.block, source.block.catalog.adapter
    if not groups:
        return None, 0
    is_alone = len(rows.select.sources) == 1 and not rows.select.multiplying_output
    if is_alone:
        repeated = list(groups.values())
    else:
        # Rows that look alike here are one row of the source, met twice, unless the source has copies.
        alike = [group[0] for group in groups.values() if len(set(group)) == 1]
        joined = [row for row in alike if not row or any(value is not None for value in row)]
        copies = _copies(source, columns, Values.of(joined)) if joined else set()
        repeated = [group for group in groups.values() if len(set(group)) > 1 or group[0] in copies]
    if not repeated:
        return None, len(groups)
    width = len(expected)
    same = [group for group in repeated if len({row[:width] for row in group}) < len(group)]
    if not width or len(same) * 2 < len(repeated) or any(UNWRITABLE in group[0][:width] for group in same):
        return Repeat(source, len(repeated), None), len(groups)
    values = _whole_groups([row for group in same for row in group], width, sampled)
    fault = Fault("duplicate", block, tuple(expected), tuple(columns), values)
    names = ", ".join(map(adapter.quote, expected))
    still = f"select 1 as one from ({fault.sql}) as kept group by {names} having count(*) > 1"
    is_repeated = is_alone or isinstance(block, Opaque) or read(block, still)[0]
    return Repeat(source, len(repeated), fault if is_repeated else None), len(groups)


def _whole_groups(rows: list[Row], width: int, sampled: bool) -> Values:
    """A sample in which no key is left with only one of its rows."""
    values = Values.of(sorted(dict.fromkeys(rows), key=lambda row: repr(row[:width])), sampled)
    last = values.rows[-1][:width]
    whole = tuple(row for row in values.rows if row[:width] != last)
    return Values(whole, True) if whole and len(values.rows) < len(set(rows)) else values


def _copies(source: Source, columns: list[str], values: Values) -> set[Row]:
    """Those of `values` that stand for more than one row of a source."""
    block, adapter = source.block, source.block.catalog.adapter
    if isinstance(block, Opaque) and not block.columns:
        return set()
    comparable = [at for at in range(len(columns)) if all(row[at] is not UNWRITABLE for row in values.rows)]
    names = ", ".join(adapter.quote(columns[at]) for at in comparable)
    condition = values.condition([adapter.quote(name) for name in columns], adapter)
    sql = f"select count(*){names and ', '}{names} from {block.from_sql} where {condition}"
    counted, _ = read(block, f"{sql} group by {names}" if names else sql)
    many = {row[1:] for row in counted if row[0] > 1}
    return {row for row in values.rows if tuple(row[at] for at in comparable) in many}


def _join_order(select: Select, keys: list[exp.Expr]) -> list[tuple[Source, list[str]]]:
    """Each source, with the columns that the key fixes once the sources before it have one row each."""
    conditions = [part for source in select.sources for part in select.join_condition(source)]
    if len(select.sources) > 1 and (where := select.condition(select.clauses.get("where"))):
        conditions += conjuncts(where)
    links = [
        (select.references(a), select.references(b))
        for part in conditions
        if isinstance(part, exp.EQ | exp.NullSafeEQ)
        for a, b in ((part.this, part.expression), (part.expression, part.this))
    ]
    key_columns = select.references(*keys)
    order: list[tuple[Source, list[str]]] = []
    waiting = list(select.sources)

    def fixed(source: Source) -> list[str]:
        columns = [column for column in key_columns if column[0] is source]
        for own, other in links:
            settled = other and all(
                c[0] not in waiting or (c[0] is not source and c in key_columns) for c in other
            )
            if settled and all(owner is source for owner, _ in own):
                columns += own
        return list(dict.fromkeys(name for _, name in columns))

    while waiting:
        owners = [source for source in waiting if any(owner is source for owner, _ in key_columns)]
        source = next(iter(owners or filter(fixed, waiting)), waiting[0])
        order.append((source, fixed(source)))
        waiting.remove(source)
    return order


def by_key(rows: Iterable[Row], width: int) -> dict[Row, list[Row]]:
    groups: dict[Row, list[Row]] = {}
    for row in rows:
        groups.setdefault(row[:width], []).append(row[width:])
    return groups
