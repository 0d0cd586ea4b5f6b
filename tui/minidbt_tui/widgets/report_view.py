"""The upper part of pane 4: wrapped lines, of which some lead somewhere."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from minidbt.report.text import Line, clip_line, plain, wrap
from minidbt_tui.bus import Bus
from minidbt_tui.content import Link, Paragraph
from minidbt_tui.messages import FollowCurrentLink, FollowLink, ShowParagraphs
from minidbt_tui.state.app_state import AppState
from minidbt_tui.widgets.line_view import LineView

_COPIED_WIDTH = 160


class ReportView(LineView):
    def __init__(self, state: AppState, bus: Bus, laid_out: Callable[[], object]) -> None:
        """`laid_out` is called when the number of lines may have changed."""
        super().__init__(state, id="report")
        self._send = bus.send
        self._paragraphs: Sequence[Paragraph] = ()
        self._lines: list[Paragraph] = []  # one for each row
        self._wrapped_at = 0
        self._is_log = False
        self._arranged = 0  # how many paragraphs have their lines
        self._laid_out = laid_out
        bus.subscribe(ShowParagraphs, self._show)
        bus.subscribe(FollowCurrentLink, lambda _: self.moved())

    @property
    def link(self) -> Link | None:
        return self._lines[self.cursor].link if self._lines else None

    @property
    def has_links(self) -> bool:
        return any(paragraph.link for paragraph in self._paragraphs)

    def _show(self, message: ShowParagraphs) -> None:
        paragraphs = message.paragraphs
        is_log = message.is_log
        if message.keep_place and paragraphs == self._paragraphs:
            return
        grown = is_log and paragraphs is self._paragraphs
        at_end = self.cursor >= self.count - 1 and self.scroll_offset.y >= self.max_scroll_y
        self._paragraphs = paragraphs
        self._is_log = is_log
        self._arrange(self._arranged if grown else 0)
        if is_log and (at_end or not grown):
            self.cursor = max(self.count - 1, 0)
            self.scroll_at(0, self.count)
        elif not message.keep_place and not grown:
            self.cursor = next((row for row, paragraph in enumerate(self._lines) if paragraph.link), 0)
            self.scroll_at(0, 0)
        self.redraw()

    def _arrange(self, start: int = 0) -> None:
        room = self.text_room
        self._wrapped_at = room
        if not start:
            self._lines = []
        for paragraph in self._paragraphs[start:]:
            if paragraph.wraps:
                self._lines += [
                    Paragraph(part, paragraph.link)
                    for part in wrap(paragraph.line(room), room, paragraph.indent)
                ]
            else:
                self._lines.append(paragraph)
        self._arranged = len(self._paragraphs)
        self.set_extent(len(self._lines))
        self._laid_out()

    def resized(self) -> None:
        if self._wrapped_at != self.text_room:
            self._arrange()
        self._laid_out()
        if self._is_log:
            self.go_to(self.count)
        if self.is_active or self._is_log:
            self.reveal(0)

    def line(self, row: int) -> Line:
        return [(" ", ""), *clip_line(self._lines[row].line(self.text_room), self.text_room)]

    def shade(self, row: int) -> str:
        return "cursor" if row == self.cursor and self.is_active else ""

    def move(self, dx: int, dy: int) -> bool:
        """A link that takes several rows is one step."""
        if dx:
            return False
        row = self.cursor + dy
        step = 1 if dy > 0 else -1
        while dy and self._continues_a_link(row):
            row += step
        if abs(dy) <= 1 and row >= self.count:  # past the last line: the grid below may take the focus
            return False
        return self.go_to(row)

    def _continues_a_link(self, row: int) -> bool:
        link = self._lines[row].link if 0 < row < self.count else None
        return link is not None and link is self._lines[row - 1].link

    def moved(self) -> None:
        if self.link:
            self._send(FollowLink(self.link, opened=False))

    def open(self) -> None:
        if self.link:
            self._send(FollowLink(self.link, opened=True))

    def click(self, x: int, row: int, double: bool) -> None:
        if row < self.count:
            self.go_to(row)
            self.open()

    def copied(self) -> str | None:
        paragraphs = self._lines[self.cursor : self.cursor + 1] if self._is_log else self._paragraphs
        return "\n".join(plain(paragraph.line(_COPIED_WIDTH)).rstrip() for paragraph in paragraphs)
