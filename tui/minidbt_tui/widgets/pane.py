"""A frame with a number, tabs along its top and a note along its bottom.

It draws its own border: a new title in Textual's would redraw the whole pane on every cursor move.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from textual import events
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from minidbt.report.text import Line, clip_line, clip_middle, line_width, width
from minidbt_tui.messages import PaneId
from minidbt_tui.state.app_state import AppState
from minidbt_tui.widgets.line_view import LineView

_INDENT = 3  # the corner, a dash and a space
_DIVIDER = " │ "


class Pane(Widget):
    ALLOW_SELECT = False

    @dataclass
    class Clicked(Message):
        pane: Pane
        tab: int | None

    def __init__(self, state: AppState, pane_id: PaneId, title: str, *views: LineView) -> None:
        super().__init__(Widget(*views, classes="inside"))
        self.state = state
        self.pane_id = pane_id
        self.views = views
        self.placed = Region()
        self._tabs: Sequence[str] = (title,)
        self._current = 0
        self._note: Line = []
        self._active = False
        self._spans: dict[int, range] = {}  # the columns of each tab that is shown

    def place(self, region: Region) -> None:
        if region != self.placed:
            self.placed = region
            self.styles.offset = region.offset
            self.styles.width, self.styles.height = region.size
            self.refresh()

    def set_tabs(self, tabs: Sequence[str], current: int = 0) -> None:
        if (tabs, current) != (self._tabs, self._current):
            self._tabs = tabs
            self._current = current
            self.refresh(Region(0, 0, self.placed.width, 1))

    def set_note(self, note: Line) -> None:
        if note != self._note:
            self._note = note
            self.refresh(Region(0, self.placed.height - 1, self.placed.width, 1))

    def set_active(self, active: bool) -> None:
        if active != self._active:
            self._active = active
            self.refresh()

    @property
    def label_room(self) -> int:
        return max(self.placed.width - 2 * _INDENT, 0)

    def render_line(self, y: int) -> Strip:
        frame = "primary" if self._active else "frame"
        columns, rows = self.placed.size
        if y == 0:
            title = self._title()
            line = [("╭─ ", frame), *title, (f" {'─' * (columns - 5 - line_width(title))}╮", frame)]
        elif y < rows - 1:
            line = [(f"│{' ' * (columns - 2)}│", frame)]
        elif note := self._fitted_note():
            line = [(f"╰{'─' * (columns - 5 - line_width(note))} ", frame), *note, (" ─╯", frame)]
        else:
            line = [(f"╰{'─' * (columns - 2)}╯", frame)]
        return self.state.palette.strip(line, 0, self.size.width)

    def _fitted_note(self) -> Line:
        """A note in one piece, such as `file:line`, keeps both of its ends."""
        if len(self._note) == 1:
            return [(clip_middle(text, self.label_room), roles) for text, roles in self._note]
        return clip_line(self._note, self.label_room)

    def _title(self) -> Line:
        """The number and as many tabs as fit, dropping those furthest from the current one."""
        first = 0
        last = len(self._tabs) - 1
        while line_width(title := self._tab_line(first, last)) > self.label_room and first < last:
            if last - self._current > max(self._current - first, 1) or first == self._current:
                last -= 1
            else:
                first += 1
        return clip_line(title, self.label_room)

    def _tab_line(self, first: int, last: int) -> Line:
        line: Line = [(f"{self.pane_id + 1} ", "bold primary" if self._active else "muted")]
        self._spans = {}

        def add(index: int, text: str, roles: str) -> None:
            start = _INDENT + line_width(line)
            self._spans[index] = range(start, start + width(text))
            line.append((text, roles))

        if first:
            add(first - 1, "‹ ", "muted")
        for index in range(first, last + 1):
            if index > first:
                line.append((_DIVIDER, "frame"))
            chosen = "bold primary" if self._active else "bold"
            add(index, self._tabs[index], chosen if index == self._current else "muted")
        if last < len(self._tabs) - 1:
            add(last + 1, " ›", "muted")
        return line

    def on_click(self, event: events.Click) -> None:
        if not self.region.shrink((1, 1, 1, 1)).contains_point(event.screen_offset):
            x, y = event.screen_offset - self.region.offset
            tabs = [index for index, span in self._spans.items() if y == 0 and x in span]
            self.post_message(self.Clicked(self, tabs[0] if tabs else None))
