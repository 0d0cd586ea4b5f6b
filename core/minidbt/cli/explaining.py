"""`why` and `plan`."""

from __future__ import annotations

import sys
import textwrap
from collections import Counter
from typing import TYPE_CHECKING

import msgspec

from minidbt.cli.reporter import kind_word, quoted_line
from minidbt.cli.text import Line, Style, pad, paragraph, table, width
from minidbt.resources.words import counted

if TYPE_CHECKING:
    from minidbt.cli.job import Job
    from minidbt.resources.findings import Trace

_EVIDENCE_ROWS = 10
_ACTION_STYLES: dict[str, Style] = {"execute": "yellow", "maybe": "cyan", "reuse": "dim"}


def why(job: Job) -> int:
    session, console = job.session, job.console
    console.results_only = True
    session.load(job.request())
    trace = job.signals.wait_for(lambda: session.why(job.flag("argument")), session.cancel_queries)
    if job.flag("output") == "json" or console.json:
        console.document("Trace", trace)
    else:
        console.say(_trace_lines(job, trace), "result")
    return 0


def _place(file: str | None, line: int | None) -> str:
    return f"{file}:{line}" if file and line else file or ""


def _trace_lines(job: Job, trace: Trace) -> list[Line]:
    console = job.console
    lines: list[Line] = [[(job.session.manifest.nodes[trace.test_id].label, "bold")], []]
    cells = [(hop.place, hop.column, counted(hop.count, "row")) for hop in trace.hops]
    widths = [max(map(width, column)) for column in zip(*cells, strict=True)]
    room = console.room or sys.maxsize
    whole = [_place(hop.file, hop.line) for hop in trace.hops]
    forms = [whole, [file.rpartition("/")[2] for file in whole]]
    fitting = (form for form in forms if sum(widths) + 10 + max(map(width, form), default=0) <= room)
    files = next(fitting, [f"line {hop.line}" if hop.line else "" for hop in trace.hops])
    for index, (hop, (place, column, rows)) in enumerate(zip(trace.hops, cells, strict=True)):
        style: Style = "red" if hop.place == trace.origin else "plain"
        lines.append([
            ("  ← " if index else "    ", "dim"), (pad(place, widths[0]), style),
            f"  {pad(column, widths[1])}  {pad(rows, widths[2], right=True)}  ",
            (files[index], "dim"),
        ])  # fmt: skip
    lines += [[]] if trace.hops else []
    sentence = console.mask(trace.explanation)
    lines += paragraph(textwrap.fill(sentence, min(room, 100)) if console.terminal else sentence)
    if trace.file:
        lines.append(["  ", (_place(trace.file, trace.line), "cyan")])
        lines += quoted_line(job, trace.file, trace.line, "  ")
    if trace.evidence and trace.evidence.data:
        first = msgspec.structs.replace(trace.evidence, data=trace.evidence.data[:_EVIDENCE_ROWS])
        lines += [[], *table(first, "    ", console.room, console.mask)]
        if trace.evidence.truncated or len(trace.evidence.data) > _EVIDENCE_ROWS:
            lines.append([("    … and more", "dim")])
    return [*lines, [], [(f"origin: {trace.origin or 'unknown'}", "bold")]]


def plan(job: Job) -> int:
    session, console = job.session, job.console
    console.results_only = True
    request = job.request("build")
    steps = job.signals.wait_for(lambda: session.plan(request), session.cancel_queries)
    if job.flag("output") == "json" or console.json:
        console.document("Plan", {"steps": steps})
        return 0
    nodes = session.manifest.nodes
    listed = [(s, nodes[s.unique_id]) for s in steps if s.action != "reuse" or console.shows("debug")]
    kinds = max((width(kind_word(node)) for _, node in listed), default=0)
    names = min(40, max((width(node.label) for _, node in listed), default=0))
    lines: list[Line] = [
        [
            (step.action.ljust(9), _ACTION_STYLES[step.action]), (pad(kind_word(node), kinds), "dim"),
            f"  {pad(node.label, names)}  ", (console.mask(step.reason), "dim"),
        ]
        for step, node in listed
    ]  # fmt: skip
    actions = Counter(step.action for step in steps)
    summary = f"A build would execute {counted(actions['execute'], 'node')} and reuse {actions['reuse']:,}"
    if actions["maybe"]:
        summary += f"; {actions['maybe']:,} more only if a parent's rows change"
    console.say([*lines, *([[]] if lines else []), [(f"{summary}.", "bold")]], "result")
    return 0
