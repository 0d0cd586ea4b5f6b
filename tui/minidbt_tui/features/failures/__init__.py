"""Goes through the errors and the failed or warning tests, in the order of the tree."""

from __future__ import annotations

from minidbt_tui.feature import Feature
from minidbt_tui.keys import Action, Group
from minidbt_tui.messages import ClearFilter, HighlightPath, PointAt, SelectNode, ShowFailingRows, ShowStatus
from minidbt_tui.state.app_state import NotNow


class FailuresFeature(Feature):
    def next_failure(self) -> None:
        self._go(1)

    def previous_failure(self) -> None:
        self._go(-1)

    def _go(self, direction: int) -> None:
        state = self.state
        goal = self._find(direction)
        if state.filter and state.index.subject(goal) not in state.filter.ids:
            self.send(ClearFilter())
        self.send(HighlightPath())
        self.send(ShowStatus(load=False))
        self.send(SelectNode(goal))
        self.send(PointAt())
        self.send(ShowFailingRows())

    def _find(self, direction: int) -> str:
        """The first failure past the cursor, or past the test whose trace is highlighted. It wraps around."""
        state = self.state
        ids = [node.unique_id for node in state.index.in_order()]
        failures = [each for each in ids[::direction] if state.run.is_failure(each)]
        if not failures:
            build = "" if state.run.results else f" {self.key('build_shown')} builds the project."
            raise NotNow(f"Nothing has failed.{build}")
        positions = {each: position * direction for position, each in enumerate(ids)}
        start = state.traced_test if state.path and state.traced_test else state.cursor
        here = positions.get(start or "", 0)
        return next((each for each in failures if positions[each] > here), failures[0])

    actions = (
        Action("next_failure", ("f",), "Next failure", Group.DEBUG, next_failure),
        Action("previous_failure", ("F",), "Previous failure", Group.DEBUG, previous_failure),
    )


FEATURE = FailuresFeature
