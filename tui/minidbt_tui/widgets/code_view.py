"""Pane 3: SQL with line numbers, a marked line and notes in the margin, or a node's documentation."""

from __future__ import annotations

from collections.abc import Sequence

from minidbt.report.text import Line, line_width, plain, spread, wrap
from minidbt_tui.content import CodeDocument
from minidbt_tui.state.app_state import AppState
from minidbt_tui.widgets.line_view import LineView


class CodeView(LineView):
    def __init__(self, state: AppState) -> None:
        super().__init__(state, id="code")
        self.document = CodeDocument()
        self._lines: Sequence[Line] = []
        self._digits = 2

    def show(self, document: CodeDocument) -> None:
        """The cursor stays where it is if this is only a newer form of the same text."""
        same = (document.identity, document.mark) == (self.document.identity, self.document.mark)
        self.document = document
        self._arrange()
        if not same:
            row = (document.mark or document.start) - document.first
            self.cursor = max(0, min(row, self.count - 1))
            self._centre()
        self.state.code_line = self.line_number
        self.refresh()

    def moved(self) -> None:
        self.state.code_line = self.line_number

    @property
    def line_number(self) -> int:
        return self.cursor + self.document.first

    def _centre(self) -> None:
        rows_above = self.size.height // 3 if self.document.mark else 0
        self.scroll_at(0, self.cursor - rows_above)

    def _arrange(self) -> None:
        document = self.document
        self._digits = max(len(str(len(document.lines) + document.first)), 2)
        if document.numbered:
            self._lines = document.lines
            self.set_extent(len(self._lines), document.width + self._digits + 4)
        else:
            self._lines = [
                part for line in document.lines for part in wrap(line, self.text_room, _hanging(line))
            ]
            self.set_extent(len(self._lines))

    def resized(self) -> None:
        self._arrange()
        if self.line_number == self.document.mark:
            self._centre()
        self.reveal(0)

    def line(self, row: int) -> Line:
        document = self.document
        number = row + self.document.first
        if not document.numbered:
            return [(" ", ""), *self._lines[row]]
        label = f"{number:>{self._digits}}  "
        if number == document.mark:
            pointer = ("▶", "bold error" if document.is_fault else "bold warning")
            line = [pointer, (label, ""), *self._lines[row]]
        else:
            line = [(" ", ""), (label, "faint"), *self._lines[row]]
        if note := document.notes.get(number):
            note = [("  ", ""), *note, (" ", "")]
            return spread(line, note, max(self.room.width, line_width(line + note)))
        return line

    def shade(self, row: int) -> str:
        if row == self.cursor and self.is_active:
            return "cursor"
        if self.document.numbered and row + self.document.first == self.document.mark:
            return "faulty" if self.document.is_fault else "marked"
        return ""

    def copied(self) -> str | None:
        return self.document.text or "\n".join(map(plain, self.document.lines))


def _hanging(line: Line) -> int:
    """The indent of a wrapped line's later rows: the width of its label, if it has several spans."""
    return line_width(line[:1]) if len(line) > 1 else 0
