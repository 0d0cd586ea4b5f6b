"""What the controls have in common."""

from __future__ import annotations

from typing import TYPE_CHECKING

from minidbt.errors import MinidbtError
from minidbt.resources.nodes import Node

if TYPE_CHECKING:
    from minidbt_tui.screens.workbench import Workbench


class NotNow(MinidbtError):
    """A key does not apply at the moment. The user is told why, and it is no fault."""


class Control:
    """A method named `do_<action>` carries out that action of `keys.ACTIONS`."""

    def __init__(self, bench: Workbench) -> None:
        self.bench, self.board, self.bridge = bench, bench.board, bench.bridge

    @property
    def node(self) -> Node:
        if self.board.node is None:
            raise NotNow("The project is still loading." if self.board.loading else "No node is selected.")
        return self.board.node

    def key(self, action: str) -> str:
        return self.board.keymap.label(action) or f"'{action}' in the palette"
