"""Where a recorded run's time went, as printed lines."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from minidbt.report.run_time import Load, covered, grouped_shares
from minidbt.report.text import Line
from minidbt.report.units import compact_duration
from minidbt.resources.words import counted

if TYPE_CHECKING:
    from minidbt.resources.findings import LastRun, TimelineEntry


def run_heading(run: LastRun, seconds: float, load: Load) -> Line:
    nodes = counted(len(load.shares), "node")
    reused = sum(result.reused for result in run.results)
    threads = counted(load.most_at_once, "thread")
    return [(f"{run.command}: {compact_duration(seconds)}, {nodes} ({reused:,} reused), {threads}", "")]


def timeline_sections(
    entries: Sequence[TimelineEntry],
    load: Load,
    label: Callable[[str], str],
    kind: Callable[[str], str],
    most: int | None,
) -> list[Line]:
    """The time by kind, the slowest nodes and the critical path, each list with at `most` that many nodes."""

    def slowest_first(among: Sequence[TimelineEntry]) -> list[TimelineEntry]:
        return sorted(among, key=lambda each: -load.shares[each.unique_id])

    def node_lines(among: Sequence[TimelineEntry]) -> list[Line]:
        """The slowest of them, in the order given."""
        slowest = set(slowest_first(among)[:most])
        lines = [node_line(each.unique_id) for each in among if each in slowest]
        if faster := len(among) - len(lines):
            lines.append([(f"{'':11}… and {faster:,} faster", "muted")])
        return lines

    def node_line(unique_id: str) -> Line:
        time = compact_duration(load.shares[unique_id])
        return [(f"{time:>9}  ", ""), (f"{kind(unique_id):<12} ", "muted"), (label(unique_id), "")]

    lines = _heading("By kind", f"  {compact_duration(sum(load.shares.values()))} on all threads")
    for name, shares in grouped_shares(load, kind):
        time = compact_duration(sum(shares))
        lines.append([(f"{time:>9}  {name:<12} ", ""), (counted(len(shares), "node"), "muted")])
    lines += _heading("Slowest", "")
    lines += node_lines(slowest_first(entries))
    critical = [each for each in entries if each.critical]
    lines += _heading(
        "Critical path", f"  {compact_duration(covered(critical))}, each waiting for the one before"
    )
    lines += node_lines(critical)
    if load.is_shared:
        lines += [[], [("Nodes that shared a scan or a transaction split its time.", "muted")]]
    return lines


def _heading(title: str, note: str) -> list[Line]:
    return [[], [(title, "bold"), (note, "muted")]]
