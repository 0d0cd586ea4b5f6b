"""The grid's keys: pages, sorting, searching, whole cells, profiles, copying and export."""

from __future__ import annotations

import os
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from minidbt.errors import Problem
from minidbt.report.text import plain
from minidbt.resources.rows import Rows
from minidbt.resources.words import counted
from minidbt_tui.bridge import COLUMN, EXPORT, PAGE, TOTAL
from minidbt_tui.cells import as_tab_separated, cell_span, cell_text, copied_cell
from minidbt_tui.content import PAGE_ROWS, GridData
from minidbt_tui.feature import Feature, Services
from minidbt_tui.keys import Action, Group
from minidbt_tui.messages import (
    Ask,
    Copy,
    GridMoved,
    ReportProblem,
    SearchRows,
    ShowCell,
    ShowGrid,
    ShowLinkRows,
    ShowText,
    SortRows,
)
from minidbt_tui.state.app_state import NotNow

if TYPE_CHECKING:
    from minidbt.resources.findings import ColumnProfile
    from minidbt.session import Session

_LONGEST_CELL = 200_000
_COUNT_DELAY_SECONDS = 0.2


class RowsFeature(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.on(ShowGrid, self._measure)
        self.on(ShowLinkRows, self._show_link_rows)
        self.on(GridMoved, self._fetch_ahead)
        self.on(SortRows, lambda _: self.sort())
        self.on(SearchRows, self._search)
        self.on(ShowCell, self._show_cell)

    def _require_table(self) -> GridData:
        table = self.state.results.table
        if table is None or not table.rows.columns:
            raise NotNow(f"There are no rows here. {self.key('preview')} previews the node.")
        return table

    def _require_sql(self) -> str:
        sql = self._require_table().rows.sql
        if sql is None:
            raise NotNow(f"No query can fetch these rows again. {self.key('copy_rows')} copies them.")
        return sql

    def _show(self, table: GridData | None, keep_row: bool = False) -> None:
        self.state.results.set_table(table)
        self.send(ShowGrid(table, keep_row))

    # Fetching

    def _measure(self, message: ShowGrid) -> None:
        """Find how many rows there are in all or, where counting costs money, what a page costs."""
        table = message.table
        if table is None or table.total is not None or table.scanned_bytes is not None:
            return
        sql = table.rows.sql
        if not sql:
            return

        def record(total: int | None = None, scanned_bytes: int | None = None) -> None:
            now = self.state.results.table
            if now and now.rows.sql == sql and (total, scanned_bytes) != (None, None):
                self._show(replace(now, total=total, scanned_bytes=scanned_bytes), keep_row=True)

        ask = partial(self.bridge.ask, TOTAL, failed=_ignore)
        if self.state.metered and not table.is_kept:
            ask(lambda session: session.estimate_bytes(sql), lambda size: record(scanned_bytes=size))
        elif table.rows.truncated and not self.state.metered:
            ask(lambda session: session.count(sql), record, delay=_COUNT_DELAY_SECONDS)

    def _show_link_rows(self, message: ShowLinkRows) -> None:
        link = message.link
        self.bridge.interrupt(PAGE, TOTAL)
        if link.rows:
            self._show(GridData(link.rows, link.title, link.column))
        elif link.sql:
            self._fetch(GridData(Rows(sql=link.sql), link.title, link.column))

    def _fetch_ahead(self, message: GridMoved) -> None:
        table = self.state.results.table
        if table is None or self.state.metered:
            return
        is_near_end = message.last_row > len(table.rows.data) - PAGE_ROWS // 4
        if is_near_end and table.rows.truncated and table.rows.sql:
            self.next_page()

    def next_page(self) -> None:
        table = self._require_table()
        if not table.rows.truncated:
            raise NotNow("These are all the rows.")
        self._require_sql()
        if not self.bridge.is_busy(PAGE):
            self._fetch(table, len(table.rows.data))

    def _fetch(self, table: GridData, offset: int = 0) -> None:
        """Fetch a page of `table`, as it is sorted and searched. A later page is added to what is there."""
        from minidbt_tui.features.rows.render import arranged

        whole = table.whole or table.rows
        sql = whole.sql
        if sql is None:
            rows = arranged(whole, table.sort, table.descending, table.search)
            self._show(replace(table, rows=rows, whole=whole))
            return

        def work(session: Session) -> Rows:
            search = table.search or None
            return session.page(
                sql, offset, PAGE_ROWS, sort=table.sort, descending=table.descending, search=search
            )

        def done(page: Rows) -> None:
            rows = replace(page, data=[*table.rows.data[:offset], *page.data])
            self._show(replace(table, rows=rows, whole=whole), keep_row=offset > 0)

        def failed(problem: Problem) -> None:
            if not table.rows.columns:  # the grid still shows the previous link's rows
                self._show(None)
            self.send(ReportProblem(problem))

        self.bridge.ask(PAGE, work, done, failed)

    # Sorting and searching

    def sort(self) -> None:
        """Ascending, then descending, then as the rows came."""
        table = self._require_table()
        if table.sort != self.state.grid_column:
            self._rearrange(replace(table, sort=self.state.grid_column, descending=False))
        elif not table.descending:
            self._rearrange(replace(table, descending=True))
        else:
            self._rearrange(replace(table, sort=None, descending=False))

    def _search(self, message: SearchRows) -> None:
        if message.text is None:
            self.send(
                Ask("search rows", "text in any column", self._search_for, self._require_table().search)
            )
        else:
            self._search_for(message.text)

    def _search_for(self, text: str) -> None:
        self._rearrange(replace(self._require_table(), search=text))

    def _rearrange(self, table: GridData) -> None:
        self._show(table, keep_row=True)  # a second key press must see this sort and search
        self._fetch(replace(table, total=None))

    # Inspecting, copying and exporting

    def _show_cell(self, message: ShowCell) -> None:
        text = cell_text(message.value)
        if text:
            length = counted(len(text), "character")
            shown = (text[:_LONGEST_CELL], "")
        else:
            length = ""
            shown = cell_span(message.value)
        title = " · ".join(filter(None, [message.column, message.type_name, length]))
        self.send(ShowText(title, lambda room: [[shown]], copied_cell(message.value)))

    def profile(self) -> None:
        from minidbt_tui.features.rows.render import profile_lines

        sql = self._require_sql()
        column = self.state.grid_column or ""

        def done(profile: ColumnProfile) -> None:
            self.notify("")
            lines = profile_lines(profile)
            copied = "\n".join(copied_cell(plain(line).rstrip()) for line in lines)
            self.send(ShowText(f"Profile of {column}", lambda room: lines, copied))

        self.notify(f"Profiling {column}…")
        self.bridge.ask(COLUMN, lambda session: session.profile(sql, column), done)

    def copy_rows(self) -> None:
        rows = self._require_table().rows
        self.send(Copy(as_tab_separated(rows), counted(len(rows.data), "row")))

    def export(self) -> None:
        export = partial(self._export, self._require_sql())
        name = f"{self._require_table().title or 'rows'}.csv".replace(" ", "_").replace("/", "_")
        self.send(Ask("export all rows to", "a .csv, .json or .parquet file", export, name))

    def _export(self, sql: str, name: str) -> None:
        if not name.strip():
            return
        path = (self.state.root / os.path.expanduser(name.strip())).resolve()
        if path.exists():
            raise NotNow(f"{path} exists, and was left as it is. Give another name.")
        if self.bridge.is_busy(EXPORT):
            raise NotNow("An export is under way.")
        self.notify(f"Exporting to {path}…")
        self.bridge.ask(
            EXPORT,
            lambda session: session.export(sql, path),
            lambda count: self.notify(f"Wrote {counted(count, 'row')} to {path}", "success"),
        )

    actions = (
        Action("sort", ("o",), "Order by this column", Group.ROWS, sort),
        Action("profile", ("P",), "Profile this column", Group.ROWS, profile),
        Action("next_page", ("n",), "Fetch the next page", Group.ROWS, next_page),
        Action("copy_rows", ("Y",), "Copy the fetched rows", Group.ROWS, copy_rows),
        Action("export", ("E",), "Export as CSV, JSON or Parquet", Group.ROWS, export),
    )


def _ignore(problem: Problem) -> None:
    """A failed row count or cost estimate is not worth a notice: the rows themselves are shown."""


FEATURE = RowsFeature
