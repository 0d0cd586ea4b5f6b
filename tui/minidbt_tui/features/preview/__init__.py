"""The Preview tab: the rows that a node's SQL gives now."""

from __future__ import annotations

import shlex
from typing import TYPE_CHECKING

from minidbt.report.kinds import kind_words
from minidbt.report.units import byte_size
from minidbt.resources.nodes import Model, Node
from minidbt.resources.rows import Rows
from minidbt_tui.content import PAGE_ROWS, GridData, Paragraph, Tab, TabContent, remark
from minidbt_tui.keys import Action, Group
from minidbt_tui.marks import QUERY_KINDS
from minidbt_tui.messages import LogCommand, ProjectChanged, RunProgressed, ShowFailingRows
from minidbt_tui.tab import TabFeature

if TYPE_CHECKING:
    from minidbt.session import Session

_KINDS_WITH_ROWS = (*QUERY_KINDS, "seed", "source")
_COSTLY_BYTES = 10**9


class PreviewTab(TabFeature):
    tab = Tab(
        "Preview",
        action="preview",
        invitation="shows this node's rows.",
        about_cursor=True,
        has_node_columns=True,
    )
    _warned_of_cost: str | None = None  # the node that a second key press would query

    def preview(self) -> None:
        node = self.state.require_node()
        if self.state.has_failing_rows(node):
            self.send(ShowFailingRows())
            return
        self.open()
        if node.kind in _KINDS_WITH_ROWS:
            selector = self.state.index.selectors.of(node)
            self.send(LogCommand(f"minidbt show --select {shlex.quote(selector)}"))
        self._fetch_rows(node)

    def load(self, delay: float) -> None:
        if self.state.node and not (self.state.metered or self.state.why_offline):
            self._fetch_rows(self.state.node, delay)

    def _fetch_rows(self, node: Node, delay: float = 0) -> None:
        if node.kind not in _KINDS_WITH_ROWS:
            self.show(TabContent([remark(f"{node.label} ({kind_words(node)}) has no rows.")]))
            return
        was_warned = self._warned_of_cost == node.unique_id
        check_cost = self.state.metered and node.kind in QUERY_KINDS and not was_warned
        self._warned_of_cost = None

        def rows_or_cost(session: Session) -> Rows | int:
            if check_cost:
                size = session.estimate_bytes(session.compile(node.unique_id, assume=False).sql)
                if size and size >= _COSTLY_BYTES:
                    return size
            return session.preview(node.unique_id, PAGE_ROWS)

        def render(answer: Rows | int) -> TabContent:
            if isinstance(answer, Rows):
                note = "its SQL, run now" if isinstance(node, Model) else ""
                return TabContent((), GridData(answer, node.label, note=note))
            self._warned_of_cost = node.unique_id
            words = f"This would scan about {byte_size(answer)}. {self.key('preview')} again runs it."
            return TabContent([Paragraph([(words, "warning")])])

        self.fetch(rows_or_cost, render, "Fetching rows…", delay, self._advice_if_unbuilt(node))

    def _advice_if_unbuilt(self, node: Node) -> TabContent:
        """A hint to show below a failed preview, if a relation that it reads may not exist yet."""
        reads_own_table = node.kind in ("seed", "snapshot")
        read = [node.unique_id] if reads_own_table else node.parents
        if self.state.why_offline or all(self.state.run.phase(each) in ("done", "reused") for each in read):
            return TabContent()
        cause = "it is" if reads_own_table else "it reads something that is"
        return TabContent([remark(f"  If {cause} not built yet, {self.key('build')} builds that.")])

    def run_progressed(self, message: RunProgressed) -> None:
        if self.cursor_rows_may_differ(message):
            self.reload()

    def project_changed(self, message: ProjectChanged) -> None:
        if not self.state.problem:
            self.reload()
        elif message.cursor_moved:
            self.clear()

    actions = (Action("preview", ("p",), "Preview rows", Group.LOOK, preview),)


FEATURE = PreviewTab
