"""Which part of the graph to draw. Whatever is left out is counted."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

Edges = Mapping[str, Sequence[str]]
# These stand for the centre's neighbours that had no room.
MORE_PARENTS = "<more"
MORE_CHILDREN = ">more"


@dataclass(frozen=True)
class Neighbourhood:
    centre: str
    parents: dict[str, list[str]]  # every edge between the nodes shown
    hidden_parents: dict[str, int]
    hidden_children: dict[str, int]


def neighbourhood(
    parents: Edges, children: Edges, centre: str, depths: tuple[int, int], room: int, keep: Iterable[str] = ()
) -> Neighbourhood:
    """`keep`, and up to `room` nodes at each distance from `centre`, as far as `depths` up and down."""
    shown = dict.fromkeys([centre, *keep])
    for edges, depth in zip((parents, children), depths, strict=True):
        level = [centre]
        for _ in range(depth):
            reached = dict.fromkeys(each for node in level for each in islice(edges[node], room + 1))
            crowded = level == [centre] and len(reached) > room
            most = max(room - 1, 1) if crowded else room  # "+N more" takes a row
            level = list(reached)[:most]
            shown |= dict.fromkeys(level)
    drawn = {node: [each for each in parents[node] if each in shown] for node in shown}
    hidden_parents = {node: len(parents[node]) - len(drawn[node]) for node in shown}
    hidden_children = {node: len(children[node]) for node in shown}
    for node in shown:
        for parent in drawn[node]:
            hidden_children[parent] -= 1
    if depths[0] and hidden_parents[centre]:
        drawn[MORE_PARENTS] = []
        drawn[centre].append(MORE_PARENTS)
    if depths[1] and hidden_children[centre]:
        drawn[MORE_CHILDREN] = [centre]
    return Neighbourhood(centre, drawn, hidden_parents, hidden_children)


def reachable(edges: Edges, *starts: str) -> set[str]:
    """The `starts`, and every node that the edges lead to from them."""
    found = set(starts)
    pending = list(starts)
    while pending:
        fresh = set(edges.get(pending.pop(), ())) - found
        found |= fresh
        pending.extend(fresh)
    return found
