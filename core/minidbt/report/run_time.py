"""Where a run's time went, as both front ends tell it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from minidbt.resources.findings import TimelineEntry
from minidbt.resources.words import counted

_SLOWEST_COUNTED = 5


@dataclass(frozen=True)
class Load:
    """How busy a run's threads were.

    Nodes that share a scan or a transaction overlap on one thread, so their times cannot simply be added.
    """

    shares: Mapping[str, float]  # by node, with each such overlap split evenly
    most_at_once: int  # threads
    active: float  # seconds in which any node was running
    is_shared: bool  # whether any nodes overlapped so


def measure(timeline: Sequence[TimelineEntry]) -> Load:
    """Sweep over the nodes' starts and ends, splitting each thread's time among the nodes on it."""
    timed = [each for each in timeline if each.start + each.seconds > each.start]
    moments = [(each.start, True, each.unique_id, each.thread) for each in timed]
    moments += [(each.start + each.seconds, False, each.unique_id, each.thread) for each in timed]
    shares = {each.unique_id: 0.0 for each in timeline}
    running: dict[str, int] = {}  # by thread
    clocks: dict[str, float] = {}  # by thread: elapsed time divided by the nodes running, summed so far
    before = 0.0
    active = 0.0
    most = 1
    for moment, starts, unique_id, thread in sorted(moments):
        for busy, count in running.items():
            clocks[busy] += (moment - before) / count
        if running:
            active += moment - before
        before = moment
        # At a node's start this stores the clock. At its end it gives how far the clock has advanced.
        shares[unique_id] = clocks.setdefault(thread, 0.0) - shares[unique_id]
        running[thread] = running.get(thread, 0) + (1 if starts else -1)
        if not running[thread]:
            del running[thread]
        most = max(most, len(running))
    is_shared = sum(shares.values()) < 0.99 * sum(each.seconds for each in timed)
    return Load(shares, most, active, is_shared)


def limit(timeline: Sequence[TimelineEntry], load: Load, seconds: float, label: Callable[[str], str]) -> str:
    """One sentence on what kept a run of this length from ending sooner."""
    if load.active < seconds / 2:
        share = load.active / seconds
        return f"Loading, commits and artifacts limit the run: nodes take only {share:.0%} of it."
    slowest = Counter(load.shares).most_common(_SLOWEST_COUNTED)
    slowest_id, slowest_seconds = slowest[0]
    if slowest_seconds >= seconds / 2:
        return f"One node limits the run: {label(slowest_id)} takes {slowest_seconds / seconds:.0%} of it."
    links = [each for each in timeline if each.critical]
    chain = covered(links)
    if chain >= seconds / 2 and len(links) > 1:
        return (
            f"A chain limits the run: {counted(len(links), 'node')}, each waiting for the one before, "
            f"take {chain / seconds:.0%} of it."
        )
    part = sum(share for _, share in slowest) / (sum(load.shares.values()) or 1)
    if part >= 0.5:
        return f"A few nodes limit the run: the slowest {len(slowest)} take {part:.0%} of the nodes' time."
    from statistics import median  # slow to import, and `--help` imports this file

    middle = median(load.shares.values())
    typical = f"{middle * 1000:.0f} ms" if middle < 1 else f"{middle:,.1f} s"
    return (
        f"Many nodes limit the run: {len(timeline):,}, with a median of "
        f"{typical}. The longest chain is only {chain / seconds:.0%} of it."
    )


def grouped_shares(load: Load, group_of: Callable[[str], str]) -> list[tuple[str, list[float]]]:
    """The nodes' shares by group, the slowest group first. `group_of` is given a node's id."""
    groups: dict[str, list[float]] = {}
    for unique_id, share in load.shares.items():
        groups.setdefault(group_of(unique_id), []).append(share)
    return sorted(groups.items(), key=lambda group: -sum(group[1]))


def covered(entries: Iterable[TimelineEntry]) -> float:
    """The seconds in which any of these nodes ran. They must be in order of their starts."""
    seconds = 0.0
    reached = 0.0
    for each in entries:
        end = max(each.start + each.seconds, reached)
        seconds = seconds + end - max(each.start, reached)
        reached = end
    return seconds
