"""What limited a run, its totals by kind and folder, and a bar for each node."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from minidbt.report.kinds import kind_words
from minidbt.report.run_time import Load, covered, grouped_shares, limit, measure
from minidbt.report.text import Line, clip_middle, pad, width
from minidbt.report.units import duration
from minidbt.resources.findings import TimelineEntry
from minidbt.resources.nodes import Node
from minidbt.resources.words import counted
from minidbt_tui.content import Link, Paragraph, TabContent, remark
from minidbt_tui.state.app_state import AppState

_SLOWEST = 5
_MOST_GROUPS = 6
_TIME_WIDTH = 12


def timeline_content(state: AppState, timeline: Sequence[TimelineEntry]) -> TabContent:
    if state.is_running:
        return TabContent([remark("The timeline is drawn when this run ends.")])
    if not timeline:
        words = "Nothing has run since the app started. `:timeline` reads an earlier run."
        return TabContent([remark(words)])
    timeline = _without_pauses(state, timeline)
    run = state.run
    load = measure(timeline)
    chart = _Chart(state, timeline, load)
    seconds = max(run.finished.seconds if run.finished else 0, chart.span)
    threads = max(run.started.threads if run.started else 1, load.most_at_once)
    length = duration(seconds)
    if state.pauses:
        length += ", without pauses"
    facts = (
        f"{length}. Up to {load.most_at_once} of "
        f"{counted(threads, 'thread')} ran at once, {chart.busy / (threads * seconds):.0%} busy. For "
        f"{duration(max(seconds - load.active, 0))} no node ran: loading, commits and artifacts."
    )
    critical = [entry for entry in timeline if entry.critical]
    slowest = sorted(timeline, key=lambda entry: -entry.seconds)[:_SLOWEST]
    paragraphs = [Paragraph([(limit(timeline, load, seconds, state.label), "bold")]), remark(facts)]
    paragraphs += chart.bars("Slowest", "◆ is on the critical path", slowest)
    paragraphs += chart.totals("By kind", kind_words)
    paragraphs += chart.totals("By folder", partial(_folder, state))
    if load.is_shared:
        paragraphs.append(remark("Nodes that shared a scan or a transaction split its time in these totals."))
    paragraphs += chart.bars(
        "Critical path", f"{duration(covered(critical))} of {duration(seconds)}", critical
    )
    paragraphs += chart.bars("In order", counted(len(timeline), "node"), timeline)
    return TabContent(paragraphs)


def _without_pauses(state: AppState, timeline: Sequence[TimelineEntry]) -> Sequence[TimelineEntry]:
    """Move each entry earlier by the time that the run had spent paused before it started."""
    first = state.run.results.get(timeline[0].unique_id)
    if first is None or not state.pauses:
        return timeline
    pauses = [(began - first.started, length) for began, length in state.pauses if began > first.started]
    moved = []
    lost = 0.0
    for each in timeline:
        while pauses and pauses[0][0] < each.start:
            lost += pauses.pop(0)[1]
        moved.append(replace(each, start=each.start - lost))
    return moved


def _folder(state: AppState, node: Node) -> str:
    index = state.index
    return index.folder_keys(index.nodes[index.subject(node.unique_id)])[-1][1:]


class _Chart:
    """Its sections share one column of names, and one scale of time."""

    def __init__(self, state: AppState, timeline: Sequence[TimelineEntry], load: Load) -> None:
        self._state = state
        self._load = load
        self._widest_name = max(16, *(width(state.label(entry.unique_id)) for entry in timeline))
        self.span = max(entry.start + entry.seconds for entry in timeline) or 1e-9
        self.busy = sum(load.shares.values())

    def bars(self, title: str, note: str, entries: Sequence[TimelineEntry]) -> Iterator[Paragraph]:
        yield from _heading(title, note)
        for entry in entries:
            yield Paragraph(partial(self._bar, entry), Link(entry.unique_id), wraps=False)

    def totals(self, title: str, group_of: Callable[[Node], str]) -> Iterator[Paragraph]:
        def group_of_id(unique_id: str) -> str:
            node = self._state.index.nodes.get(unique_id)
            return group_of(node) if node else "other"

        ranked = grouped_shares(self._load, group_of_id)
        if len(ranked) > _MOST_GROUPS:
            rest = ranked[_MOST_GROUPS - 1 :]
            other_shares = [share for _, shares in rest for share in shares]
            ranked[_MOST_GROUPS - 1 :] = [(f"{len(rest)} others", other_shares)]
        yield from _heading(title, f"of {duration(self.busy)} on all threads")
        for name, shares in ranked:
            yield Paragraph(partial(self._total, name, sum(shares), len(shares)), wraps=False)

    def _figure(self, name: str, seconds: float, room: int) -> str:
        names = min(self._widest_name, max(room * 2 // 5, 12), 48)
        return f"{pad(clip_middle(name, names), names)}{duration(seconds):>{_TIME_WIDTH}}  "

    def _bar(self, entry: TimelineEntry, room: int) -> Line:
        figure = self._figure(self._state.label(entry.unique_id), entry.seconds, room)
        track = max(room - width(figure) - 2, 1)
        start = min(int(track * entry.start / self.span), track - 1)
        length = min(max(round(track * entry.seconds / self.span), 1), track - start)
        return [
            ("◆ " if entry.critical else "  ", "warning"),
            (figure, ""),
            ("·" * start, "frame"),
            ("━" * length, "warning" if entry.critical else "primary"),
        ]

    def _total(self, name: str, seconds: float, count: int, room: int) -> Line:
        figures = f"  {self._figure(name, seconds, room)}{seconds / (self.busy or 1):>4.0%}"
        return [(figures, ""), (f"  {counted(count, 'node')}", "muted")]


def _heading(title: str, note: str) -> list[Paragraph]:
    return [Paragraph([]), Paragraph([(title, "bold"), (f"  {note}", "muted")])]
