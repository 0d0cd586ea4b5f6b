"""Decides what the results pane shows: its tabs, and the queries behind them."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from minidbt.errors import Problem
from minidbt.resources.nodes import Node
from minidbt.resources.rows import Rows
from minidbt_tui.content import (
    SCRATCH_FILE,
    GridData,
    Link,
    Paragraph,
    TabContent,
    problem_paragraphs,
    remark,
)
from minidbt_tui.controls.control import Control
from minidbt_tui.controls.paging import PAGE
from minidbt_tui.features.status.render import has_failing_rows, out_of_date, status_entries, status_title

if TYPE_CHECKING:
    from minidbt.session import Session
    from minidbt_tui.screens.main_screen import MainScreen

T = TypeVar("T")

TABS = ("Status", "Preview", "Why", "CTEs", "Diff", "Lineage", "Timeline", "Query", "Log")
_ABOUT_THE_CURSOR = ("Status", "Preview", "CTEs", "Diff")
_INVITATIONS = {
    "Preview": ("preview", "shows this node's rows."),
    "Why": ("why", "on a failed test traces it to the line that caused it."),
    "CTEs": ("ctes", "steps into this model: each CTE, with its rows."),
    "Diff": ("diff", "shows what the last rebuild changed."),
    "Lineage": ("lineage", "shows where a column comes from and goes to."),
    "Timeline": ("timeline", "shows what limited the last run, and where its time went."),
    "Query": ("query", "opens a scratch query, with ref() and macros."),
}
_REDO = {
    "Why": "traces it again.",
    "CTEs": "steps in again.",
    "Lineage": "follows a column again.",
    "Query": "opens it again.",
}
_QUERY_LANES = ("sheet", "rows", "total", "column", "export")
_RESTING_SECONDS = 0.12  # before querying for the cursor, which may only be passing through
_NOTHING = TabContent()


class Results(Control):
    def __init__(self, bench: MainScreen) -> None:
        super().__init__(bench)
        self.tab = "Status"
        self.traced: str | None = None  # the test that the Why tab is about
        self._sheets: dict[str, TabContent] = {}
        self._grounds: dict[str, tuple[float, set[str]]] = {}  # by tab: when it was found, and from what
        self._pending: str | None = None  # the tab whose sheet is being fetched

    # What is shown

    @property
    def table(self) -> GridData | None:
        return self._sheets.get(self.tab, _NOTHING).table

    def put(self, tab: str, sheet: TabContent) -> None:
        self._sheets[tab] = sheet
        if tab == self.tab:
            self.draw()

    def put_table(self, table: GridData | None, keep_row: bool = False) -> None:
        self._sheets[self.tab] = replace(self._sheets.get(self.tab, _NOTHING), table=table)
        self.bench.paging.show(table, keep_row)

    def draw(self) -> None:
        report = self.bench.report
        if self.tab == "Log":
            report.show(self.bench.journal.entries, is_log=True)
        elif self.tab == "Status":
            report.show(self._status())
        else:
            action, words = _INVITATIONS[self.tab]
            invitation = TabContent([Paragraph([(f"{self.key(action)} ", "bold primary"), (words, "muted")])])
            report.show(self._sheets.get(self.tab, invitation).entries)
        self.bench.paging.show(self.table)
        self._draw_tabs()

    def redraw(self) -> None:
        if self.tab == "Status":
            self.bench.report.show(self._status(), keep_place=True)
        self._draw_tabs()

    def _status(self) -> list[Paragraph]:
        return [*status_entries(self.state), *self._sheets.get("Status", _NOTHING).entries]

    def _draw_tabs(self) -> None:
        self.bench.results_pane.set_tabs((status_title(self.state), *TABS[1:]), TABS.index(self.tab))

    def switch(self, tab: str, fetch: bool = True) -> None:
        self._stop("rows", "total")
        self.tab = tab
        self.draw()
        if fetch and tab not in self._sheets:
            self.fetch(_RESTING_SECONDS)

    def turn(self, by: int) -> None:
        self.switch(TABS[(TABS.index(self.tab) + by) % len(TABS)])

    def forget(self, tabs: Iterable[str] = TABS) -> None:
        for tab in tabs:
            self._sheets.pop(tab, None)
            self._grounds.pop(tab, None)
            if self._pending == tab:
                self._stop("sheet")
            if self.tab == tab:
                self._stop("rows", "total")
                self.draw()

    def cursor_moved(self, by_link: bool) -> None:
        if not by_link and (self.tab == "CTEs" or (self.tab == "Why" and not self.state.path)):
            self.tab = "Status"
        self.forget(_ABOUT_THE_CURSOR)
        self.fetch(_RESTING_SECONDS)

    def rests_on(self, tab: str, ids: Iterable[str]) -> None:
        """The finding on this tab holds until one of these nodes changes."""
        self._grounds[tab] = time.time(), set(ids)

    def _retire_findings(self) -> None:
        for tab, (found, ids) in list(self._grounds.items()):
            if change := self.state.changes.since(found, ids, edits_only=tab == "Lineage"):
                mark = out_of_date(change, f"{self.key(_INVITATIONS[tab][0])} {_REDO[tab]}")
                if tab == "Query":  # its rows stay, to compare with what comes next
                    if table := self._sheets.get(tab, _NOTHING).table:
                        self.put(tab, TabContent([mark], table))
                    continue
                self.forget([tab])
                self.put(tab, TabContent([mark]))
                self.bench.code.point_at(None)
                if tab != "CTEs":
                    self.bench.cursor.light(())

    def _inputs_were_rebuilt(self) -> bool:
        """By a run that left out the cursor's own node."""
        node, finished = self.state.node, self.state.run.finished
        if not (node and finished) or any(each.unique_id == node.unique_id for each in finished.results):
            return False
        inputs = self.state.index.with_ancestors(node.unique_id)
        return any(each.unique_id in inputs and not each.reused for each in finished.results)

    def run_progressed(self, done: set[str], finished: bool) -> None:
        if done:
            self._retire_findings()
        stale = [
            *(("Status", "Preview", "Diff") if self.state.cursor in done else ()),
            *(("Status", "Preview") if finished and self._inputs_were_rebuilt() else ()),
            *("Timeline",) * finished,
        ]
        if self.traced in done:
            self.traced = None
            stale.append("Why")
            if self.tab == "Why":  # the test's new result takes the place of its trace
                self.tab = "Status"
                stale.append("Status")
            self.bench.cursor.light(())
        self.forget(stale)
        if self.tab in stale:
            self.fetch()

    def project_changed(self, cursor_moved: bool) -> None:
        stale = _ABOUT_THE_CURSOR if cursor_moved else () if self.state.problem else ("Preview",)
        self.forget(stale)
        if self.state.problem:
            self.switch("Status")
            return
        self._retire_findings()
        if self.tab in stale:
            self.fetch()

    # Fetching

    def fetch(self, delay: float = 0, asked: bool = False) -> None:
        """Fill the present tab, if that needs no key. On a metered warehouse, no query is run unasked."""
        node, looking = self.state.node, self.bench.looking
        if self.tab == "Status" and node and has_failing_rows(self.state, node):
            self.failing_rows(node, asked, delay)
        elif self.tab == "Timeline":
            looking.timeline()
        elif node and not self.state.metered and self.tab == "Preview":
            looking.preview(node, delay)
        elif node and not self.state.metered and self.tab == "Diff":
            looking.diff(node, delay)

    def failing_rows(self, test: Node, asked: bool, delay: float = 0) -> None:
        """Whole rows of the model or, failing that, the rows that the run kept."""
        kept = self.state.run.results[test.unique_id].rows
        column = test.test.column_name if test.test else None
        table = (
            GridData(kept, focus=column, compares=test.kind == "unit_test", is_kept=True) if kept else None
        )
        if test.kind == "unit_test":
            self.put("Status", TabContent((), table))
        elif self.state.metered and not asked:
            self.put("Status", TabContent([remark(f"  {self.key('preview')} fetches whole rows.")], table))
        else:
            self.ask(
                "Status",
                lambda session: session.failing_rows(test.unique_id, PAGE),
                lambda rows: TabContent((), GridData(rows, focus=column)),
                delay=delay, fallback=TabContent((), table),
            )  # fmt: skip

    def ask(
        self,
        tab: str,
        work: Callable[[Session], T],
        present: Callable[[T], TabContent],
        waiting: str = "",
        delay: float = 0,
        fallback: TabContent = _NOTHING,
    ) -> None:
        """Have the session answer, and put the answer, or its error above `fallback`, on a tab."""

        def done(answer: T) -> None:
            self._pending = None
            self.put(tab, present(answer))

        def failed(problem: Problem) -> None:
            self._pending = None
            self.put(tab, TabContent([*problem_paragraphs(problem), *fallback.entries], fallback.table))

        self._stop("sheet", "rows", "total")
        self._pending = tab
        if waiting:
            self.put(tab, TabContent([remark(waiting)]))
        self.bridge.ask("sheet", work, done, failed, delay)

    def _stop(self, *lanes: str) -> None:
        self.bridge.interrupt(*lanes)
        if "sheet" in lanes and self._pending:
            self._sheets.pop(self._pending, None)
            self._pending = None

    def cancel(self) -> bool:
        if not self.bridge.is_busy(*_QUERY_LANES):
            return False
        self._stop(*_QUERY_LANES)
        self.draw()
        self.bench.say("The query was cancelled.")
        return True

    def show_rows(self, rows: Rows) -> None:
        self._sheets["Query"] = TabContent((), GridData(rows))
        self.rests_on("Query", self.state.index.named_in(rows.sql or ""))
        self.switch("Query")

    def follow(self, link: Link, opened: bool) -> None:
        if not (opened or (link.eager and not self.state.metered)):
            return
        if link.place and link.place.file == SCRATCH_FILE:
            self.bench.looking.reopen_query(link.place.line)
            return
        if link.unique_id and link.unique_id != self.state.cursor:
            self.bench.cursor.select(link.unique_id, by_link=True)
        if link.place:
            self.bench.code.point_at(link.place, link.notes)
        self._stop("rows", "total")
        if link.rows:
            self.put_table(GridData(link.rows, link.title, link.column))
        elif link.sql:
            self.bench.paging.open(GridData(Rows(sql=link.sql), link.title, link.column))
