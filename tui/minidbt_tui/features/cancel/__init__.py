"""Stops what is under way: queries, a command of the prompt, or a run."""

from __future__ import annotations

from minidbt_tui.bridge import COMMAND, TOTAL
from minidbt_tui.feature import Feature, Services
from minidbt_tui.keys import Action, Group
from minidbt_tui.messages import CancelCommand, ContinueRun, Interrupt, SwitchTab
from minidbt_tui.state.app_state import NotNow


class CancelFeature(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.on(Interrupt, lambda _: self._interrupt())

    def cancel(self) -> None:
        """Cancel the queries, the command and the run. A paused run is cancelled only if nothing else was."""
        stopped = self._cancel_queries()
        if self.bridge.is_busy(COMMAND):
            self.send(CancelCommand())
            stopped = True
        if self.state.is_running and not (stopped and self.state.run.paused):
            self.send(ContinueRun("cancel"))
        elif not stopped:
            raise NotNow("Nothing is running.")

    def _interrupt(self) -> None:
        if self.state.is_running:
            self.cancel()
        elif not self._cancel_queries():
            self.send(CancelCommand())

    def _cancel_queries(self) -> bool:
        """Cancel every query that is waiting or under way. False if there were none."""
        lanes = self.bridge.query_lanes
        if not lanes:
            return False
        self.bridge.interrupt(*lanes)
        self.state.results.abandon_fetch()
        self.send(SwitchTab(self.state.results.tab, load=False))  # draws it without its "waiting" line
        self.bridge.interrupt(TOTAL)  # drawing a grid asks for its row count again
        self.notify("The query was cancelled.")
        return True

    actions = (Action("cancel", ("x",), "Cancel the run or the query", Group.BUILD, cancel),)


FEATURE = CancelFeature
