"""A trace: its cause, its hops, and its evidence."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from minidbt.report.text import Line, clip_middle, pad, width
from minidbt.resources.findings import Hop, Trace
from minidbt_tui.content import FileLine, GridData, Link, Paragraph, TabContent


def trace_content(trace: Trace) -> TabContent:
    origin = next((hop for hop in reversed(trace.hops) if hop.place == trace.origin), None)
    name = trace.origin or "unknown"
    cause = trace.explanation
    if cause.startswith(lead := f"In {name}, the "):  # the line above says where
        cause = "The " + cause.removeprefix(lead)
    heading = [("origin: ", "muted"), (name, "bold warning" if trace.origin else "bold"), (f"\n{cause}", "")]
    if trace.evidence is None:
        return TabContent([Paragraph(heading), *_hop_paragraphs(trace, origin)])
    column = trace.hops[-1].column if trace.hops else None
    shown = origin or next((hop for hop in reversed(trace.hops) if hop.file == trace.file), None)
    place = FileLine(trace.file, trace.line) if trace.file else None
    back = Link(
        shown.unique_id if shown else None, place, title="evidence", column=column, rows=trace.evidence
    )
    return TabContent(
        [Paragraph(heading, back), *_hop_paragraphs(trace, origin)],
        GridData(trace.evidence, "evidence", column),
    )


def _hop_paragraphs(trace: Trace, origin: Hop | None) -> Iterator[Paragraph]:
    """A line for each hop, the origin first, so that it stays in view in a short pane."""

    def place(hop: Hop) -> FileLine:
        is_at_fault = hop is origin and trace.file == hop.file and trace.line
        return FileLine(hop.file, trace.line if is_at_fault else hop.line)

    def name(hop: Hop) -> str:
        return f"{hop.place}.{hop.column}" if hop.column else hop.place

    def rows(hop: Hop) -> str:
        return f"{hop.amount} " if hop.count == 1 else hop.amount  # "1 row" lines up with "2 rows"

    def file(hop: Hop) -> str:
        file_name = hop.file.rpartition("/")[2]
        line = place(hop).line
        return f"{file_name}:{line}" if line else file_name

    def number(hop: Hop) -> str:
        return f"line {place(hop).line}" if place(hop).line else ""

    widest = {part: max(map(width, map(part, trace.hops)), default=0) for part in (name, rows, file, number)}

    def line(hop: Hop, room: int) -> Line:
        room -= widest[rows] + 6
        where = file if widest[name] + widest[file] <= room else number  # the node implies its file
        room = min(widest[name], room - widest[where])
        if hop is origin:
            mark = ("▶ ", "bold warning")
        elif hop is trace.hops[0]:
            mark = ("✗ ", "muted")
        else:
            mark = ("↓ ", "muted")
        return [
            mark,
            (pad(clip_middle(name(hop), room), room), "bold warning" if hop is origin else ""),
            (f"  {rows(hop):>{widest[rows]}}  ", ""),
            (where(hop), "muted"),
        ]

    for hop in reversed(trace.hops):
        link = Link(hop.unique_id, place(hop), hop.sql, hop.place, hop.column)
        yield Paragraph(partial(line, hop), link, wraps=False)
