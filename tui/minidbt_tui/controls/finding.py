"""Ways to reach a node: the filter, the next failure, and a list of neighbours."""

from __future__ import annotations

import re
from functools import partial

from minidbt.errors import Problem
from minidbt.resources.nodes import Node
from minidbt.resources.request import Request
from minidbt_tui.controls.control import Control, NotNow
from minidbt_tui.state.app_state import Filter

_SELECTOR_SIGNS = re.compile(r"[+:@*,/ ]")


class Finding(Control):
    _typed = ""
    _set_aside: str | None = None  # the cursor, while nothing matches

    async def do_filter(self) -> None:
        from minidbt_tui.widgets.prompt import Question

        if self.bench.grid.is_active:
            await self.bench.paging.search()
            return
        self.bench.panes.reveal(self.bench.tree_pane, focus=True)
        example = "a name, or a selector such as +orders or tag:daily"
        done, clear = partial(self.apply, is_final=True), partial(self.apply, "")
        await self.bench.prompting.ask(
            Question("/", example, done, self._typed, changed=self.apply, abandoned=clear)
        )

    def apply(self, text: str, is_final: bool = False) -> None:
        text = self._typed = text.strip()
        self.bridge.drop("filter")
        if not text:
            self._show(None)
        elif not _SELECTOR_SIGNS.search(text):
            self._show(self._filter(text, self.state.index.matching(text), is_selector=False))
        else:
            request = Request("list", select=tuple(text.split()))
            self.bridge.ask(
                "filter", lambda session: session.select(request), partial(self._selected, text),
                partial(self._refused, text, is_final), delay=0 if is_final else 0.05,
            )  # fmt: skip

    def reapply(self) -> None:
        if self._typed:
            self.apply(self._typed)

    def _filter(self, text: str, ids: set[str], is_selector: bool) -> Filter:
        return Filter(text, frozenset(map(self.state.index.subject, ids)), is_selector)

    def _selected(self, text: str, nodes: list[Node]) -> None:
        # A selector brings in tests that span several models; the other models are not selected by that.
        ids = {node.unique_id for node in nodes if not node.is_test} or {node.unique_id for node in nodes}
        self._show(self._filter(text, ids, is_selector=True))

    def _refused(self, text: str, is_final: bool, problem: Problem) -> None:
        """A selector is often wrong while it is being typed."""
        if is_final:
            self._show(Filter(text, frozenset(), is_selector=True))
            self.bench.complain(problem)

    def _show(self, chosen: Filter | None) -> None:
        state, tree = self.state, self.bench.model_tree
        is_new = chosen and (state.filter is None or state.filter.text != chosen.text)
        state.filter = chosen
        tree.rebuild()
        if chosen and not chosen.ids:
            self._set_aside = self._set_aside or state.cursor
            self.bench.cursor.select(None)
        elif self._set_aside:
            before, self._set_aside = self._set_aside, None
            first = next((node.unique_id for node in tree.shown(state.index.root)), None)
            self.bench.cursor.select(state.cursor or (before if before in state.index.nodes else first))
        if chosen and is_new and (shown := list(tree.shown(state.index.root))):
            name = re.sub(r"^[\d+@]*[+@]|\+\d*$", "", chosen.text).lower()
            best = min(shown, key=lambda node: (node.label.lower() != name, node.unique_id != state.cursor))
            self.bench.cursor.select(best.unique_id)
        tree.follow()

    def unhide(self, unique_id: str) -> None:
        if self.state.filter and self.state.index.subject(unique_id) not in self.state.filter.ids:
            self.apply("")

    def do_next_failure(self) -> None:
        self._failure(1)

    def do_previous_failure(self) -> None:
        self._failure(-1)

    def _failure(self, direction: int) -> None:
        state, bench = self.state, self.bench
        if not (failures := state.failures()[::direction]):
            build = "" if state.run.results else f" {self.key('build_shown')} builds the project."
            raise NotNow(f"Nothing has failed.{build}")
        order = {node.unique_id: index * direction for index, node in enumerate(state.index.in_order())}
        here = order.get(
            bench.results.traced if state.path and bench.results.traced else state.cursor or "", 0
        )
        goal = next((each for each in failures if order[each] > here), failures[0])
        self.unhide(goal)
        bench.cursor.light(())
        bench.results.switch("Status", fetch=False)
        bench.cursor.select(goal)
        bench.code.point_at(None)
        bench.results.fetch(asked=True)
        bench.panes.reveal(bench.results_pane, focus=False)

    def list_neighbours(self, unique_id: str) -> None:
        from minidbt_tui.screens.dialogs import Choice, ChoiceDialog

        state = self.state
        sides = (("parent", state.index.parents), ("child", state.index.children))
        choices = [
            Choice(state.label(each), partial(self.bench.cursor.select, each), side)
            for side, edges in sides
            for each in edges.get(unique_id, ())
        ]
        if not choices:
            raise NotNow(f"{state.label(unique_id)} has no parents or children.")
        self.bench.show(ChoiceDialog(state, f"Neighbours of {state.label(unique_id)}", choices))
