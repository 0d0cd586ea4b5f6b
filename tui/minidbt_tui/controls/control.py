"""What the controls have in common."""

from __future__ import annotations

from typing import TYPE_CHECKING

from minidbt.errors import MinidbtError
from minidbt.resources.nodes import Node

if TYPE_CHECKING:
    from minidbt_tui.screens.main_screen import MainScreen


class NotNow(MinidbtError):
    """A key does not apply at the moment. The user is told why, and it is no fault."""


class Control:
    """A method named `do_<action>` carries out that action of `keys.ACTIONS`."""

    def __init__(self, bench: MainScreen) -> None:
        self.bench, self.state, self.bridge = bench, bench.state, bench.bridge

    @property
    def node(self) -> Node:
        if self.state.node is None:
            raise NotNow("The project is still loading." if self.state.loading else "No node is selected.")
        return self.state.node

    def key(self, action: str) -> str:
        return self.state.keymap.label(action) or f"'{action}' in the palette"
