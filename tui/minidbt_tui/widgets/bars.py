"""The line at the top, with the target and the run's progress, and the line at the bottom, with keys."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from textual import events
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from minidbt.report.text import Line, line_width, wrap
from minidbt_tui.state.app_state import AppState
from minidbt_tui.widgets.header import header_line

_TALLEST_MESSAGE = 3


class HeaderBar(Widget):
    ALLOW_SELECT = False

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.state = state
        self._drawn: Line = []

    def redraw(self) -> None:
        if self._drawn != header_line(self.state, self.size.width):
            self.refresh()

    def render_line(self, y: int) -> Strip:
        self._drawn = header_line(self.state, self.size.width)
        return self.state.palette.strip(self._drawn, 0, self.size.width)


class FooterBar(Widget):
    """The keys that apply now or, until the next key, a message."""

    ALLOW_SELECT = False

    @dataclass
    class Clicked(Message):
        action: str

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.state = state
        self._hints: Sequence[tuple[str, str]] = ()
        self._message: list[Line] = []
        self._spans: dict[str, range] = {}

    def set_hints(self, hints: Sequence[tuple[str, str]]) -> None:
        """Actions and their words, most useful first. The last is always shown."""
        if hints != self._hints:
            self._hints = hints
            self.refresh()

    def set_message(self, message: Line) -> None:
        if message or self._message:
            lines = []
            if message:
                room = max(self.app.size.width, 20) - 2
                lines = wrap(message, room)[:_TALLEST_MESSAGE]
            if max(len(lines), 1) != max(len(self._message), 1):
                self.styles.height = max(len(lines), 1)
            self._message = lines
            self.refresh()

    def render_line(self, y: int) -> Strip:
        lines = [[(" ", ""), *line] for line in self._message] or [self._hint_line()]
        return self.state.palette.strip(lines[y] if y < len(lines) else [], 0, self.size.width)

    def _hint_line(self) -> Line:
        keymap = self.state.keymap
        parts = {
            action: [(f" {keymap.label(action)}", "bold primary"), (f" {words} ", "muted")]
            for action, words in self._hints
            if keymap.label(action)
        }
        while len(parts) > 1 and sum(map(line_width, parts.values())) > self.size.width:
            del parts[list(parts)[-2]]  # the least useful, since the last one always stays
        line: Line = []
        self._spans = {}
        for action, part in parts.items():
            self._spans[action] = range(line_width(line), line_width(line + part))
            line += part
        return line

    def on_click(self, event: events.Click) -> None:
        for action, span in self._spans.items():
            if event.x in span and not self._message:
                self.post_message(self.Clicked(action))
        self.set_message([])
