"""The CTEs tab: each CTE of a model, with its rows."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from minidbt.report.kinds import kind_words
from minidbt.resources.nodes import Node
from minidbt_tui.content import Tab, TabContent
from minidbt_tui.keys import Action, Group
from minidbt_tui.marks import QUERY_KINDS
from minidbt_tui.messages import CursorMoved, FollowCurrentLink, SelectNode, ShowStatus
from minidbt_tui.state.app_state import NotNow
from minidbt_tui.tab import TabFeature

if TYPE_CHECKING:
    from minidbt.resources.findings import CteStep


class CtesTab(TabFeature):
    tab = Tab(
        "CTEs",
        action="ctes",
        invitation="steps into this model: each CTE, with its rows.",
        redo="steps in again.",
        about_cursor=True,
    )

    def step_in(self) -> None:
        node = self.state.require_subject()
        if node.kind not in QUERY_KINDS or node.language != "sql":
            raise NotNow(f"{node.label} ({kind_words(node)}) has no SQL to step into.")
        self.send(SelectNode(node.unique_id))
        self.open(focus=True)
        waiting = f"Counting the rows of each CTE in {node.label}…"
        self.fetch(lambda session: session.ctes(node.unique_id), partial(self._counted, node), waiting)
        self.depends_on(self.state.index.with_ancestors(node.unique_id))

    def _counted(self, node: Node, steps: list[CteStep]) -> TabContent:
        from minidbt_tui.features.ctes.render import cte_content

        # This shows the first CTE's rows, once the list is on the screen.
        self.bridge.post(partial(self.send, FollowCurrentLink()))
        return cte_content(node, steps)

    def cursor_moved(self, message: CursorMoved) -> None:
        if self.is_open and not message.by_link:
            self.send(ShowStatus())
        self.clear()

    actions = (Action("ctes", ("i",), "Step into the CTEs", Group.DEBUG, step_in),)


FEATURE = CtesTab
