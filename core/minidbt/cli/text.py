"""Lines of styled text, and tables of them. Whatever a user wrote stays text."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, Any, Literal

from minidbt.resources.words import counted

if TYPE_CHECKING:
    from minidbt.errors import Problem
    from minidbt.resources.rows import Rows

Style = Literal["plain", "bold", "dim", "red", "green", "yellow", "cyan"]
Span = str | tuple[str, Style]
Line = Sequence[Span]

_CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}
# Control characters but the tab, and those that reorder or break a line.
_UNSAFE = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_NARROWEST_COLUMN = 12


def visible(text: str) -> str:
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def render(line: Line, colour: bool = False) -> str:
    parts = []
    for span in line:
        text, style = (span, "plain") if isinstance(span, str) else span
        text = visible(text)
        parts.append(f"\x1b[{_CODES[style]}m{text}\x1b[0m" if colour and text and style != "plain" else text)
    return "".join(parts)


def width(text: str) -> int:
    """The terminal cells that `text` takes. rich knows too, but is too slow to import for each command."""
    return len(text) if text.isascii() else sum(map(_cells, text))


def _cells(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def pad(text: str, cells: int, right: bool = False) -> str:
    text = visible(text)
    space = " " * (cells - width(text))
    return space + text if right else text + space


def clip(text: str, cells: int) -> str:
    if width(text) <= cells:
        return text
    used = 0
    for index, character in enumerate(text):
        used += _cells(character)
        if used >= cells:
            return text[:index] + "…"
    return text


def duration(seconds: float) -> str:
    if seconds < 59.995:
        return f"{seconds:.2f}s"
    minutes, rest = divmod(round(seconds), 60)
    if minutes < 60:
        return f"{minutes}m {rest:02}s"
    hours, minutes = divmod(minutes, 60)
    return f"{hours}h {minutes:02}m" if hours < 48 else f"{hours // 24:,}d {hours % 24}h"


def paragraph(text: str, indent: str = "", style: Style = "plain") -> list[Line]:
    return [[indent, (line.removesuffix("\r"), style)] for line in text.split("\n")]


def problem_lines(problem: Problem, label: Span = "", indent: str = "  ") -> list[Line]:
    """`label` opens the first line; the others are indented."""
    first, _, rest = problem.message.strip().partition("\n")
    place: Line = [(problem.location, "cyan"), ": "] if problem.path else []
    lines: list[Line] = [[label, *place, first.removesuffix("\r")]]
    if rest:
        lines += paragraph(rest, indent)
    return lines + (paragraph(problem.hint, indent, "dim") if problem.hint else [])


def table(
    rows: Rows, indent: str = "", room: int | None = None, mask: Callable[[str], str] = str
) -> list[Line]:
    """With `room`, the widest columns are cut, and then the last are left out, to fit that many cells."""
    if not rows.columns:
        return []
    header = [_shown(name, mask) for name in rows.columns]
    body = [[_shown(value, mask) for value in row] for row in rows.data]
    widths = [max(map(width, column)) for column in zip(header, *body, strict=True)]
    if room is not None:
        widths = _fitted(widths, room - len(indent))
    numeric = [
        all(
            isinstance(row[i], int | float | Decimal | None) and not isinstance(row[i], bool)
            for row in rows.data
        )
        for i in range(len(widths))
    ]

    def line(cells: Sequence[str], styles: Sequence[Style]) -> Line:
        spans: list[Span] = [indent]
        for i, cells_wide in enumerate(widths):
            text, last = clip(cells[i], cells_wide), i == len(widths) - 1
            spans.append((text if last and not numeric[i] else pad(text, cells_wide, numeric[i]), styles[i]))
            spans.append("" if last else "  ")
        return spans

    lines = [line(header, ["bold"] * len(widths)), line(["─" * w for w in widths], ["dim"] * len(widths))]
    for cells, row in zip(body, rows.data, strict=True):
        lines.append(line(cells, ["dim" if value is None else "plain" for value in row]))
    if hidden := header[len(widths) :]:
        note = f"and {counted(len(hidden), 'more column')}: {', '.join(hidden)}"
        lines.append([indent, (clip(note, (room or 0) - len(indent)), "dim")])
    return lines


def _shown(value: Any, mask: Callable[[str], str]) -> str:
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    text = visible(mask(str(value))).replace("\t", "\\t")
    # Quotes tell these from a null, and show spaces that could not be seen.
    return f"'{text}'" if text in ("", "null") or text != text.strip() else text


def _fitted(widths: list[int], room: int) -> list[int]:
    def needed(columns: list[int], cap: int) -> int:
        return sum(min(column, cap) + 2 for column in columns) - 2

    if needed(widths, room) <= room and max(widths) <= room:
        return widths
    # Short values such as timestamps stay whole: a column less is better than all columns cut.
    floor = min(26, max(room, _NARROWEST_COLUMN))
    kept: list[int] = []
    used = -2
    for column in widths:
        used += min(column, floor) + 2
        if kept and used > room:
            break
        kept.append(column)
    cap = next((cap for cap in range(room, floor, -1) if needed(kept, cap) <= room), floor)
    return [min(column, cap) for column in kept]
