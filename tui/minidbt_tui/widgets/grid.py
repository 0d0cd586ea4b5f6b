"""The lower part of pane 4: rows, under a header that stays in place."""

from __future__ import annotations

from itertools import accumulate
from typing import Any

from minidbt.report.tables import is_number
from minidbt.report.text import Line, pad, width
from minidbt.resources.rows import Rows
from minidbt_tui.bus import Bus
from minidbt_tui.cells import cell_span, copied_cell, row_roles, type_mark
from minidbt_tui.content import GridData
from minidbt_tui.messages import GridMoved, ShowCell, SortRows
from minidbt_tui.state.app_state import AppState
from minidbt_tui.widgets.line_view import LineView

_WIDEST_COLUMN = 36
_ROWS_MEASURED = 400


class Grid(LineView):
    pinned = 1

    def __init__(self, state: AppState, bus: Bus) -> None:
        super().__init__(state, id="grid")
        self._send = bus.send
        self.table = GridData(Rows())
        self.column = 0
        self._widths: list[int] = []
        self._starts: list[int] = [0]
        self._numeric: list[bool] = []

    @property
    def width(self) -> int:
        return self._starts[-1]

    def _set_column(self, index: int) -> None:
        columns = self.table.rows.columns
        self.column = index
        self.state.grid_column = columns[index] if columns else None

    @property
    def cell(self) -> tuple[Any] | None:
        """The value under the cursor, in a tuple because it may be null."""
        rows = self.table.rows
        if not (rows.data and rows.columns):
            return None
        return (rows.data[self.cursor - 1][self.column],)

    def show(self, table: GridData, keep_row: bool = False) -> None:
        rows = table.rows
        same_columns = table.rows.columns == self.table.rows.columns
        self.table = table
        sample = [*rows.data[: _ROWS_MEASURED // 2], *rows.data[-_ROWS_MEASURED // 2 :]]
        self._numeric = []
        self._widths = []
        for index in range(len(rows.columns)):
            values = [row[index] for row in sample]
            self._numeric.append(is_number(next((value for value in values if value is not None), None)))
            widest = max((width(cell_span(value)[0]) for value in values), default=0)
            heading = width(rows.columns[index]) + max(len(type_mark(rows, index)), 2)
            self._widths.append(min(max(widest, heading), _WIDEST_COLUMN))
        self._starts = [0, *accumulate(each + 2 for each in self._widths)]
        self.set_extent(max(len(rows.data), 1) + 1, self._starts[-1])
        if not same_columns:
            focus = (table.focus or "").lower()
            self._set_column(next((at for at, name in enumerate(rows.columns) if name.lower() == focus), 0))
            self.scroll_at(x=0)
        if not keep_row:
            self.cursor = 1
            self.scroll_at(y=0)
        self._reveal_column()
        self.refresh()

    def line(self, row: int) -> Line:
        rows = self.table.rows
        if row and not rows.data:
            return [(" No rows match." if self.table.search else " No rows.", "muted")]
        left = self.scroll_offset.x
        right = self.scroll_offset.x + self.size.width
        line: Line = []
        for index, start in enumerate(self._starts[:-1]):
            if start < right and self._starts[index + 1] > left:
                if not line:
                    line.append((" " * start, ""))
                line += self._cell(row, index) if row else self._heading(index)
        return line

    def _heading(self, index: int) -> Line:
        table = self.table
        room = self._widths[index]
        name = table.rows.columns[index]
        mark = (type_mark(table.rows, index), "faint")
        if name == table.sort:
            mark = (" ↓" if table.descending else " ↑", "bold primary")
        name = pad(name, min(width(name), room - len(mark[0])))
        gap = (" " * (room - len(mark[0]) - width(name)), "")
        heading = [(name, "bold warning" if self._is_focus(index) else "bold"), mark]
        aligned = [gap, *heading] if self._numeric[index] else [*heading, gap]
        return [(" ", ""), *aligned, (" ", "")]

    def _is_focus(self, index: int) -> bool:
        return self.table.rows.columns[index].lower() == (self.table.focus or "").lower()

    def _cell(self, row: int, index: int) -> Line:
        table = self.table
        values = table.rows.data[row - 1]
        text, roles = cell_span(values[index])
        if table.compares:
            roles = roles or row_roles(values[0])
        elif self._is_focus(index):
            roles += " warning"
        if table.search and table.search.lower() in text.lower():
            roles += " marked"
        if (row, index) == (self.cursor, self.column) and self.is_active:
            roles += " cursor"
        return [(f" {pad(text, self._widths[index], self._numeric[index])} ", roles)]

    def shade(self, row: int) -> str:
        return "" if row else "resting"

    def _reveal_column(self) -> None:
        if self._widths and self.room.width:
            start, end = self._starts[self.column : self.column + 2]
            self.scroll_at(x=min(max(self.scroll_offset.x, end - self.room.width), start))

    def resized(self) -> None:
        self.reveal()
        self._reveal_column()

    def move(self, dx: int, dy: int) -> bool:
        if not dx:
            return self.go_to(self.cursor + dy)
        before = self.column
        self._set_column(max(0, min(before + dx, len(self._widths) - 1)))
        self._reveal_column()
        self.redraw()
        self.moved()
        return self.column != before

    def moved(self) -> None:
        self._send(GridMoved(max(self.cursor, self.scroll_offset.y + self.size.height)))

    def on_mouse_scroll_down(self) -> None:
        self.moved()

    def open(self) -> None:
        rows = self.table.rows
        if self.cell is not None:
            type_name = rows.types[self.column] if self.column < len(rows.types) else ""
            self._send(ShowCell(self.cell[0], rows.columns[self.column], type_name))

    def click(self, x: int, row: int, double: bool) -> None:
        clicked_column = sum(start <= x for start in self._starts) - 1
        self.move(clicked_column - self.column, 0)
        if row:
            super().click(x, row, double)
        else:
            self._send(SortRows())

    def copied(self) -> str | None:
        return None if self.cell is None else copied_cell(self.cell[0])
