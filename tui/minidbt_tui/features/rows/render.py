"""A column's profile, and the sorting and searching of rows in memory."""

from __future__ import annotations

from minidbt.report.tables import is_number
from minidbt.report.text import Line, Span, pad, width
from minidbt.resources.findings import ColumnProfile
from minidbt.resources.rows import Rows
from minidbt_tui.cells import cell_span, cell_text


def arranged(rows: Rows, sort: str | None, descending: bool, search: str) -> Rows:
    """Sort and search rows that no query can fetch again. Nulls come last."""
    data = [row for row in rows.data if any(search.lower() in cell_text(value).lower() for value in row)]
    if sort is not None:
        index = rows.columns.index(sort)
        present = [row for row in data if row[index] is not None]
        numeric = all(is_number(row[index]) for row in present)
        sort_key = float if numeric else cell_text
        present.sort(key=lambda row: sort_key(row[index]), reverse=descending)
        data = present + [row for row in data if row[index] is None]
    return Rows(rows.columns, rows.types, data, rows.truncated)


def profile_lines(profile: ColumnProfile) -> list[Line]:
    def share(count: int) -> Span:
        percent = f"  {count / profile.rows:.1%}" if profile.rows else ""
        return percent, "muted"

    lines: list[Line] = [
        [("rows      ", "muted"), (f"{profile.rows:,}", "")],
        [("nulls     ", "muted"), (f"{profile.nulls:,}", ""), share(profile.nulls)],
        [("distinct  ", "muted"), (f"{profile.distinct:,}", ""), share(profile.distinct)],
        [("minimum   ", "muted"), cell_span(profile.minimum)],
        [("maximum   ", "muted"), cell_span(profile.maximum)],
    ]
    if profile.top:
        lines += [[], [("Most frequent", "bold")]]
        most = max(count for _, count in profile.top)
        room = min(max(width(cell_span(value)[0]) for value, _ in profile.top), 28)
        for value, count in profile.top:
            text, roles = cell_span(value)
            bar = pad("━" * max(round(20 * count / most), 1), 20)
            lines.append([(pad(text, room), roles), (f"  {bar}", "primary"), (f"  {count:,}", "")])
    return lines
