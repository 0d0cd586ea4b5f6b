"""Leaves the app, but not by accident during a run."""

from __future__ import annotations

from minidbt_tui.bridge import COMMAND
from minidbt_tui.feature import Feature, Services
from minidbt_tui.keys import Action, Group
from minidbt_tui.messages import Exit, Interrupt, Quit
from minidbt_tui.state.app_state import NotNow


class QuitFeature(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.on(Quit, lambda _: self.quit())

    def interrupt(self) -> None:
        if self.state.is_running or self.bridge.query_lanes or self.bridge.is_busy(COMMAND):
            self.send(Interrupt())
        else:
            self.send(Exit())

    def quit(self) -> None:
        state = self.state
        if state.is_running and not state.run.paused and state.last_action != "quit":
            raise NotNow(f"A run is under way. {self.key('quit')} again cancels it and quits.")
        self.send(Exit())

    actions = (
        Action("interrupt", ("ctrl+c",), "Cancel, or quit when idle", Group.APP, interrupt),
        Action("quit", ("q",), "Quit", Group.APP, quit),
    )


FEATURE = QuitFeature
