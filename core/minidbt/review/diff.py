"""What the last rebuild of a node changed."""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable
from decimal import Decimal
from itertools import chain
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from minidbt.analysis.keys import Key, declared_keys, tested_key
from minidbt.resources.findings import Diff
from minidbt.resources.nodes import Node, RefableNode
from minidbt.resources.results import NodeResult
from minidbt.resources.rows import Rows

if TYPE_CHECKING:
    from minidbt.compile.inspector import Inspector

Row = tuple[Any, ...]

ROWS_COMPARED = 200_000
ROWS_SHOWN = 2_000


def diff(inspector: Inspector, node: Node, result: NodeResult | None) -> Diff:
    """Compares a node's table with the rows that `result` kept from before its last build."""
    if not isinstance(node, RefableNode) or node.is_ephemeral:
        return Diff(unavailable=f"{node.label} has no table or view of its own to compare.")
    if result is None:
        return Diff(unavailable=f"{node.label} has not been built since the project was opened.")
    if result.reused:
        return Diff(unavailable=f"{node.label} was reused, so the last build did not change it.")
    if result.status in ("error", "skipped"):
        return Diff(unavailable=f"{node.label} was not rebuilt, so the last build did not change it.")
    before = result.previous_rows
    if before is None:
        return Diff(unavailable=f"{node.label} is new, or the rows that it had before were not kept.")
    if not before.columns:
        reason = (
            "reading them would be billed" if inspector.adapter.metered else "the run had too many in all"
        )
        return Diff(unavailable=f"The rows that {node.label} had before were not kept: {reason}.")
    limit = 0 if before.truncated else ROWS_COMPARED  # with 0, only the columns are compared
    after = inspector.query(
        f"select * from {inspector.adapter.relation_of(node).render()} limit {limit + 1}", limit
    )
    # A key is often tested only in staging or in the mart, and holds for the models between them too.
    borrowed = map(tested_key, inspector.manifest.nodes.values())
    return compare(before, after, declared_keys(inspector.manifest, node), borrowed)


def compare(before: Rows, after: Rows, own: Iterable[Key], borrowed: Iterable[Key] = ()) -> Diff:
    """Rows are compared in the columns that both have, and paired by the first key among those.

    `own` has the keys that are declared for this node. `borrowed` has those of other nodes, and one of them
    counts only if it is in fact unique before or after.
    """
    old_types = dict(zip(before.columns, before.types, strict=True))
    new_types = dict(zip(after.columns, after.types, strict=True))
    shared = [name for name in after.columns if name in old_types]
    found = Diff(
        added_columns=tuple(name for name in after.columns if name not in old_types),
        removed_columns=tuple(name for name in before.columns if name not in new_types),
        retyped_columns=tuple(
            (name, old_types[name], new_types[name]) for name in shared if old_types[name] != new_types[name]
        ),
    )
    if before.truncated or after.truncated:
        return replace(found, unavailable="There are too many rows to keep and compare.")
    columns = (*after.columns, *found.removed_columns)
    old = _laid_out(before, columns)
    new = _laid_out(after, columns)
    place = {name: index for index, name in enumerate(columns)}
    retyped = {place[name] for name, _, _ in found.retyped_columns}
    content = _identity([place[name] for name in shared], retyped)
    if shared:
        old, new = _unmatched(old, new, content), _unmatched(new, old, content)
    key = _choose_key(before, after, own, borrowed)
    pairs: list[tuple[Row, Row]] = []
    if key:
        pairs, old, new = _paired(old, new, _identity([place[name] for name in key], retyped))
    shown = _labelled(pairs, old, new, sort_by=[place[name] for name in key or shared])
    altered = tuple(name for name in shared if _differs(pairs, _identity([place[name]], retyped)))
    # In a wide table, what changed would otherwise be off the screen.
    order = tuple(dict.fromkeys((*key, *altered, *columns))) if altered else columns
    data = [(label, *(row[place[name]] for name in order)) for label, row in shown[:ROWS_SHOWN]]
    latest_types = old_types | new_types
    types = ("", *(latest_types[name] for name in order))
    rows = Rows(("change", *order), types, data, len(shown) > ROWS_SHOWN)
    return replace(
        found,
        key=key,
        added=len(new),
        removed=len(old),
        changed=len(pairs),
        changed_columns=altered,
        rows=rows,
    )


def _labelled(
    pairs: list[tuple[Row, Row]], removed: list[Row], added: list[Row], sort_by: list[int]
) -> list[tuple[str, Row]]:
    """Each row with what happened to it. Sorting puts a row beside its replacement, even without a key."""
    changes = [[("before", earlier), ("after", later)] for earlier, later in pairs]
    changes += [[("removed", row)] for row in removed]
    changes += [[("added", row)] for row in added]

    def position(change: list[tuple[str, Row]]) -> list[tuple[bool, float, str]]:
        _, row = change[0]
        return [_sortable(row[place]) for place in sort_by]

    return list(chain.from_iterable(sorted(changes, key=position)))


def _differs(pairs: list[tuple[Row, Row]], content: Callable[[Row], Hashable]) -> bool:
    return any(content(earlier) != content(later) for earlier, later in pairs)


def _choose_key(before: Rows, after: Rows, own: Iterable[Key], borrowed: Iterable[Key]) -> tuple[str, ...]:
    """The first own key that both sides have, or else the leftmost borrowed one that is unique in either."""
    spelt = {name.lower(): name for name in after.columns if name in before.columns}

    def usable(keys: Iterable[Key]) -> list[tuple[str, ...]]:
        return [tuple(map(spelt.__getitem__, key)) for key in keys if key and set(key) <= spelt.keys()]

    def identifies(key: tuple[str, ...], rows: Rows) -> bool:
        identity = _identity(list(map(rows.columns.index, key)), set())
        return len(set(map(identity, rows.data))) == len(rows.data) > 1

    leftmost = sorted(set(usable(borrowed)), key=lambda key: [after.columns.index(name) for name in key])
    proved = (key for key in leftmost if identifies(key, before) or identifies(key, after))
    return next(chain(usable(own), proved), ())


def _sortable(value: Any) -> tuple[bool, float, str]:
    """Numbers by size, then all else as text: one column can hold nulls, numbers and text."""
    if isinstance(value, int | float | Decimal):
        return False, float(value), ""
    return True, 0, str(value)


def _laid_out(rows: Rows, columns: tuple[str, ...]) -> list[Row]:
    """The rows with these columns in this order, and nulls for those that they lack."""
    if rows.columns == columns:
        return list(rows.data)
    own = {name: index for index, name in enumerate(rows.columns)}
    places = [own.get(name) for name in columns]
    return [tuple(None if place is None else row[place] for place in places) for row in rows.data]


def _identity(places: list[int], retyped: set[int]) -> Callable[[Row], Hashable]:
    """A function that gives equal results for rows that are equal in the columns at `places`."""
    return lambda row: tuple(_comparable(row[place], place in retyped) for place in places)


def _comparable(value: Any, retyped: bool = False) -> Hashable:
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, list | tuple):
        return tuple(map(_comparable, value))
    if isinstance(value, dict):
        return frozenset((key, _comparable(item)) for key, item in value.items())
    if value != value:  # only NaN
        return ("not a number",)
    if retyped and isinstance(value, float):
        return Decimal(repr(value))  # so that 0.1 equals the decimal that it became
    return value if isinstance(value, Hashable) else repr(value)


def _unmatched(rows: list[Row], others: list[Row], content: Callable[[Row], Hashable]) -> list[Row]:
    """Each of `others` cancels one equal row, so that a duplicate that came or went is seen."""
    available = Counter(map(content, others))
    left = []
    for row in rows:
        identity = content(row)
        if available[identity]:
            available[identity] -= 1
        else:
            left.append(row)
    return left


def _paired(
    old: list[Row], new: list[Row], key: Callable[[Row], Hashable]
) -> tuple[list[tuple[Row, Row]], list[Row], list[Row]]:
    """The changed rows, the removed and the added."""
    waiting: defaultdict[Hashable, deque[Row]] = defaultdict(deque)
    for row in old:
        waiting[key(row)].append(row)
    pairs = []
    added = []
    for row in new:
        if earlier := waiting.get(key(row)):
            pairs.append((earlier.popleft(), row))
        else:
            added.append(row)
    return pairs, [row for rows in waiting.values() for row in rows], added
