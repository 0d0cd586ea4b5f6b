"""When each node of a run ran, and the run's critical path."""

from __future__ import annotations

from collections.abc import Iterable
from graphlib import TopologicalSorter

from minidbt.resources.findings import TimelineEntry
from minidbt.resources.manifest import Manifest
from minidbt.resources.nodes import UnitTest
from minidbt.resources.results import NodeResult


def timeline(manifest: Manifest, results: Iterable[NodeResult]) -> list[TimelineEntry]:
    """An entry for each node that ran, in order of starting. Times count from the first one's start."""
    ran = [result for result in results if result.started and result.status != "skipped"]
    ran.sort(key=lambda result: (result.started, result.unique_id))
    seconds = {result.unique_id: max(result.seconds, 0.0) for result in ran}
    critical = _critical_path(manifest, seconds)
    entries = []
    for result in ran:
        unique_id = result.unique_id
        start = result.started - ran[0].started
        entries.append(
            TimelineEntry(unique_id, start, seconds[unique_id], unique_id in critical, result.thread)
        )
    return entries


def _critical_path(manifest: Manifest, seconds: dict[str, float]) -> set[str]:
    """The chain of dependencies that took longest in all.

    It may pass through nodes that did not run, such as ephemeral models.
    """
    parents = {unique_id: list(node.parents) for unique_id, node in manifest.nodes.items()}
    for unique_id, node in manifest.nodes.items():
        if isinstance(node, UnitTest) and unique_id in seconds and node.attached_node in parents:
            # A unit test runs before its model, though it is the model's child.
            model = node.attached_node
            parents[unique_id] = list(manifest.nodes[model].parents)
            parents[model].append(unique_id)
    length: dict[str, float] = {}  # of the longest chain that ends at each node, in seconds
    previous: dict[str, str | None] = {}
    for unique_id in TopologicalSorter(parents).static_order():
        slowest = max(parents.get(unique_id, ()), key=length.__getitem__, default=None)
        previous[unique_id] = slowest
        length[unique_id] = seconds.get(unique_id, 0.0) + (length[slowest] if slowest else 0.0)
    ran_in_graph = [unique_id for unique_id in seconds if unique_id in length]
    link = max(ran_in_graph, key=length.__getitem__, default=None)
    chain = set()
    while link:
        chain.add(link)
        link = previous[link]
    return chain
