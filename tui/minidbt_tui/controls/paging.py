"""The grid's keys: pages, sorting, searching, whole cells, profiles, copying and export."""

from __future__ import annotations

import os
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import msgspec

from minidbt.errors import Problem
from minidbt.resources.findings import ColumnProfile
from minidbt.resources.rows import Rows
from minidbt.resources.words import counted
from minidbt_tui.cells import (
    arranged,
    as_tab_separated,
    cell_span,
    cell_text,
    copied_cell,
    profile_lines,
)
from minidbt_tui.content import GridData
from minidbt_tui.controls.control import Control, NotNow
from minidbt_tui.text import Line, byte_size, clip, plain, width

if TYPE_CHECKING:
    from minidbt.session import Session

PAGE = 200
_LONGEST_CELL = 200_000


class Paging(Control):
    @property
    def _table(self) -> GridData:
        if (table := self.bench.results.table) is None or not table.rows.columns:
            raise NotNow(f"There are no rows here. {self.key('preview')} previews the node.")
        return table

    @property
    def _sql(self) -> str:
        if (sql := self._table.rows.sql) is None:
            raise NotNow(f"No query can fetch these rows again. {self.key('copy_rows')} copies them.")
        return sql

    def show(self, table: GridData | None, keep_row: bool = False) -> None:
        if table and table is not self.bench.grid.table:
            self.bench.grid.show(table, keep_row)
        self.bench.panes.show_grid(table is not None)
        self.draw_note()
        if table and table.rows.sql and table.total is None and table.scanned_bytes is None:
            self._measure(table, table.rows.sql)

    def _measure(self, table: GridData, sql: str) -> None:
        """How many rows there are in all or, where counting costs money, what a page costs."""

        def record(**figure: Any) -> None:
            now = self.bench.results.table
            if now and now.rows.sql == sql and None not in figure.values():
                self.bench.results.put_table(replace(now, **figure), keep_row=True)

        ask = partial(self.bridge.ask, "total", failed=_ignore)
        if self.state.metered and not table.is_kept:
            ask(lambda session: session.estimate_bytes(sql), lambda size: record(scanned_bytes=size))
        elif table.rows.truncated and not self.state.metered:
            ask(lambda session: session.count(sql), lambda count: record(total=count), delay=0.2)

    def draw_note(self) -> None:
        table, grid = self.bench.results.table, self.bench.grid
        if table is None:
            self.bench.results_pane.set_note([])
            return
        rows = table.rows
        size = counted(len(rows.data), "row")
        if rows.truncated:
            size = counted(table.total, "row") if table.total else f"{len(rows.data):,}+ rows"
        parts = [
            clip(table.title, 32),
            f"{grid.cursor:,} of {size}" if grid.is_active and rows.data else size,
        ]
        if grid.width > self.bench.results_pane.placed.width - 2:
            parts.append(
                f"column {grid.column + 1} of {len(rows.columns)}"
                if grid.is_active
                else counted(len(rows.columns), "column")
            )
        parts.append(f"with '{clip(table.search, 16)}'" if table.search else "")
        parts.append(f"scans {byte_size(table.scanned_bytes)}" if table.scanned_bytes is not None else "")
        pane, parts = self.bench.results_pane, [each for each in (*parts, table.note) if each]
        if table.title and width(" · ".join(parts)) > pane.label_room:
            del parts[0]  # the other panes name the node
        pane.set_note([(" · ".join(parts), "muted")])

    def cursor_moved(self) -> None:
        self.draw_note()
        grid = self.bench.grid
        table = grid.table
        near_end = (
            max(grid.cursor, grid.scroll_offset.y + grid.size.height) > len(table.rows.data) - PAGE // 4
        )
        if near_end and table.rows.truncated and table.rows.sql and not self.state.metered:
            self.do_next_page()

    def open(self, table: GridData, offset: int = 0) -> None:
        """Fetch a page of `table`, as it is sorted and searched. A later page is added to what is there."""
        whole, results = table.whole or table.rows, self.bench.results
        if (sql := whole.sql) is None:
            rows = arranged(whole, table.sort, table.descending, table.search)
            results.put_table(replace(table, rows=rows, whole=whole))
            return

        def work(session: Session) -> Rows:
            return session.page(
                sql, offset, PAGE, sort=table.sort, descending=table.descending, search=table.search or None
            )

        def done(page: Rows) -> None:
            rows = msgspec.structs.replace(page, data=[*table.rows.data[:offset], *page.data])
            results.put_table(replace(table, rows=rows, whole=whole), keep_row=offset > 0)

        def failed(problem: Problem) -> None:
            if not table.rows.columns:  # the rows on screen are another step's
                results.put_table(None)
            self.bench.complain(problem)

        self.bridge.ask("rows", work, done, failed)

    def do_next_page(self) -> None:
        table = self._table
        if not table.rows.truncated:
            raise NotNow("These are all the rows.")
        if self._sql and not self.bridge.is_busy("rows"):
            self.open(table, len(table.rows.data))

    def do_sort(self) -> None:
        """Ascending, then descending, then as the rows came."""
        table, column = self._table, self.bench.grid.column_name
        again = table.sort == column
        sort = None if again and table.descending else column
        self._rearrange(replace(table, sort=sort, descending=again and not table.descending))

    def _rearrange(self, table: GridData) -> None:
        self.bench.results.put_table(table, keep_row=True)  # so that the next key builds on this one
        self.open(replace(table, total=None))

    async def search(self) -> None:
        from minidbt_tui.widgets.prompt import Question

        await self.bench.prompting.ask(
            Question("search rows", "text in any column", self.search_for, self._table.search)
        )

    def search_for(self, text: str) -> None:
        self._rearrange(replace(self._table, search=text))

    def show_cell(self) -> None:
        grid = self.bench.grid
        if grid.cell is not None:
            (value,), rows = grid.cell, grid.table.rows
            text = cell_text(value)
            facts = [
                *rows.types[grid.column : grid.column + 1],
                counted(len(text), "character") if text else "",
            ]
            title = " · ".join(filter(None, [grid.column_name, *facts]))
            shown = (text[:_LONGEST_CELL], "") if text else cell_span(value)
            self._read(title, [[shown]], copied_cell(value))

    def do_profile(self) -> None:
        sql, column = self._sql, self.bench.grid.column_name or ""

        def done(profile: ColumnProfile) -> None:
            self.bench.say("")
            lines = profile_lines(profile)
            copied = "\n".join(copied_cell(plain(line).rstrip()) for line in lines)
            self._read(f"Profile of {column}", lines, copied)

        self.bench.say(f"Profiling {column}…")
        self.bridge.ask("column", lambda session: session.profile(sql, column), done)

    def _read(self, title: str, lines: list[Line], text: str) -> None:
        from minidbt_tui.screens.dialogs import TextDialog

        self.bench.show(TextDialog(self.state, title, lambda room: lines, text))

    def do_copy_rows(self) -> None:
        rows = self._table.rows
        self.bench.copy(as_tab_separated(rows), counted(len(rows.data), "row"))

    async def do_export(self) -> None:
        from minidbt_tui.widgets.prompt import Question

        export = partial(self._export, self._sql)
        name = f"{self._table.title or 'rows'}.csv".replace(" ", "_").replace("/", "_")
        await self.bench.prompting.ask(
            Question("export all rows to", "a .csv, .json or .parquet file", export, name)
        )

    def _export(self, sql: str, name: str) -> None:
        if not name.strip():
            return
        path = (self.state.root / os.path.expanduser(name.strip())).resolve()
        if path.exists():
            raise NotNow(f"{path} exists, and was left as it is. Give another name.")
        if self.bridge.is_busy("export"):
            raise NotNow("An export is under way.")
        self.bench.say(f"Exporting to {path}…")
        self.bridge.ask(
            "export",
            lambda session: session.export(sql, path),
            lambda count: self.bench.say(f"Wrote {counted(count, 'row')} to {path}", "success"),
        )


def _ignore(problem: Problem) -> None:
    """The rows are on screen; only a figure beside them is missing."""
