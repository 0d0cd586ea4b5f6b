"""The lines between two neighbouring columns.

Children with the same parents share one upright track. A parent's line runs right and joins each of its
tracks; a child's line leaves its track and runs right. A line leaves a track only where the track's glyph
has an arm to the right, so `─│─` is a crossing, and `─╮─` joins a track and also carries on.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from graphlib import TopologicalSorter

Link = tuple[int, int]  # from a row on the left to a row on the right
Cell = tuple[int, int]  # x, y

# By arms: up, down, left, right.
_GLYPHS = {
    "lr": "─", "ud": "│", "dr": "╭", "dl": "╮", "ur": "╰", "ul": "╯",
    "udr": "├", "udl": "┤", "dlr": "┬", "ulr": "┴", "udlr": "┼",
}  # fmt: skip


@dataclass(frozen=True)
class Track:
    parents: frozenset[int]
    children: frozenset[int]

    @property
    def rows(self) -> range:
        return range(min(self.parents | self.children), max(self.parents | self.children) + 1)


@dataclass(frozen=True)
class Channel:
    width: int
    glyphs: dict[Cell, str]
    paths: dict[Link, list[Cell]]


def order_tracks(links: Iterable[Link]) -> dict[Track, list[Track]]:
    """Each track, left to right, with those that must lie to its left. Raises `CycleError`.

    Where a row has both a parent and a child, the parent must have joined its other tracks before the
    child's line begins, or the two would read as one.
    """
    parents_of: dict[int, set[int]] = {}
    for left, right in sorted(links):
        parents_of.setdefault(right, set()).add(left)
    groups: dict[frozenset[int], set[int]] = {}
    for right, lefts in parents_of.items():
        groups.setdefault(frozenset(lefts), set()).add(right)
    tracks = [Track(parents, frozenset(children)) for parents, children in groups.items()]
    before = {
        track: [
            other
            for other in tracks
            if other is not track and any({row} != track.parents for row in track.children & other.parents)
        ]
        for track in tracks
    }
    return {track: before[track] for track in TopologicalSorter(before).static_order()}


def route(links: Iterable[Link]) -> Channel:
    """Draw the links between two columns. Raises `CycleError` if two of them would swap rows."""
    places = _place(order_tracks(links))
    width = max(places.values(), default=1) + 2
    paths = {
        (left, right): list(_path(left, right, x, width))
        for track, x in places.items()
        for left in track.parents
        for right in track.children
    }
    glyphs = {cell: "─" for path in paths.values() for cell in path}
    for track, x in places.items():
        rows = track.rows
        if len(rows) == 1:  # a straight line, which is drawn already
            continue
        for y in rows:
            # With one parent, nothing else can come along the track, so its line may be drawn whole.
            carries_on = track.parents == {y} and (x + 1, y) in glyphs
            arms = (y > rows[0], y < rows[-1], y in track.parents, y in track.children or carries_on)
            glyphs[x, y] = _GLYPHS["".join(arm for arm, has in zip("udlr", arms, strict=True) if has)]
    return Channel(width, glyphs, paths)


def _place(order: Mapping[Track, list[Track]]) -> dict[Track, int]:
    """The x of each track: as far left as its order allows, without overlapping another."""
    places: dict[Track, int] = {}
    taken: set[Cell] = set()
    for track, before in order.items():
        # A parent's line that ends on the row where a child's begins needs a clear gap after it.
        x = max((places[other] + 2 for other in before), default=1)
        if len(track.rows) > 1:
            while any((x, y) in taken for y in track.rows):
                x += 2
            taken.update((x, y) for y in track.rows)
        places[track] = x
    return places


def _path(left: int, right: int, track: int, width: int) -> Iterator[Cell]:
    yield from ((x, left) for x in range(track))
    yield from ((track, y) for y in range(min(left, right), max(left, right) + 1))
    yield from ((x, right) for x in range(track + 1, width))
