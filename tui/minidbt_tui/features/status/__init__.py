"""The first tab: what came of the cursor's node, with the rows of a failed test."""

from __future__ import annotations

from minidbt.resources.nodes import UnitTest, generic_test_of
from minidbt_tui.content import PAGE_ROWS, GridData, Paragraph, Tab, TabContent, remark
from minidbt_tui.feature import Services
from minidbt_tui.features.status.render import status_paragraphs, status_title
from minidbt_tui.messages import (
    Opened,
    ProjectChanged,
    Redraw,
    RunProgressed,
    ShowFailingRows,
    ShowGrid,
    ShowParagraphs,
    ShowStatus,
)
from minidbt_tui.tab import TabFeature


class StatusTab(TabFeature):
    tab = Tab("Status", about_cursor=True)

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.on(Opened, lambda _: self.draw())
        self.on(Redraw, lambda _: self._redraw())
        self.on(ShowStatus, lambda message: self.switch(message.load))
        self.on(ShowFailingRows, lambda _: self._show_failing_rows())

    def draw(self) -> None:
        self.send(ShowParagraphs(self._paragraphs()))
        self.send(ShowGrid(self.content.table))

    def _redraw(self) -> None:
        self.state.results.titles[self.tab] = status_title(self.state) or self.tab.title
        if self.is_open:
            self.send(ShowParagraphs(self._paragraphs(), keep_place=True))

    def _paragraphs(self) -> list[Paragraph]:
        """The status, made anew from the state, then any error or hint that came with the rows."""
        return [*status_paragraphs(self.state), *self.content.paragraphs]

    def _show_failing_rows(self) -> None:
        self.open()
        self._fetch_rows(may_query=True, delay=0)

    def load(self, delay: float) -> None:
        self._fetch_rows(may_query=not (self.state.metered or self.state.why_offline), delay=delay)

    def _fetch_rows(self, may_query: bool, delay: float) -> None:
        """On a failed test, show the model's whole failing rows, or else the rows that the run kept."""
        test = self.state.node
        if test is None or not self.state.has_failing_rows(test):
            return
        generic = generic_test_of(test)
        column = generic.column_name if generic else None
        kept = None
        if rows := self.state.run.results[test.unique_id].rows:
            kept = GridData(rows, focus=column, compares=isinstance(test, UnitTest), is_kept=True)
        if isinstance(test, UnitTest):
            self.show(TabContent((), kept))
        elif may_query:
            self.fetch(
                lambda session: session.failing_rows(test.unique_id, PAGE_ROWS),
                lambda rows: TabContent((), GridData(rows, focus=column)),
                delay=delay,
                fallback=TabContent((), kept),
            )
        else:
            self.show(TabContent([remark(f"  {self.key('preview')} fetches whole rows.")], kept))

    def run_progressed(self, message: RunProgressed) -> None:
        if self.cursor_rows_may_differ(message):
            self.reload()

    def project_changed(self, message: ProjectChanged) -> None:
        super().project_changed(message)
        if self.state.problem:
            self.switch()


FEATURE = StatusTab
