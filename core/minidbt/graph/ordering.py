"""What must finish before what."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from minidbt.resources.manifest import Manifest
from minidbt.resources.nodes import Node

_GUARDED_BY_TESTS = frozenset({"model", "seed", "snapshot", "analysis"})


def parents_first(manifest: Manifest) -> list[Node]:
    """Every node, by its depth in the graph and then by id."""
    nodes, children = manifest.nodes, manifest.children
    waiting = {key: len(node.parents) for key, node in nodes.items()}
    level = [key for key, count in waiting.items() if not count]
    order: list[str] = []
    while level:
        level.sort()
        order += level
        finished, level = level, []
        for key in finished:
            for child in children[key]:
                waiting[child] -= 1
                if not waiting[child]:
                    level.append(child)
    return [nodes[key] for key in order]


def prerequisites(manifest: Manifest, selected: list[Node], with_test_edges: bool) -> dict[str, set[str]]:
    """For each selected id, the selected ids that it waits for, also by way of unselected nodes.

    With test edges, a node also waits for each test whose parents are all upstream of it, and a
    model waits for its unit tests. Edges that others imply may be left out.
    """
    waits: dict[str, set[str]] = {node.unique_id: set() for node in selected}
    order = parents_first(manifest)
    guards = _guards(manifest, order, selected) if with_test_edges else {}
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
            passed_on[key] = own = set()
        own.update(guards.get(key, ()))
        for parent in node.parents:
            own.update(passed_on[parent])
    if with_test_edges:
        _put_unit_tests_first(selected, waits)
    return waits


def _put_unit_tests_first(selected: list[Node], waits: dict[str, set[str]]) -> None:
    by_model: dict[str, list[str]] = {}
    for node in selected:
        if node.kind == "unit_test" and node.parents and node.parents[0] in waits:
            by_model.setdefault(node.parents[0], []).append(node.unique_id)
    for model, tests in by_model.items():
        for test in tests:
            waits[test] = set(waits[model])
        waits[model].update(tests)


def _guards(manifest: Manifest, order: list[Node], selected: list[Node]) -> dict[str, list[str]]:
    """For each node, the selected data tests that hold it back and hold back none of its ancestors."""
    by_parents: dict[frozenset[str], list[str]] = {}
    for node in selected:
        if node.kind == "test" and node.parents:
            by_parents.setdefault(frozenset(node.parents), []).append(node.unique_id)
    guarded = {node.unique_id: None for node in order if node.kind in _GUARDED_BY_TESTS}
    descendants: _Descendants | None = None
    guards: dict[str, list[str]] = {}
    for parents, tests in by_parents.items():
        if len(parents) == 1:
            (parent,) = parents
            held = [child for child in manifest.children[parent] if child in guarded]
        else:
            descendants = descendants or _Descendants(manifest, list(guarded))
            held = list(descendants.first_below_all(parents))
        for key in held:
            guards.setdefault(key, []).extend(tests)
    return guards


class _Descendants:
    """Each node's descendants as the bits of an integer. The highest bit is the earliest node."""

    def __init__(self, manifest: Manifest, ordered_ids: list[str]) -> None:
        self._children = manifest.children
        self._ids = ordered_ids[::-1]
        self._self_and_below: dict[str, int] = {}
        for bit, key in enumerate(self._ids):
            self._self_and_below[key] = self._below(key) | 1 << bit

    def first_below_all(self, ancestors: Collection[str]) -> Iterator[str]:
        common = -1
        for key in ancestors:
            bits = self._self_and_below.get(key)
            common &= self._below(key) if bits is None else bits ^ 1 << bits.bit_length() - 1
        while common:
            first = self._ids[common.bit_length() - 1]
            yield first
            common ^= common & self._self_and_below[first]

    def _below(self, key: str) -> int:
        bits = 0
        for child in self._children[key]:
            if child in self._self_and_below:
                bits |= self._self_and_below[child]
        return bits
