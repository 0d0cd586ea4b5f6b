"""A model's CTEs, each with its number of rows."""

from __future__ import annotations

from collections.abc import Sequence

from minidbt.report.text import Line, pad, width
from minidbt.resources.findings import CteStep
from minidbt.resources.nodes import Node
from minidbt.resources.words import counted
from minidbt_tui.content import FileLine, Link, Paragraph, TabContent


def _note(step: CteStep) -> Line:
    if step.row_count is None:
        return [("✗ fails", "bold error")]
    if step.effect and step.input_count is not None:
        mark = "▲" if step.effect == "multiplied" else "▼"
        return [(f"{step.input_count:,} → {counted(step.row_count, 'row')} {mark}", "bold warning")]
    rows = counted(step.row_count, "row")
    if step.input_count not in (None, step.row_count):
        rows = f"{step.input_count:,} → {rows}"
    return [(rows, "muted")]


def cte_content(node: Node, steps: Sequence[CteStep]) -> TabContent:
    room = min(max((width(step.name) for step in steps), default=0), 40)
    notes = {step.source_line: _note(step) for step in steps}
    paragraphs = []
    for number, step in enumerate(steps, 1):
        line: Line = [(f"{number:>2} ", "faint"), (pad(step.name, room) + "  ", ""), *_note(step)]
        if step.error:
            line.append((f"  {step.error}", "error"))
        elif step.effect:
            line.append((f"  a join {step.effect} rows", "warning"))
        place = FileLine(node.file, step.source_line, bool(step.error))
        link = Link(place=place, sql=step.sql, title=step.name, notes=notes, eager=True)
        paragraphs.append(Paragraph(line, link, wraps=False))
    return TabContent(paragraphs)
