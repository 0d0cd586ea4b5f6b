"""A frame with a number, tabs along its top and a note along its bottom."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from rich.text import Text
from textual import events
from textual.geometry import Region
from textual.message import Message
from textual.widget import Widget

from minidbt_tui.board import Board
from minidbt_tui.text import Line, clip_line, line_width, visible, width

_TITLE_INDENT = 3  # the corner, a dash and a space
_DIVIDER = " │ "


class Pane(Widget):
    ALLOW_SELECT = False

    @dataclass
    class Clicked(Message):
        pane: Pane
        tab: int | None

    def __init__(self, board: Board, number: int, title: str, *children: Widget) -> None:
        super().__init__(*children)
        self.board, self.number = board, number
        self._tabs: Sequence[str] = (title,)
        self.placed = Region()
        self._current = 0
        self._note: Line = []
        self._active = False
        self._spans: dict[int, range] = {}  # the columns of each tab that is shown
        self._shown: tuple[object, ...] = ()

    def place(self, region: Region) -> None:
        if region != self.placed:
            self.placed = region
            self.styles.offset = region.offset
            self.styles.width, self.styles.height = region.size
            self.redraw()

    def set_tabs(self, tabs: Sequence[str], current: int = 0) -> None:
        self._tabs, self._current = tabs, current
        self.redraw()

    def set_note(self, note: Line) -> None:
        self._note = note
        self.redraw()

    def set_active(self, active: bool) -> None:
        self._active = active
        self.redraw()

    @property
    def label_room(self) -> int:
        return max(self.placed.width - 2 * _TITLE_INDENT, 8)

    def redraw(self) -> None:
        title, note = self._title(), clip_line(self._note, self.label_room)
        if self._shown != (shown := (title, note, self._active, self.board.palette)):
            self._shown = shown
            self.set_class(self._active, "-active", update=True)
            self.border_title, self.border_subtitle = self._text(title), self._text(note)

    def _title(self) -> Line:
        first, last = 0, len(self._tabs) - 1
        while line_width(title := self._tab_line(first, last)) > self.label_room and first < last:
            if last - self._current > max(self._current - first, 1) or first == self._current:
                last -= 1
            else:
                first += 1
        return clip_line(title, self.label_room)

    def _tab_line(self, first: int, last: int) -> Line:
        line: Line = [(f"{self.number} ", "bold primary" if self._active else "muted")]
        self._spans = {}

        def add(index: int, text: str, roles: str) -> None:
            start = _TITLE_INDENT + line_width(line)
            self._spans[index] = range(start, start + width(text))
            line.append((text, roles))

        if first:
            add(first - 1, "‹ ", "muted")
        for index in range(first, last + 1):
            line += [(_DIVIDER, "faint")] if index > first else []
            chosen = "bold primary" if self._active else "bold"
            add(index, self._tabs[index], chosen if index == self._current else "muted")
        if last < len(self._tabs) - 1:
            add(last + 1, " ›", "muted")
        return line

    def _text(self, line: Line) -> Text:
        return Text.assemble(*((visible(text), self.board.palette.style(roles)) for text, roles in line))

    def on_click(self, event: events.Click) -> None:
        if event.widget is self:
            tabs = [index for index, span in self._spans.items() if event.y == 0 and event.x in span]
            self.post_message(self.Clicked(self, tabs[0] if tabs else None))
