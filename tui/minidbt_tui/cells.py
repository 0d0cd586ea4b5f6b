"""How values are written in the grid."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any

from minidbt.report.text import Span
from minidbt.resources.rows import Rows
from minidbt.resources.spreadsheets import escape_formula

_SHOWN_CHARACTERS = 200
_NEEDS_QUOTES = re.compile(r'["\t\r\n]')
_TYPE_MARKS: Mapping[str, Any] = {
    ":bool": bool, ":num": int | float | Decimal, ":str": str, ":time": date | time | timedelta,
    ":list": list | tuple, ":map": dict,
}  # fmt: skip
_SIDES = {
    "added": "success", "removed": "error", "before": "muted", "after": "warning",
    "expected": "success", "missing": "success", "actual": "error", "unexpected": "error",
}  # fmt: skip


def cell_text(value: Any) -> str:
    """A value in full, as it is copied and searched. Null is empty, and lists and maps are JSON."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, bytes | bytearray | memoryview):
        return "0x" + value.hex()
    if isinstance(value, list | tuple | dict):
        try:
            return json.dumps(value, ensure_ascii=False, default=str)
        except TypeError:  # a map whose keys JSON cannot hold
            return str(value)
    return format(value, "f") if isinstance(value, Decimal) else str(value)


def cell_span(value: Any) -> Span:
    """Null, empty text and spaces at the ends of text can each be told from the others, without colour."""
    if value is None:
        return "∅ null", "italic faint"
    text = cell_text(value)[:_SHOWN_CHARACTERS]
    if not text:
        return "''", "faint"
    if text != text.strip() and len(text) < _SHOWN_CHARACTERS:
        return f"'{text}'", ""
    return text, ""


def type_mark(rows: Rows, index: int) -> str:
    """The suffix of a column's heading, such as ":num", judged by its first value that is not null."""
    value = next((row[index] for row in rows.data[:50] if row[index] is not None), None)
    return next((mark for mark, kind in _TYPE_MARKS.items() if isinstance(value, kind)), "")


def row_roles(side: Any) -> str:
    """The colour of a row in a comparison, from its first cell: "added", "expected" and so on."""
    return _SIDES.get(str(side), "")


def as_tab_separated(rows: Rows) -> str:
    """For pasting into a spreadsheet, so text that would be a formula there is kept as text."""
    lines = []
    for row in (rows.columns, *rows.data):
        cells = [escape_formula(cell_text(value)) for value in row]
        line = "\t".join(_quoted(cell) if _NEEDS_QUOTES.search(cell) else cell for cell in cells)
        lines.append(line or '""')  # a blank line would be no row
    return "\n".join(lines) + "\n"


def copied_cell(value: Any) -> str:
    """One value, which is as often pasted into an editor, so it is quoted only to stop a formula."""
    text = escape_formula(cell_text(value))
    # Without quotes, a spreadsheet starts a cell at each tab and line end, and drops the quotes around one.
    pasted_cells = [cell.lstrip('"') for cell in re.split(r"[\t\r\n]", text)]
    if any(escape_formula(cell) != cell for cell in pasted_cells):
        return _quoted(text)
    return text


def _quoted(text: str) -> str:
    return '"{}"'.format(text.replace('"', '""'))
