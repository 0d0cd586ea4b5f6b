"""The help: every key, and what each mark means."""

from __future__ import annotations

from functools import partial

from minidbt_tui.feature import Feature
from minidbt_tui.keys import Action, Group
from minidbt_tui.messages import ShowText


class HelpFeature(Feature):
    def show(self) -> None:
        from minidbt_tui.features.help.render import help_lines

        self.send(ShowText("Keys", partial(help_lines, self.state.keymap), wide=True))

    actions = (Action("help", ("?",), "Help", Group.APP, show),)


FEATURE = HelpFeature
