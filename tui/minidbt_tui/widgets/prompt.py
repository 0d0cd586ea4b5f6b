"""A line to type on, with a history. It takes the footer's place."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence

from textual.content import Content
from textual.widget import Widget
from textual.widgets import Input, Static

from minidbt_tui.messages import Ask


class History:
    """Steps through earlier entries, and back to the one being typed."""

    def __init__(self, entries: Sequence[str]) -> None:
        self._entries = [*entries, ""]
        self._at = len(entries)

    def step(self, by: int, typed: str) -> str:
        self._entries[self._at] = typed
        self._at = max(0, min(self._at + by, len(self._entries) - 1))
        return self._entries[self._at]


async def caught_up(widget: Widget) -> None:
    """Wait until a widget has taken in the keys before this one, which may have come in one burst."""
    done = asyncio.Event()
    if widget.call_later(done.set):
        await done.wait()


class Prompt(Widget):
    def __init__(self, question: Ask) -> None:
        self.question = question
        self.history = History(question.history)
        self.input = Input(question.value, question.placeholder, select_on_focus=False, compact=True)
        self.input.cursor_blink = False
        super().__init__(Static(Content(question.label)), self.input)

    async def text(self) -> str:
        await caught_up(self.input)
        return self.input.value

    def recall(self, by: int) -> None:
        self.input.value = self.history.step(by, self.input.value)
        self.input.cursor_position = len(self.input.value)
