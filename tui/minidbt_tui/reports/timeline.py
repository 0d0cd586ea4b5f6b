"""The Timeline tab: what limited the last run, where its time went, and when each node ran."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import median

from minidbt.resources.findings import TimelineEntry
from minidbt.resources.nodes import Node
from minidbt.resources.words import counted
from minidbt_tui.board import Board
from minidbt_tui.marks import kind_words
from minidbt_tui.reports.sheet import Entry, Link, Sheet, remark
from minidbt_tui.text import Line, clip_middle, duration, pad, width

_SLOWEST = 10
_A_FEW = 5
_MOST_GROUPS = 8


@dataclass(frozen=True)
class Load:
    """Nodes that share a scan or a transaction overlap on one thread, so their times cannot be added."""

    shares: Mapping[str, float]  # by node, with each such overlap split evenly
    most_at_once: int  # threads
    active: float  # seconds in which any node was running
    is_shared: bool


def measure(timeline: Sequence[TimelineEntry], thread_of: Callable[[str], str]) -> Load:
    timed = [each for each in timeline if each.start + each.seconds > each.start]
    moments = [(each.start, True, each.unique_id) for each in timed]
    moments += [(each.start + each.seconds, False, each.unique_id) for each in timed]
    shares = {each.unique_id: 0.0 for each in timeline}
    running: dict[str, int] = {}  # by thread
    clocks: dict[str, float] = {}  # by thread: what a node that had run there all along would have got
    before = active = 0.0
    most = 1
    for moment, starts, unique_id in sorted(moments):
        for thread, count in running.items():
            clocks[thread] += (moment - before) / count
        active, before = active + (moment - before) * bool(running), moment
        thread = thread_of(unique_id)
        shares[unique_id] = clocks.setdefault(thread, 0.0) - shares[unique_id]
        running[thread] = running.get(thread, 0) + (1 if starts else -1)
        if not running[thread]:
            del running[thread]
        most = max(most, len(running))
    return Load(shares, most, active, sum(shares.values()) < 0.99 * sum(each.seconds for each in timed))


def limit(timeline: Sequence[TimelineEntry], load: Load, seconds: float, label: Callable[[str], str]) -> str:
    """One sentence on what kept a run of this length from ending sooner."""
    if load.active < seconds / 2:
        return f"No node limits the run: for {1 - load.active / seconds:.0%} of it, none was running."
    slowest = Counter(load.shares).most_common(_A_FEW)
    if slowest[0][1] >= seconds / 2:
        return f"One node limits the run: {label(slowest[0][0])} takes {slowest[0][1] / seconds:.0%} of it."
    links = [each for each in timeline if each.critical]
    chain = _covered(links)
    if chain >= seconds / 2 and len(links) > 1:
        return (
            f"A chain limits the run: {counted(len(links), 'node')}, each waiting for the one before, "
            f"take {chain / seconds:.0%} of it."
        )
    part = sum(share for _, share in slowest) / (sum(load.shares.values()) or 1)
    if part >= 0.5:
        return f"A few nodes limit the run: the slowest {len(slowest)} take {part:.0%} of the nodes' time."
    return (
        f"Many nodes limit the run: {len(timeline):,}, with a median of "
        f"{duration(median(load.shares.values()))}. The longest chain is only {chain / seconds:.0%} of it."
    )


def _covered(entries: Iterable[TimelineEntry]) -> float:
    seconds = reached = 0.0
    for each in entries:
        end = max(each.start + each.seconds, reached)
        seconds, reached = seconds + end - max(each.start, reached), end
    return seconds


def _without_pauses(board: Board, timeline: Sequence[TimelineEntry]) -> Sequence[TimelineEntry]:
    first = board.run.results.get(timeline[0].unique_id)
    if first is None or not board.pauses:
        return timeline
    pauses = [(began - first.started, length) for began, length in board.pauses if began > first.started]
    moved, lost = [], 0.0
    for each in timeline:
        while pauses and pauses[0][0] < each.start:
            lost += pauses.pop(0)[1]
        moved.append(TimelineEntry(each.unique_id, each.start - lost, each.seconds, each.critical))
    return moved


def timeline_sheet(board: Board, timeline: Sequence[TimelineEntry], room: int) -> Sheet:
    if board.is_running:
        return Sheet([remark("The timeline is drawn when this run ends.")])
    if not timeline:
        return Sheet([remark("Nothing has run yet.")])
    timeline, run = _without_pauses(board, timeline), board.run
    load = measure(timeline, lambda each: run.results[each].thread if each in run.results else "")
    total = max(entry.start + entry.seconds for entry in timeline) or 1e-9
    seconds = max(run.finished.seconds if run.finished else 0, total)
    threads = max(run.started.threads if run.started else 1, load.most_at_once)
    busy = sum(load.shares.values())
    names = min(max(max(width(board.label(entry.unique_id)) for entry in timeline), 16), max(room // 3, 12))
    track = max(room - names - 16, 8)

    def bar(entry: TimelineEntry) -> Entry:
        start = min(int(track * entry.start / total), track - 1)
        length = min(max(round(track * entry.seconds / total), 1), track - start)
        line: Line = [
            ("◆ " if entry.critical else "  ", "warning"),
            (pad(clip_middle(board.label(entry.unique_id), names), names), ""),
            (f"{duration(entry.seconds):>9}  ", "muted"),
            ("·" * start, "faint"),
            ("━" * length, "warning" if entry.critical else "primary"),
        ]
        return Entry(line, Link(entry.unique_id), wraps=False)

    def totals(title: str, group_of: Callable[[Node], str]) -> Iterator[Entry]:
        groups: dict[str, list[float]] = {}
        for unique_id, share in load.shares.items():
            node = board.outline.nodes.get(unique_id)
            groups.setdefault(group_of(node) if node else "other", []).append(share)
        ranked = sorted(groups.items(), key=lambda group: -sum(group[1]))
        if len(rest := ranked[_MOST_GROUPS - 1 :]) > 1:
            ranked[_MOST_GROUPS - 1 :] = [(f"{len(rest)} others", [s for _, each in rest for s in each])]
        yield _heading(title, f"of {duration(busy)} on all threads")
        for name, shares in ranked:
            figures = f"{duration(sum(shares)):>9}  {sum(shares) / (busy or 1):>4.0%}"
            line = [("  " + pad(clip_middle(name, names), names), ""), (figures, "")]
            yield Entry([*line, (f"  {counted(len(shares), 'node')}", "muted")], wraps=False)

    def folder(test_or_node: Node) -> str:
        outline = board.outline
        return outline.folder_keys(outline.nodes[outline.subject(test_or_node.unique_id)])[-1][1:]

    critical = [entry for entry in timeline if entry.critical]
    slowest = sorted(timeline, key=lambda entry: -entry.seconds)[:_SLOWEST]
    facts = (
        f"{duration(seconds)}{', without pauses' if board.pauses else ''}. Up to {load.most_at_once} of "
        f"{counted(threads, 'thread')} ran at once, {busy / (threads * seconds):.0%} busy. For "
        f"{duration(max(seconds - load.active, 0))} no node ran: loading, commits and artifacts."
    )
    shared = [remark("Nodes that shared a scan or a transaction split its time in these totals.")]
    return Sheet([
        Entry([(limit(timeline, load, seconds, board.label), "bold warning")], Link()), remark(facts),
        *totals("By kind", kind_words), *totals("By folder", folder), *shared * load.is_shared,
        _heading("Critical path", f"{duration(_covered(critical))} of {duration(seconds)}"),
        *map(bar, critical),
        _heading("Slowest", ""), *map(bar, slowest),
        _heading("In order", counted(len(timeline), "node")), *map(bar, timeline),
    ])  # fmt: skip


def _heading(title: str, note: str) -> Entry:
    return Entry([(title, "bold"), (f"  {note}", "muted")])
