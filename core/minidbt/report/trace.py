"""The trace of a failed test, as printed lines."""

from __future__ import annotations

import sys
import textwrap
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from minidbt.report.tables import column, first_rows
from minidbt.report.text import Line, paragraph, width

if TYPE_CHECKING:
    from minidbt.resources.findings import Hop, Trace

_EVIDENCE_ROWS = 10
_WIDEST_SENTENCE = 100
_GAPS = 10  # the cells of a hop's line that are in no column


def trace_lines(
    trace: Trace, test_name: str, quoted: Sequence[Line], room: int | None, mask: Callable[[str], str]
) -> list[Line]:
    """The hops, the explanation, the evidence and the origin.

    `quoted` is the line of code at fault. With `room`, the lines are made to fit that width.
    """
    lines: list[Line] = [[(test_name, "bold")], []]
    if trace.hops:
        lines += [*_hop_lines(trace, room or sys.maxsize), []]
    sentence = mask(trace.explanation)
    if room is not None:
        sentence = textwrap.fill(sentence, min(room, _WIDEST_SENTENCE))
    lines += paragraph(sentence)
    if trace.file:
        lines += [[("  ", ""), (_place(trace.file, trace.line), "primary")], *quoted]
    if trace.evidence and trace.evidence.data:
        lines += [[], *first_rows(trace.evidence, _EVIDENCE_ROWS, room, mask)]
    return [*lines, [], [(f"origin: {trace.origin or 'unknown'}", "bold")]]


def _hop_lines(trace: Trace, room: int) -> list[Line]:
    place_width = max(width(hop.place) for hop in trace.hops)
    column_width = max(width(hop.column) for hop in trace.hops)
    amount_width = max(width(hop.amount) for hop in trace.hops)
    files = _files(trace.hops, room - place_width - column_width - amount_width - _GAPS)
    lines: list[Line] = []
    for hop, file in zip(trace.hops, files, strict=True):
        line = [
            ("  ← " if lines else "    ", "muted"),
            (column(hop.place, place_width), "error" if hop.place == trace.origin else ""),
            (f"  {column(hop.column, column_width)}  {column(hop.amount, amount_width, right=True)}  ", ""),
            (file, "muted"),
        ]
        lines.append(line)
    return lines


def _files(hops: Sequence[Hop], room: int) -> list[str]:
    """Where each hop is written, in the longest form that fits: paths, names of files, or only lines."""
    paths = [_place(hop.file, hop.line) for hop in hops]
    names = [path.rpartition("/")[2] for path in paths]
    for form in (paths, names):
        if max(map(width, form)) <= room:
            return form
    return [f"line {hop.line}" if hop.line else "" for hop in hops]


def _place(file: str, line: int | None) -> str:
    return f"{file}:{line}" if file and line else file
