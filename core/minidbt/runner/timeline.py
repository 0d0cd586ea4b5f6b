"""When each node of a run ran, and which chain of them the run had to wait for."""

from __future__ import annotations

from collections.abc import Iterable
from graphlib import TopologicalSorter

from minidbt.resources.findings import TimelineEntry
from minidbt.resources.manifest import Manifest
from minidbt.resources.nodes import UnitTest
from minidbt.resources.results import NodeResult


def timeline(manifest: Manifest, results: Iterable[NodeResult]) -> list[TimelineEntry]:
    ran = [result for result in results if result.started and result.status != "skipped"]
    ran.sort(key=lambda result: (result.started, result.unique_id))
    seconds = {result.unique_id: max(result.seconds, 0.0) for result in ran}
    critical = _longest_chain(manifest, seconds)
    return [
        TimelineEntry(
            r.unique_id, r.started - ran[0].started, seconds[r.unique_id], r.unique_id in critical, r.thread
        )
        for r in ran
    ]


def _longest_chain(manifest: Manifest, seconds: dict[str, float]) -> set[str]:
    """A chain may pass through nodes that did not run, such as ephemeral models."""
    parents = {unique_id: list(node.parents) for unique_id, node in manifest.nodes.items()}
    for unique_id, node in manifest.nodes.items():
        if isinstance(node, UnitTest) and unique_id in seconds and node.attached_node in parents:
            # A unit test runs before its model, though it is the model's child.
            model = node.attached_node
            parents[unique_id] = list(manifest.nodes[model].parents)
            parents[model].append(unique_id)
    length: dict[str, float] = {}
    previous: dict[str, str | None] = {}
    for unique_id in TopologicalSorter(parents).static_order():
        slowest = max(parents.get(unique_id, ()), key=length.__getitem__, default=None)
        previous[unique_id] = slowest
        length[unique_id] = seconds.get(unique_id, 0.0) + (length[slowest] if slowest else 0.0)
    chain = set()
    link = max(
        (unique_id for unique_id in seconds if unique_id in length), key=length.__getitem__, default=None
    )
    while link:
        chain.add(link)
        link = previous[link]
    return chain
