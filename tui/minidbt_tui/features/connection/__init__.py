"""Says once when the app goes offline, and connects on request."""

from __future__ import annotations

from minidbt.errors import Problem, offline_warning
from minidbt_tui.bridge import Lane
from minidbt_tui.content import problem_paragraphs
from minidbt_tui.feature import Feature, Services
from minidbt_tui.keys import Action, Group
from minidbt_tui.messages import ConnectionChanged, Log, LogCommand

_CONNECT = Lane("connect", is_query=True)


class ConnectionFeature(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.bridge.note_why_offline = self._note

    def _note(self, cause: Problem | None) -> None:
        state = self.state
        before = state.why_offline
        state.why_offline = cause
        if (before is None) == (cause is None):
            return
        if cause:
            self.send(Log(problem_paragraphs(offline_warning(cause), warning=True)))
            self.notify(f"Working offline: the Log tab says why. {self.key('connect')} connects.", "warning")
        self.send(ConnectionChanged())

    def connect(self) -> None:
        self.send(LogCommand("minidbt debug --connection"))
        self.notify(f"Connecting… {self.key('cancel')} cancels.")
        self.bridge.ask(
            _CONNECT,
            lambda session: session.check_connection(),
            lambda _: self.notify("The warehouse answers."),
        )

    actions = (Action("connect", ("O",), "Connect to the warehouse", Group.APP, connect),)


FEATURE = ConnectionFeature
