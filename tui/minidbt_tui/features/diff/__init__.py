"""The Diff tab: what a node's last rebuild changed."""

from __future__ import annotations

from minidbt.resources.nodes import Node
from minidbt_tui.content import Tab
from minidbt_tui.keys import Action, Group
from minidbt_tui.messages import RunProgressed
from minidbt_tui.tab import TabFeature


class DiffTab(TabFeature):
    tab = Tab("Diff", action="diff", invitation="shows what the last rebuild changed.", about_cursor=True)

    def diff(self) -> None:
        self.open()
        self._compare(self.state.require_node())

    def load(self, delay: float) -> None:
        if self.state.node and not self.state.metered:
            self._compare(self.state.node, delay)

    def _compare(self, node: Node, delay: float = 0) -> None:
        from minidbt_tui.features.diff.render import diff_content

        subject = self.state.index.subject(node.unique_id)
        self.fetch(lambda session: session.diff(subject), diff_content, "Comparing…", delay)

    def run_progressed(self, message: RunProgressed) -> None:
        if self.state.cursor in message.done:
            self.reload()

    actions = (Action("diff", ("d",), "Diff against the previous build", Group.LOOK, diff),)


FEATURE = DiffTab
