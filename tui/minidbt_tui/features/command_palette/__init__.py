"""A list of every action, to search and choose from."""

from __future__ import annotations

from functools import partial

from minidbt_tui.content import ChoiceItem
from minidbt_tui.feature import Feature
from minidbt_tui.keys import Action, Group
from minidbt_tui.messages import Choose, RunAction


class CommandPaletteFeature(Feature):
    def choose(self) -> None:
        keymap = self.state.keymap
        choices = [
            ChoiceItem(action.title, partial(self.send, RunAction(action.name)), keymap.labels(action.name))
            for action in keymap.actions
            if action not in self.actions
        ]
        self.send(Choose("Actions", choices))

    actions = (Action("palette", ("ctrl+p",), "Palette of all actions", Group.APP, choose),)


FEATURE = CommandPaletteFeature
