"""What must finish before what."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from functools import cached_property, reduce
from operator import and_

from minidbt.resources.manifest import Manifest
from minidbt.resources.nodes import DataTest, Node, UnitTest

_GUARDED_BY_TESTS = frozenset({"model", "seed", "snapshot", "analysis", "function"})
# An unselected node hands its prerequisites on to its children, so the sets grow down the graph.
# Above this size, those that others imply are removed.
_FEW_PREREQUISITES = 16


def parents_first(manifest: Manifest) -> list[Node]:
    """Every node, by its depth in the graph and then by id."""
    nodes = manifest.nodes
    waiting = {key: len(node.parents) for key, node in nodes.items()}
    return [nodes[key] for key in _by_depth(waiting, manifest.children)]


def _by_depth(waiting: dict[str, int], children: Mapping[str, Collection[str]]) -> list[str]:
    """Ids by depth and then by name. `waiting` has each id's number of parents, and is used up."""
    level = [key for key, count in waiting.items() if not count]
    order: list[str] = []
    while level:
        level.sort()
        order += level
        finished = level
        level = []
        for key in finished:
            for child in children[key]:
                waiting[child] -= 1
                if not waiting[child]:
                    level.append(child)
    return order


def prerequisites(manifest: Manifest, selected: list[Node], with_test_edges: bool) -> dict[str, set[str]]:
    """For each selected id, the selected ids that it waits for, also by way of unselected nodes.

    With test edges, a node also waits for each test whose parents are all upstream of it, and a
    model waits for its unit tests. Edges that others imply may be left out.
    """
    waits: dict[str, set[str]] = {node.unique_id: set() for node in selected}
    order = parents_first(manifest)
    reach = _Reach(manifest, order)
    guards = reach.guards(selected) if with_test_edges else {}
    passed_on: dict[str, Collection[str]] = {}  # what a node's children wait for on its account
    for node in order:
        key = node.unique_id
        if key in waits:
            own = waits[key]
            passed_on[key] = (key,)
        elif not manifest.children[key]:
            continue
        elif len(node.parents) == 1 and key not in guards:
            passed_on[key] = passed_on[node.parents[0]]
            continue
        else:
            own = set()
            passed_on[key] = own
        own.update(guards.get(key, ()))
        for parent in node.parents:
            own.update(passed_on[parent])
        if key not in waits and len(own) > _FEW_PREREQUISITES:
            own.difference_update(reach.implied(own))
    if with_test_edges:
        _put_unit_tests_first(selected, waits)
    return waits


def in_starting_order(waits: dict[str, set[str]], nodes: Mapping[str, Node]) -> dict[str, set[str]]:
    """The result of `prerequisites`, in dbt's order: by depth among the selected nodes, and then by id.

    Projects rely on it where they have left a dependency out, as when a source's table is a seed.
    A unit test goes just before its model, and adds no depth.
    """
    unit_tests: dict[str, list[str]] = {}  # by model
    for key, node in nodes.items():
        if isinstance(node, UnitTest) and node.parents and key in waits.get(node.parents[0], ()):
            unit_tests.setdefault(node.parents[0], []).append(key)
    with_their_model = {key for keys in unit_tests.values() for key in keys}
    children: dict[str, list[str]] = {key: [] for key in waits}
    waiting: dict[str, int] = {}
    for key, parents in waits.items():
        if key in with_their_model:
            continue
        waiting[key] = len(parents) - len(unit_tests.get(key, ()))
        for parent in parents:
            children[parent].append(key)
    ordered = {}
    for key in _by_depth(waiting, children):
        for test in unit_tests.get(key, ()):
            ordered[test] = waits[test]
        ordered[key] = waits[key]
    # Nodes in a cycle have no depth. They are kept, so that the scheduler still knows of them.
    return ordered | waits


def _put_unit_tests_first(selected: list[Node], waits: dict[str, set[str]]) -> None:
    by_model: dict[str, list[str]] = {}
    for node in selected:
        if isinstance(node, UnitTest) and node.parents and node.parents[0] in waits:
            by_model.setdefault(node.parents[0], []).append(node.unique_id)
    for model, tests in by_model.items():
        for test in tests:
            waits[test] = set(waits[model])
        waits[model].update(tests)


class _Reach:
    """What lies below each node, as the bits of an integer. The highest bit is the earliest node.

    Only nodes that tests can hold back have a bit. Nothing is computed until it is needed.
    """

    def __init__(self, manifest: Manifest, order: list[Node]) -> None:
        self._children = manifest.children
        self._ids = [node.unique_id for node in reversed(order) if node.kind in _GUARDED_BY_TESTS]
        self._bit = {key: bit for bit, key in enumerate(self._ids)}
        self._held_by: dict[str, list[str]] = {}  # by test

    def guards(self, selected: list[Node]) -> dict[str, list[str]]:
        """For each node, the selected data tests that hold it back and hold back none of its ancestors."""
        by_parents: dict[frozenset[str], list[str]] = {}
        for node in selected:
            if isinstance(node, DataTest) and node.parents:
                by_parents.setdefault(frozenset(node.parents), []).append(node.unique_id)
        guards: dict[str, list[str]] = {}
        for parents, tests in by_parents.items():
            held = list(self._first_below_all(parents))
            self._held_by.update(dict.fromkeys(tests, held))
            for key in held:
                guards.setdefault(key, []).extend(tests)
        return guards

    def implied(self, ids: set[str]) -> list[str]:
        """Those that another of the ids waits for in any case."""
        members = sum(1 << self._bit[key] for key in ids if key in self._bit)
        return [key for key in ids if self._below(key) & members]

    def _first_below_all(self, ancestors: frozenset[str]) -> Iterator[str]:
        """The earliest nodes that descend from every one of `ancestors`."""
        if len(ancestors) == 1:
            yield from (child for key in ancestors for child in self._children[key] if child in self._bit)
            return
        common = reduce(and_, map(self._below, ancestors))
        while common:
            bit = common.bit_length() - 1
            yield self._ids[bit]
            # The test holds back this node's descendants through it, so they need no edge of their own.
            covered = self._descendants[self._ids[bit]] | (1 << bit)
            common &= ~covered

    def _below(self, key: str) -> int:
        if key in self._bit:
            return self._descendants[key]
        return self._from(self._held_by.get(key) or self._children[key], self._descendants)

    @cached_property
    def _descendants(self) -> dict[str, int]:
        descendants: dict[str, int] = {}
        for key in self._ids:
            descendants[key] = self._from(self._children[key], descendants)
        return descendants

    def _from(self, ids: list[str], descendants: dict[str, int]) -> int:
        """The bits of these ids and of all their descendants."""
        bits = 0
        for key in ids:
            if key in descendants:
                bits |= descendants[key] | (1 << self._bit[key])
        return bits
