"""Rows as lines of aligned text."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from minidbt.report.text import Line, align, cut, escaped, width
from minidbt.resources.words import counted

if TYPE_CHECKING:
    from minidbt.resources.rows import Rows

_GAP = "  "
_NARROWEST_COLUMN = 12
_NEVER_CUT = 26  # a timestamp fits


def is_number(value: Any) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def column(text: str, room: int, right: bool = False) -> str:
    """Text for a column of printed lines: escaped, then aligned. It is never cut."""
    return align(escaped(text), room, right)


def table(
    rows: Rows, indent: str = "", room: int | None = None, mask: Callable[[str], str] = str
) -> list[Line]:
    """A heading, a rule and a line for each row.

    With `room`, the widest columns are cut, and then the last are left out, to fit that many cells.
    """
    if not rows.columns:
        return []
    header = [_cell(name, mask) for name in rows.columns]
    body = [[_cell(value, mask) for value in row] for row in rows.data]
    widths = [max(map(width, cells)) for cells in zip(header, *body, strict=True)]
    if room is not None:
        widths = _fitted(widths, room - len(indent))
    numeric = [all(row[i] is None or is_number(row[i]) for row in rows.data) for i in range(len(widths))]

    margins = [indent, *[_GAP] * (len(widths) - 1)]  # what comes before each column

    def line(cells: Sequence[str], roles: Sequence[str]) -> Line:
        spans: Line = []
        for index, cell_room in enumerate(widths):
            text = _clipped(cells[index], cell_room)
            if numeric[index] or index < len(widths) - 1:
                text = align(text, cell_room, right=numeric[index])
            spans += [(margins[index], ""), (text, roles[index])]
        return spans

    rule: Line = []
    for margin, cell_room in zip(margins, widths, strict=True):
        rule += [(margin, ""), ("─" * cell_room, "muted")]
    lines = [line(header, ["bold"] * len(widths)), rule]
    for cells, row in zip(body, rows.data, strict=True):
        lines.append(line(cells, ["muted" if value is None else "" for value in row]))
    if hidden := header[len(widths) :]:
        note = f"and {counted(len(hidden), 'more column')}: {', '.join(hidden)}"
        lines.append([(indent, ""), (_clipped(note, (room or 0) - len(indent)), "muted")])
    return lines


def first_rows(rows: Rows, most: int, room: int | None, mask: Callable[[str], str]) -> list[Line]:
    """An indented table of some rows, which says if there are more."""
    lines = table(replace(rows, data=rows.data[:most]), "    ", room, mask)
    if rows.truncated or len(rows.data) > most:
        lines.append([("    … and more", "muted")])
    return lines


def _cell(value: Any, mask: Callable[[str], str]) -> str:
    if value is None:
        return "null"
    if isinstance(value, bool):
        return str(value).lower()
    text = escaped(mask(str(value))).replace("\t", "\\t")
    # Quotes tell empty text and the word "null" from a null, and show spaces at either end.
    if text in ("", "null") or text != text.strip():
        return f"'{text}'"
    return text


def _clipped(text: str, room: int) -> str:
    """Unlike `text.clip`, this keeps spaces before the "…", since they are part of a value."""
    if width(text) <= room:
        return text
    return cut(text, max(room - 1, 0)) + "…"


def _fitted(widths: list[int], room: int) -> list[int]:
    """The widths of the columns that are shown."""

    def needed(columns: list[int], cap: int) -> int:
        return sum(min(each, cap) + len(_GAP) for each in columns) - len(_GAP)

    if needed(widths, room) <= room and max(widths) <= room:
        return widths
    # Short values stay whole: a column less is better than all columns cut.
    floor = min(_NEVER_CUT, max(room, _NARROWEST_COLUMN))
    kept = widths[:1]
    for each in widths[1:]:
        if needed([*kept, each], floor) > room:
            break
        kept.append(each)
    cap = next((cap for cap in range(room, floor, -1) if needed(kept, cap) <= room), floor)
    return [min(each, cap) for each in kept]
