"""The Why tab: a failed test, traced upstream to the line that caused it."""

from __future__ import annotations

import shlex
from typing import TYPE_CHECKING

from minidbt.resources.nodes import DataTest, Node
from minidbt_tui.content import FileLine, Tab, TabContent
from minidbt_tui.feature import Services
from minidbt_tui.keys import Action, Group
from minidbt_tui.messages import (
    CursorMoved,
    HighlightPath,
    LogCommand,
    PointAt,
    RunProgressed,
    SelectNode,
    ShowStatus,
    TraceTest,
)
from minidbt_tui.state.app_state import NotNow
from minidbt_tui.state.changes import Change
from minidbt_tui.tab import TabFeature

if TYPE_CHECKING:
    from minidbt.resources.findings import Trace


class WhyTab(TabFeature):
    tab = Tab(
        "Why",
        action="why",
        invitation="on a failed test traces it to the line that caused it.",
        redo="traces it again.",
        grows=True,
        text_first=True,
    )

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.on(TraceTest, lambda message: self._trace(message.test))

    def why(self) -> None:
        test = self._test_at_cursor()
        if test is None:
            raise NotNow(f"Only a failed test can be traced. {self.key('next_failure')} goes to one.")
        self._trace(test)

    def _test_at_cursor(self) -> Node | None:
        """The node itself, or its first failed test, or the test on whose trace the cursor is."""
        state = self.state
        node = state.require_node()
        if node.is_test:
            return node
        for test in state.index.tests.get(node.unique_id, ()):
            if state.has_failing_rows(test):
                return test
        if state.path or self.is_open:
            return state.index.nodes.get(state.traced_test or "")
        return None

    def _trace(self, test: Node) -> None:
        if not isinstance(test, DataTest):
            raise NotNow("Only a data test can be traced.")
        self.send(SelectNode(test.unique_id))
        self.open(focus=True)
        self.send(LogCommand(f"minidbt why {shlex.quote(test.name)}"))
        waiting = f"Tracing {test.label} upstream…"
        self.fetch(lambda session: session.why(test.unique_id), self._traced, waiting)
        self.depends_on(self.state.index.with_ancestors(test.unique_id))

    def _traced(self, trace: Trace) -> TabContent:
        from minidbt_tui.features.why.render import trace_content

        self.state.traced_test = trace.test_id
        if self.state.cursor == trace.test_id:
            self.send(HighlightPath([hop.unique_id for hop in trace.hops]))
            if trace.file:
                self.send(PointAt(FileLine(trace.file, trace.line)))
        return trace_content(trace)

    def expire(self, change: Change) -> None:
        super().expire(change)
        self.send(HighlightPath())

    def cursor_moved(self, message: CursorMoved) -> None:
        if self.is_open and not message.by_link and not self.state.path:
            self.send(ShowStatus())

    def run_progressed(self, message: RunProgressed) -> None:
        super().run_progressed(message)
        if self.state.traced_test in message.done:
            self.state.traced_test = None
            if self.is_open:  # the test's new result takes the place of its trace
                self.send(ShowStatus())
            self.send(HighlightPath())
            self.clear()

    actions = (Action("why", ("w",), "Why: trace the failure upstream", Group.DEBUG, why),)


FEATURE = WhyTab
