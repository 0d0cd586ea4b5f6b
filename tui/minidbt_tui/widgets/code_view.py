"""Pane 3: SQL with line numbers, a marked line and notes in the margin, or a node's documentation."""

from __future__ import annotations

from minidbt_tui.features.code.render import CodeDocument
from minidbt_tui.state.app_state import AppState
from minidbt_tui.text import Line, line_width, plain, spread, wrap
from minidbt_tui.widgets.line_view import LineView


class CodeView(LineView):
    def __init__(self, state: AppState) -> None:
        super().__init__(state, id="code")
        self.listing = CodeDocument()
        self._lines: list[Line] = []
        self._digits = 2

    def show(self, listing: CodeDocument) -> None:
        """The cursor stays where it is if this is only a newer form of the same text."""
        same = (listing.identity, listing.mark) == (self.listing.identity, self.listing.mark)
        self.listing = listing
        self._arrange()
        if not same:
            self.cursor = min(max((listing.mark or listing.start) - listing.first, 0), max(self.count - 1, 0))
            self._centre()
        self.refresh()

    @property
    def line_number(self) -> int:
        return self.cursor + self.listing.first

    def _centre(self) -> None:
        self.scroll_at(0, self.cursor - (self.size.height // 3 if self.listing.mark else 0))

    def _arrange(self) -> None:
        listing = self.listing
        self._digits = max(len(str(len(listing.lines) + listing.first)), 2)
        if listing.numbered:
            self._lines = listing.lines
            self.set_extent(len(self._lines), listing.width + self._digits + 4)
        else:
            self._lines = [
                part for line in listing.lines for part in wrap(line, self.text_room, _hanging(line))
            ]
            self.set_extent(len(self._lines))

    def resized(self) -> None:
        self._arrange()
        if self.line_number == self.listing.mark:
            self._centre()
        self.reveal(0)

    def line(self, row: int) -> Line:
        listing, number = self.listing, row + self.listing.first
        if not listing.numbered:
            return [(" ", ""), *self._lines[row]]
        marked = number == listing.mark
        pointer = ("▶", "bold error" if listing.is_fault else "bold warning") if marked else (" ", "")
        line = [pointer, (f"{number:>{self._digits}}  ", "" if marked else "faint"), *self._lines[row]]
        if note := listing.notes.get(number):
            note = [("  ", ""), *note, (" ", "")]
            return spread(line, note, max(self.room.width, line_width(line + note)))
        return line

    def shade(self, row: int) -> str:
        if row == self.cursor and self.is_active:
            return "cursor"
        if self.listing.numbered and row + self.listing.first == self.listing.mark:
            return "faulty" if self.listing.is_fault else "marked"
        return ""

    def copied(self) -> str | None:
        return self.listing.text or "\n".join(map(plain, self.listing.lines))


def _hanging(line: Line) -> int:
    """A line of several spans starts with a label, which its continuation keeps clear of."""
    return line_width(line[:1]) if len(line) > 1 else 0
