"""Gives each node a column and a row, and each edge its cells."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import NamedTuple

from minidbt_tui.dag.channel import Cell, order_tracks, route
from minidbt_tui.dag.neighbourhood import MORE_CHILDREN, MORE_PARENTS, Edges, reachable


class Slot(NamedTuple):
    """A place in a column: a node's own, or one through which its edges pass to later columns."""

    node: str
    column: int


class Box(NamedTuple):
    x: int
    y: int
    width: int
    column: int


@dataclass
class DagLayout:
    boxes: dict[str, Box] = field(default_factory=dict)
    glyphs: dict[Cell, str] = field(default_factory=dict)
    paths: dict[tuple[str, str], list[Cell]] = field(default_factory=dict)  # by parent and child
    width: int = 0
    height: int = 0


def lay_out(parents: Edges, centre: str, widths: Mapping[str, int]) -> DagLayout:
    """Place every node of `parents`, given the width of its label, and route every edge."""
    column_of = _columns(parents, centre)
    chains = {
        (parent, child): [
            *(Slot(parent, column) for column in range(column_of[parent], column_of[child])),
            Slot(child, column_of[child]),
        ]
        for child in parents
        for parent in parents[child]
    }
    count = max(column_of.values()) + 1
    columns: list[dict[Slot, None]] = [{} for _ in range(count)]
    links: list[dict[tuple[Slot, Slot], None]] = [{} for _ in range(count)]  # by their left column
    for node in parents:
        columns[column_of[node]][Slot(node, column_of[node])] = None
    for chain in chains.values():
        for left, right in pairwise(chain):
            columns[left.column][left] = None
            links[left.column][left, right] = None
    rows = _rows([list(slots) for slots in columns], [list(each) for each in links], column_of[centre])

    layout = DagLayout(height=max(rows.values()) + 1)
    cells: dict[tuple[Slot, Slot], list[Cell]] = {}
    x = 0
    for column, slots in enumerate(columns):
        nodes = [slot.node for slot in slots if column_of[slot.node] == column]
        for node in nodes:
            layout.boxes[node] = Box(x, rows[Slot(node, column)], widths[node], column)
        end = x + max((widths[node] for node in nodes), default=0)
        layout.width = end
        channel = route((rows[left], rows[right]) for left, right in links[column])
        for left, right in links[column]:
            start = x + widths[left.node] if left.node in nodes else x
            lead = [(each, rows[left]) for each in range(start, end)]
            layout.glyphs |= dict.fromkeys(lead, "─")
            cells[left, right] = lead + [(end + dx, y) for dx, y in channel.paths[rows[left], rows[right]]]
        layout.glyphs |= {(end + dx, y): glyph for (dx, y), glyph in channel.glyphs.items()}
        x = end + channel.width
    for edge, chain in chains.items():
        layout.paths[edge] = [cell for link in pairwise(chain) for cell in cells[link]]
    return layout


def _columns(parents: Edges, centre: str) -> dict[str, int]:
    """Each node after all of its parents; the centre's ancestors as close to their children as can be."""
    order = list(TopologicalSorter(parents).static_order())
    children: dict[str, list[str]] = {node: [] for node in order}
    column_of: dict[str, int] = {}
    for node in order:
        column_of[node] = max((column_of[parent] + 1 for parent in parents[node]), default=0)
        for parent in parents[node]:
            children[parent].append(node)
    downstream = reachable(children, centre)
    for node in reversed(order):
        if children[node] and node not in downstream:
            column_of[node] = min(column_of[child] for child in children[node]) - 1
    return column_of


def _rows(columns: list[list[Slot]], links: list[list[tuple[Slot, Slot]]], middle: int) -> dict[Slot, int]:
    """Work outwards from the centre's column, putting each slot level with its nearest placed neighbour."""
    rows = {slot: row for row, slot in enumerate(columns[middle])}
    for column in (*range(middle - 1, -1, -1), *range(middle + 1, len(columns))):
        is_upstream = column < middle
        between = links[column] if is_upstream else links[column - 1]
        neighbours: dict[Slot, list[int]] = {slot: [] for slot in columns[column]}
        for left, right in between:
            own, placed = (left, right) if is_upstream else (right, left)
            neighbours[own].append(rows[placed])
        order = _stack(neighbours, rows)
        while tangled := _tangled_rows(between, rows):
            # Two lines would swap rows. Moving one down frees a row to pass through.
            first = min(index for index, slot in enumerate(order) if rows[slot] == max(tangled))
            floor = rows[order[first]] + 1
            for offset, slot in enumerate(order[first:]):
                rows[slot] = max(rows[slot], floor + offset)
    return rows


def _stack(neighbours: Mapping[Slot, Sequence[int]], rows: dict[Slot, int]) -> list[Slot]:
    """Set the `rows` of one column's slots, and give the slots from top to bottom.

    They are ordered by the mean row of their neighbours. Those with none, and the "+N more" labels, go last.
    """

    def height(slot: Slot) -> tuple[bool, float]:
        near = neighbours[slot]
        goes_last = slot.node in (MORE_PARENTS, MORE_CHILDREN) or not near
        return goes_last, sum(near) / max(len(near), 1)

    order = sorted(neighbours, key=height)
    tallest = max(len(order), max(rows.values()) + 1)
    row = -1
    for index, slot in enumerate(order):
        level = min(min(neighbours[slot], default=0), tallest - len(order) + index)
        row = max(row + 1, level)
        rows[slot] = row
    return order


def _tangled_rows(links: Sequence[tuple[Slot, Slot]], rows: Mapping[Slot, int]) -> set[int]:
    """The rows at which these links cannot be routed, because their tracks have no valid order."""
    try:
        order_tracks((rows[left], rows[right]) for left, right in links)
    except CycleError as error:
        return {row for before, after in pairwise(error.args[1]) for row in before.parents & after.children}
    return set()
