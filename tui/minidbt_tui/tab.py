"""The base of the features that have a tab in the results pane."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, ClassVar, TypeVar

from minidbt.errors import Problem
from minidbt_tui.bridge import PAGE, TAB, TOTAL
from minidbt_tui.content import Paragraph, Tab, TabContent, problem_paragraphs, remark
from minidbt_tui.feature import Feature, Services
from minidbt_tui.messages import (
    CursorMoved,
    PaneId,
    PointAt,
    ProjectChanged,
    RevealPane,
    RunProgressed,
    ShowGrid,
    ShowParagraphs,
    SwitchTab,
    TargetSwitched,
)
from minidbt_tui.state.changes import Change

if TYPE_CHECKING:
    from minidbt.session import Session

T = TypeVar("T")

_LOAD_DELAY_SECONDS = 0.12  # so that no query runs for a node that the cursor only passes
_NOTHING = TabContent()


class TabFeature(Feature):
    """Declares its `tab`. An action calls `open`, and then `show` or `fetch`."""

    tab: ClassVar[Tab]
    outlasts_rebuilds: ClassVar[bool] = False  # if set, only an edit expires the content, not a rebuild

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.state.results.add(self.tab)
        self._inputs: set[str] = set()
        self._found_at = 0.0
        self.on(SwitchTab, self._switch_asked)
        self.on(CursorMoved, self.cursor_moved)
        self.on(RunProgressed, self.run_progressed)
        self.on(ProjectChanged, self.project_changed)
        self.on(TargetSwitched, lambda _: self.clear())

    # What a tab calls

    @property
    def is_open(self) -> bool:
        return self.state.results.current is self.tab

    @property
    def content(self) -> TabContent:
        return self.state.results.contents.get(self.tab, _NOTHING)

    def open(self, focus: bool = False) -> None:
        """Bring the tab to the front. With `focus`, it also takes the keyboard focus."""
        self.switch(load=False)
        self.send(RevealPane(PaneId.RESULTS, focus))

    def switch(self, load: bool = True) -> None:
        """Make this the pane's current tab, even if the pane is out of sight."""
        self.bridge.interrupt(PAGE, TOTAL)
        self.state.results.current = self.tab
        self.draw()
        if load and self.tab not in self.state.results.contents:
            self.load(_LOAD_DELAY_SECONDS)

    def show(self, content: TabContent) -> None:
        """Set the tab's content. It is drawn only if the tab is in front."""
        self.state.results.contents[self.tab] = content
        if self.is_open:
            self.draw()

    def fetch(
        self,
        work: Callable[[Session], T],
        render: Callable[[T], TabContent],
        waiting: str = "",
        delay: float = 0,
        fallback: TabContent = _NOTHING,
    ) -> None:
        """Do `work` off the UI thread, and show what `render` makes of its answer.

        An error is shown above `fallback`. One tab fetches at a time, so this cancels any other's query.
        """
        results = self.state.results

        def done(answer: T) -> None:
            results.fetching = None
            self.show(render(answer))

        def failed(problem: Problem) -> None:
            results.fetching = None
            self.show(TabContent([*problem_paragraphs(problem), *fallback.paragraphs], fallback.table))

        self.bridge.interrupt(TAB, PAGE, TOTAL)
        results.abandon_fetch()
        results.fetching = self.tab
        if waiting:
            self.show(TabContent([remark(waiting)]))
        self.bridge.ask(TAB, work, done, failed, delay)

    def depends_on(self, unique_ids: Iterable[str]) -> None:
        """Have `expire` called once one of these nodes is edited or rebuilt."""
        self._inputs = set(unique_ids)
        self._found_at = time.time()

    def clear(self) -> None:
        """Empty the tab, and cancel its queries."""
        results = self.state.results
        results.contents.pop(self.tab, None)
        self._inputs = set()
        if results.fetching is self.tab:
            self.bridge.interrupt(TAB)
            results.abandon_fetch()
        if self.is_open:
            self.bridge.interrupt(PAGE, TOTAL)
            self.draw()

    def reload(self) -> None:
        """Empty the tab, and fill it again if it is in front."""
        self.clear()
        if self.is_open:
            self.load(0)

    def cursor_rows_may_differ(self, message: RunProgressed) -> bool:
        """Whether the cursor's node has just run, or a run that rebuilt its inputs has just ended."""
        if self.state.cursor in message.done:
            return True
        return message.is_over and self.state.inputs_were_rebuilt

    def expiry_notice(self, change: Change) -> Paragraph:
        return change.notice(f"{self.key(self.tab.action)} {self.tab.redo}")

    # What a tab may override

    def load(self, delay: float) -> None:
        """Fill the open tab, if that needs no key. On a metered warehouse, no query may be run unasked."""

    def draw(self) -> None:
        content = self.state.results.contents.get(self.tab)
        if content is None:
            key = f"{self.key(self.tab.action)} " if self.tab.action else ""
            content = TabContent([Paragraph([(key, "bold primary"), (self.tab.invitation, "muted")])])
        self.send(ShowParagraphs(content.paragraphs))
        self.send(ShowGrid(content.table))

    def expire(self, change: Change) -> None:
        """Put a notice in place of the content, and take its marks off the SQL pane."""
        self.clear()
        self.show(TabContent([self.expiry_notice(change)]))
        self.send(PointAt())

    def cursor_moved(self, message: CursorMoved) -> None:
        if self.tab.about_cursor:
            self.clear()
        if self.is_open:
            self.load(_LOAD_DELAY_SECONDS)

    def run_progressed(self, message: RunProgressed) -> None:
        if message.done:
            self._expire_if_changed()

    def project_changed(self, message: ProjectChanged) -> None:
        is_outdated = message.cursor_moved and self.tab.about_cursor
        if is_outdated:
            self.clear()
        if self.state.problem:
            return
        self._expire_if_changed()
        if is_outdated and self.is_open:
            self.load(0)

    def _expire_if_changed(self) -> None:
        change = self.state.changes.since(self._found_at, self._inputs, edits_only=self.outlasts_rebuilds)
        if change:
            self.expire(change)

    def _switch_asked(self, message: SwitchTab) -> None:
        if message.tab is self.tab:
            self.switch(message.load)
