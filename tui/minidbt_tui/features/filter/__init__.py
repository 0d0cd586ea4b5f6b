"""Narrows the tree to the nodes that match a name or a selector."""

from __future__ import annotations

import re
from functools import partial

from minidbt.errors import Problem
from minidbt.resources.nodes import Node
from minidbt.resources.request import Request
from minidbt_tui.bridge import FILTER
from minidbt_tui.feature import Feature, Services
from minidbt_tui.keys import Action, Group
from minidbt_tui.messages import (
    Ask,
    ClearFilter,
    PaneId,
    ReapplyFilter,
    RebuildTree,
    ReportProblem,
    RevealCursor,
    RevealPane,
    SearchRows,
    SelectNode,
)
from minidbt_tui.state.app_state import Filter, Focus

_SELECTOR_SIGNS = r"[+:@*,/ ]"
_GRAPH_OPERATORS = r"^[\d+@]*[+@]|\+\d*$"
_TYPING_SECONDS = 0.05


class FilterFeature(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._typed = ""
        self._hidden_cursor: str | None = None  # where the cursor was, while nothing matches
        self.on(ClearFilter, lambda _: self._apply(""))
        self.on(ReapplyFilter, lambda _: self._reapply())

    def ask(self) -> None:
        if self.state.focus is Focus.GRID:
            self.send(SearchRows())
            return
        self.send(RevealPane(PaneId.TREE))
        example = "a name, or a selector such as +orders or tag:daily"
        done = partial(self._apply, is_final=True)
        clear = partial(self._apply, "")
        self.send(Ask("/", example, done, self._typed, changed=self._apply, abandoned=clear))

    def _reapply(self) -> None:
        if self._typed:
            self._apply(self._typed)

    def _apply(self, text: str, is_final: bool = False) -> None:
        text = text.strip()
        self._typed = text
        self.bridge.interrupt(FILTER)
        if not text:
            self._show(None)
        elif not re.search(_SELECTOR_SIGNS, text):
            self._show(self._filter(text, self.state.index.matching(text), is_selector=False))
        else:
            request = Request("list", select=tuple(text.split()))
            self.bridge.ask(
                FILTER,
                lambda session: session.select(request),
                partial(self._selected, text),
                partial(self._selector_failed, text, is_final),
                delay=0 if is_final else _TYPING_SECONDS,
            )

    def _filter(self, text: str, ids: set[str], is_selector: bool) -> Filter:
        return Filter(text, frozenset(map(self.state.index.subject, ids)), is_selector)

    def _selected(self, text: str, nodes: list[Node]) -> None:
        # Ignore the tests unless nothing else is selected: one that spans models would show its own model.
        ids = {node.unique_id for node in nodes if not node.is_test} or {node.unique_id for node in nodes}
        self._show(self._filter(text, ids, is_selector=True))

    def _selector_failed(self, text: str, is_final: bool, problem: Problem) -> None:
        """Report the error only after Enter, since a half-typed selector is often invalid."""
        if is_final:
            self._show(Filter(text, frozenset(), is_selector=True))
            self.send(ReportProblem(problem))

    def _show(self, chosen: Filter | None) -> None:
        state = self.state
        before = state.filter
        state.filter = chosen
        self.send(RebuildTree())
        if chosen and not chosen.ids:
            self._hidden_cursor = self._hidden_cursor or state.cursor
            self.send(SelectNode(None))
        elif self._hidden_cursor:
            self._restore_cursor()
        if chosen and (before is None or before.text != chosen.text):
            self._select_best_match(chosen.text)
        self.send(RevealCursor())

    def _restore_cursor(self) -> None:
        state = self.state
        wanted = self._hidden_cursor
        self._hidden_cursor = None
        if wanted not in state.index.nodes:
            wanted = next((node.unique_id for node in state.shown(state.index.root)), None)
        self.send(SelectNode(state.cursor or wanted))

    def _select_best_match(self, text: str) -> None:
        """The node with that very name, or else the cursor's own, or else the first."""
        state = self.state
        name = re.sub(_GRAPH_OPERATORS, "", text).lower()
        if shown := list(state.shown(state.index.root)):
            best = min(shown, key=lambda node: (node.label.lower() != name, node.unique_id != state.cursor))
            self.send(SelectNode(best.unique_id))

    actions = (Action("filter", ("/",), "Filter nodes; in the grid, search", Group.MOVE, ask),)


FEATURE = FilterFeature
