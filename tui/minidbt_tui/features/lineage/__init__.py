"""The Lineage tab: where a column comes from and goes to."""

from __future__ import annotations

import shlex
from functools import partial
from typing import TYPE_CHECKING

from minidbt.resources.nodes import Node
from minidbt_tui.bridge import COLUMN
from minidbt_tui.content import ChoiceItem, Tab, TabContent
from minidbt_tui.keys import Action, Group
from minidbt_tui.messages import Choose, HighlightPath, LogCommand
from minidbt_tui.state.app_state import Focus, NotNow
from minidbt_tui.state.changes import Change
from minidbt_tui.tab import TabFeature

if TYPE_CHECKING:
    from minidbt.resources.findings import ColumnLineage


class LineageTab(TabFeature):
    tab = Tab(
        "Lineage",
        action="lineage",
        invitation="shows where a column comes from and goes to.",
        redo="follows a column again.",
        grows=True,
    )
    outlasts_rebuilds = True

    def lineage(self) -> None:
        state = self.state
        node = state.require_subject()
        if state.focus is Focus.GRID and state.grid_column and state.results.tab.has_node_columns:
            self._follow(node, state.grid_column)
        else:
            offer = partial(self._offer_columns, node)
            self.bridge.ask(COLUMN, lambda session: session.column_names(node.unique_id), offer)

    def _offer_columns(self, node: Node, columns: list[str]) -> None:
        if not columns:
            advice = " offline." if self.state.why_offline else ". Build it first."
            raise NotNow(f"The columns of {node.label} are not known{advice}")
        choices = [ChoiceItem(column, partial(self._follow, node, column)) for column in columns]
        self.send(Choose(f"Lineage of a column of {node.label}", choices))

    def _follow(self, node: Node, column: str) -> None:
        self.open(focus=True)
        self.send(LogCommand(shlex.join(["minidbt", "lineage", node.label, column])))
        self.fetch(
            lambda session: session.lineage(node.unique_id, column),
            partial(self._followed, node, column),
            f"Following {node.label}.{column}…",
        )

    def _followed(self, node: Node, column: str, lineage: ColumnLineage) -> TabContent:
        from minidbt_tui.features.lineage.render import lineage_content

        links = sorted((*lineage.upstream, *lineage.downstream), key=lambda link: link.depth)
        self.send(HighlightPath([node.unique_id, *(link.unique_id for link in links)]))
        self.depends_on(self.state.path)
        return lineage_content(self.state, node, column, lineage)

    def expire(self, change: Change) -> None:
        super().expire(change)
        self.send(HighlightPath())

    actions = (Action("lineage", ("L",), "Column lineage", Group.LOOK, lineage),)


FEATURE = LineageTab
