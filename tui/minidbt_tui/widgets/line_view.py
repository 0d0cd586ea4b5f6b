"""The base of every pane's body: lines made on demand, of which only those that changed are redrawn."""

from __future__ import annotations

from dataclasses import dataclass

from textual import events
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from minidbt.report.text import Line, line_width
from minidbt_tui.state.app_state import AppState

_SIDEWAYS_STEP = 8


class LineView(ScrollView, can_focus=True, inherit_bindings=False):
    ALLOW_SELECT = False

    @dataclass
    class Clicked(Message):
        view: LineView
        x: int
        row: int
        double: bool

    pinned = 0  # lines at the top that do not scroll

    def __init__(self, state: AppState, id: str | None = None) -> None:
        super().__init__(id=id)
        self.state = state
        self.count = 0
        self.cursor = 0
        self._widest_line = 0
        self._drawn: dict[int, tuple[Line, str]] = {}

    # What a pane defines

    def line(self, row: int) -> Line:
        """The content of a row, counted from the top of the whole text."""
        raise NotImplementedError

    def shade(self, row: int) -> str:
        """The roles to lay over a whole line."""
        return self.cursor_shade if row == self.cursor < self.count else ""

    def moved(self) -> None:
        """The user has moved the cursor."""

    def open(self) -> None:
        """Enter, or a double click."""

    def resized(self) -> None:
        self.reveal()

    def copied(self) -> str | None:
        """What the copy key takes from here, if not the node's name."""
        return None

    # Drawing

    @property
    def is_active(self) -> bool:
        return self.screen.focused is self

    @property
    def cursor_shade(self) -> str:
        return "cursor" if self.is_active else "resting"

    @property
    def room(self) -> Size:
        """The view's size without its scroll bar."""
        return self.size - (self.scrollbar_size_vertical, 0)

    @property
    def text_room(self) -> int:
        """The width to wrap text to. It is the same with and without a scroll bar."""
        return max(self.size.width - 3, 10)

    def set_extent(self, count: int, width: int = 0) -> None:
        """Set the number of lines and the width of the widest, which decide how far the view scrolls."""
        self.count = count
        self.cursor = max(0, min(self.cursor, count - 1))
        self._widest_line = width
        # A change of `virtual_size` lays the whole screen out again, so it stays 0 while the text fits.
        size = self.size
        scrolled_width = width if width >= size.width else 0
        scrolled_height = count if count > size.height else 0
        self.virtual_size = Size(scrolled_width, scrolled_height)

    def _content(self, y: int, top: int) -> tuple[Line, str]:
        row = y if y < self.pinned else y + top
        return (self.line(row), self.shade(row)) if row < self.count else ([], "")

    def render_line(self, y: int) -> Strip:
        left, top = self.scroll_offset
        line, shade = self._content(y, top)
        self._drawn[y] = (line, shade)
        palette = self.state.palette
        room = self.room.width
        if self._widest_line <= room or room < 3:
            return palette.strip(line, left, self.size.width, shade)
        # Text that runs past a side ends in a mark, so that a part is not read as the whole.
        whole = palette.strip(line, 0, max(line_width(line), left + room), shade)
        mark = palette.strip([("…", "muted")], 0, 1, shade)
        before = [mark] if whole.crop(0, left).text.strip() else []
        after = [mark] if whole.crop(left + room).text.strip() else []
        return Strip.join([*before, whole.crop(left + len(before), left + room - len(after)), *after])

    def redraw(self) -> None:
        """Repaint the lines in view that differ from what was last painted."""
        top = self.scroll_offset.y
        for y in range(self.size.height):
            if self._drawn.get(y) != self._content(y, top):
                self.refresh_line(y + top)

    def reveal(self, margin: int = 1) -> None:
        """Scroll the cursor into view."""
        height = self.room.height - self.pinned
        margin = min(margin, (height - 1) // 2)
        row = self.cursor - self.pinned
        if not -height < row - self.scroll_offset.y < 2 * height:  # after a long jump, centre the cursor
            margin = (height - 1) // 2
        if height > 0:
            self.scroll_at(y=min(max(self.scroll_offset.y, row + margin + 1 - height), row - margin))

    def scroll_at(self, x: int | None = None, y: int | None = None) -> None:
        """Scroll to this offset, without animation. None leaves that axis as it is."""
        if x not in (None, self.scroll_offset.x) or y not in (None, self.scroll_offset.y):
            self.scroll_to(x, y, animate=False, force=True)

    # Moving

    def move(self, dx: int, dy: int) -> bool:
        """Scroll sideways by `dx`, or else move the cursor by `dy`. False if there is nowhere to go."""
        if dx:
            before = self.scroll_offset.x
            self.scroll_at(x=before + dx * _SIDEWAYS_STEP)
            return self.scroll_offset.x != before
        return self.go_to(self.cursor + dy)

    def go_to(self, row: int) -> bool:
        """Move the cursor to this row, or the nearest that exists. False if it did not move."""
        row = max(self.pinned, min(row, self.count - 1))
        if row == self.cursor or row >= self.count:
            return False
        before = self.cursor
        self.cursor = row
        self.reveal()
        self.moved()
        self.cursor_left(before)
        return True

    def cursor_left(self, row: int) -> None:
        """Repaint after the cursor has moved away from `row`."""
        self.redraw()

    def click(self, x: int, row: int, double: bool) -> None:
        if row < self.count:
            self.go_to(row)
            if double:
                self.open()

    def on_click(self, event: events.Click) -> None:
        if offset := event.get_content_offset(self):
            row = offset.y if offset.y < self.pinned else offset.y + self.scroll_offset.y
            self.post_message(self.Clicked(self, offset.x + self.scroll_offset.x, row, event.chain == 2))

    def on_resize(self) -> None:
        self.set_extent(self.count, self._widest_line)
        self.resized()
        self.redraw()

    def watch_show_vertical_scrollbar(self, shown: bool) -> None:
        if shown:  # a scroll bar that was hidden has missed every scroll
            self.vertical_scrollbar.position = self.scroll_y

    def watch_has_focus(self, _has_focus: bool) -> None:
        self.redraw()  # in place of Textual's own, which applies the whole stylesheet again
