"""A list of the themes, with the app's own first."""

from __future__ import annotations

from functools import partial

from minidbt_tui.content import ChoiceItem
from minidbt_tui.feature import Feature
from minidbt_tui.keys import Action, Group
from minidbt_tui.messages import Choose, SetTheme


class ThemeFeature(Feature):
    def choose(self) -> None:
        is_dark = self.state.themes
        names = sorted(is_dark, key=lambda name: (not name.startswith("minidbt"), name))
        choices = [
            ChoiceItem(name, partial(self.send, SetTheme(name)), "dark" if is_dark[name] else "light")
            for name in names
        ]
        self.send(Choose("Theme", choices))

    actions = (Action("theme", (), "Change theme", Group.APP, choose),)


FEATURE = ThemeFeature
