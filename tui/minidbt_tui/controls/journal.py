"""Keeps the Log tab: what was run, as commands, and what came of it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from minidbt_tui.content import Paragraph
from minidbt_tui.controls.control import Control
from minidbt_tui.text import clip

if TYPE_CHECKING:
    from minidbt_tui.screens.main_screen import MainScreen

_MOST_ENTRIES = 50_000
_LONGEST_COMMAND = 2000


class Journal(Control):
    def __init__(self, bench: MainScreen) -> None:
        super().__init__(bench)
        self.entries: list[Paragraph] = []

    def add(self, entries: list[Paragraph]) -> None:
        if len(self.entries) > _MOST_ENTRIES:
            self.entries = self.entries[_MOST_ENTRIES // 2 :]
        self.entries += entries
        if self.bench.results.tab == "Log" and entries:
            self.bench.report.show(self.entries, is_log=True)

    def command(self, command: str) -> None:
        target = self.bridge.options.target
        line = clip(command, _LONGEST_COMMAND) + (f" --target {target}" if target else "")
        self.add([Paragraph([("$ ", "primary"), (line, "bold")], indent=2)])
