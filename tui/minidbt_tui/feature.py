"""The base of every feature in `features/`."""

from __future__ import annotations

from collections.abc import Callable
from typing import ClassVar, NamedTuple

from minidbt_tui.bridge import COMMAND, Bridge
from minidbt_tui.bus import Bus
from minidbt_tui.keys import Action
from minidbt_tui.messages import Message, Notify
from minidbt_tui.state.app_state import AppState, NotNow


class Services(NamedTuple):
    """All that a feature can reach."""

    state: AppState
    bus: Bus
    bridge: Bridge


class Feature:
    """Declares its `actions`, and subscribes to messages with `self.on` when it is made.

    What only it needs, it keeps in its own attributes. What others need goes in `self.state`.
    """

    actions: ClassVar[tuple[Action, ...]] = ()

    def __init__(self, services: Services) -> None:
        self.state = services.state
        self.bridge = services.bridge
        self.send = services.bus.send
        self.on = services.bus.subscribe

    def notify(self, text: str, roles: str = "") -> None:
        self.send(Notify(text, roles))

    def key(self, action: str) -> str:
        """How to tell the user to start this action."""
        return self.state.keymap.label(action) or f"'{action}' in the palette"

    def require_idle(self) -> None:
        """Raise `NotNow` during a run or a command."""
        cancel = self.key("cancel")
        if self.state.run.paused:
            raise NotNow(f"A run is paused. {self.key('resume')} continues it, {cancel} cancels it.")
        if self.state.is_running or self.bridge.is_busy(COMMAND):
            raise NotNow(f"A run is under way. {cancel} cancels it.")


def sends(message: Message) -> Callable[[Feature], None]:
    """For an action that does nothing but send one message."""
    return lambda feature: feature.send(message)
