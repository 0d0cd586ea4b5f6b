"""The app: its themes, its first screen, and the way from a key to that screen."""

from __future__ import annotations

import os
import traceback
from dataclasses import replace
from pathlib import Path

from rich.text import Text
from textual import events
from textual.app import App

from minidbt.errors import MinidbtError, Problem, did_you_mean
from minidbt_tui import palette
from minidbt_tui.bridge import Options
from minidbt_tui.features import load_features
from minidbt_tui.keys import Keymap
from minidbt_tui.messages import SetTheme
from minidbt_tui.screens.keyed import KeyedScreen, key_name
from minidbt_tui.screens.main_screen import MainScreen
from minidbt_tui.settings import Settings, read_layout, read_settings, settings_path, write_layout
from minidbt_tui.state.app_state import AppState


class MinidbtApp(App[None], inherit_bindings=False):
    TITLE = "minidbt"
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, options: Options) -> None:
        # Under NO_COLOR, Textual turns colours to grey unless `ansi_color` is set, when it drops them.
        super().__init__(ansi_color=True if "NO_COLOR" in os.environ else None)
        self.options = options
        self.saved = read_layout()
        self._features = load_features()
        actions = [action for feature in self._features for action in feature.actions]
        self.main_screen: MainScreen | None = None
        self._problem: Problem | None = None
        try:
            self.settings = read_settings([action.name for action in actions])
        except MinidbtError as error:
            self.settings = Settings()
            self._problem = error.problem
        self.keymap = Keymap(actions, self.settings.key_lists)
        for action in self.keymap.displaced:
            message = f"'{action.keys[0]}' is taken, which leaves {action.name} with no key."
            hint = f"Give it another, or write {action.name} = []."
            self._problem = Problem(message, str(settings_path()), hint=hint)
        self.register_theme(palette.DARK)
        self.register_theme(palette.LIGHT)
        self.theme = self._first_theme()

    def _first_theme(self) -> str:
        name = self.saved.themes.get(self.settings.theme, self.settings.theme)
        if name not in self.available_themes:
            hint = did_you_mean(name, self.available_themes)
            self._problem = Problem(f"No theme is named '{name}'.", str(settings_path()), hint=hint)
            name = palette.DARK.name
        return palette.COLOURLESS if self.no_color else name

    async def on_mount(self) -> None:
        if not self.is_headless:
            self.set_interval(1, self._quit_without_a_terminal)
        start = self.options.project_dir.resolve()
        root = _project_root(start)
        if root:
            await self._open_project(root)
        else:
            from minidbt_tui.screens.welcome import Welcome

            await self.push_screen(Welcome(start, self._open_sample))

    def _quit_without_a_terminal(self) -> None:
        """Under `make`, a closed terminal sends no signal, and Textual would read from it without end."""
        if not os.isatty(0):
            self.exit()

    async def _open_sample(self, root: Path) -> None:
        self.options = Options(root, profiles_dir=root)  # drop the user's --target and --profile
        await self.pop_screen()
        await self._open_project(root)

    async def _open_project(self, root: Path) -> None:
        themes = {name: theme.dark for name, theme in self.available_themes.items()}
        state = AppState(root, self.keymap, palette.Palette(self.current_theme), themes, self.saved)
        self.main_screen = MainScreen(state, replace(self.options, project_dir=root), self._features)
        self.main_screen.bus.subscribe(SetTheme, lambda message: self._set_theme(message.name))
        await self.push_screen(self.main_screen)
        if self._problem:
            self.call_after_refresh(self.main_screen.report_problem, self._problem)

    def _set_theme(self, name: str) -> None:
        self.theme = name
        self.saved.themes = {self.settings.theme: name}
        if self.main_screen:
            self.main_screen.state.palette = palette.Palette(self.current_theme)
            self.main_screen.restyle()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and not event.is_forwarded and await self._press(event):
            return
        await super().on_event(event)

    async def _press(self, event: events.Key) -> bool:
        """Offer a key to the screen, ahead of Textual's bindings. True if the screen handled it."""
        return isinstance(self.screen, KeyedScreen) and await self.screen.press(key_name(event))

    def stop(self) -> None:
        """Quit, from a signal handler."""
        if self.main_screen:
            self.main_screen.bridge.post(self.exit)
        else:
            raise SystemExit(1)

    def on_unmount(self) -> None:
        write_layout(self.saved)

    def _fatal_error(self) -> None:
        """Textual's own report prints every local variable, and a profile's secrets are among them.

        It has no public hook for this, so a test fails if it stops calling this method.
        """
        report = traceback.format_exc()
        if self.main_screen:
            report = self.main_screen.bridge.mask(report)
        self.panic(Text(f"{report}\nminidbt-tui stopped. This is a bug in minidbt."))


def _project_root(start: Path) -> Path | None:
    for folder in (start, *start.parents):
        if (folder / "dbt_project.yml").is_file() or (folder / "dbt_project.yaml").is_file():
            return folder
    return None
