"""The line at the top, with the target and the run's progress, and the line at the bottom, with keys."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass

from textual import events
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from minidbt_tui import marks
from minidbt_tui.board import Board
from minidbt_tui.text import Line, clip, clip_line, duration, line_width, spread, wrap

_GERUNDS = {"build": "BUILDING", "test": "TESTING", "seed": "SEEDING", "compile": "COMPILING"}
_TALLEST_MESSAGE = 3


class HeaderBar(Widget):
    ALLOW_SELECT = False

    def __init__(self, board: Board) -> None:
        super().__init__()
        self.board = board
        self._drawn: Line = []

    def redraw(self) -> None:
        if self._drawn != header_line(self.board, self.size.width):
            self.refresh()

    def render_line(self, y: int) -> Strip:
        self._drawn = header_line(self.board, self.size.width)
        return self.board.palette.strip(self._drawn, 0, self.size.width)


def header_line(board: Board, room: int) -> Line:
    """The target is always named. The project's name, the bar and the words give way, in that order."""
    project, run = board.project, board.run
    name: Line = [(" " + clip(project.name if project else board.root.name, 28), "bold")]
    target: Line = []
    if project:
        facts = [project.target.type] * (project.target.type != project.target.name) + [
            "metered"
        ] * board.metered
        target = [
            (" " + project.target.name, "bold primary"),
            (f" ({', '.join(facts)})" if facts else "", "muted"),
        ]
    modes = [("build on save", board.build_on_save), ("pause on failure", board.pause_on_failure)]
    status = _status(board) + [(f"  ◆ {mode}", "secondary") for mode, is_on in modes if is_on]
    counts = _counts(board)
    left = [*name, (" ·" if target else "", "faint"), *target, ("   ", ""), *status]
    if line_width(left + counts) > room and target:
        left = [*target, ("  ", ""), *status]
    length = min(room - line_width(left + counts) - 3, 32)
    if run.started and board.is_running and length >= 6:
        done = length * sum(run.tally.values()) // max(len(run.started.nodes), 1)
        colour = "error" if run.tally.get("failed") else "warning" if run.paused else "primary"
        counts = [("━" * done, colour), ("─" * (length - done), "faint"), *counts]
    return spread(left, clip_line(counts, max(room - line_width(target), 0)), room)


def _status(board: Board) -> Line:
    run = board.run
    if run.paused:
        return [(" PAUSED ", "bold warning reverse"), (f" before {board.label(run.paused.next)}", "warning")]
    if board.is_running:
        command = run.started.command if run.started and not run.finished else ""
        return [(_GERUNDS.get(command, "RUNNING") if command else "STARTING", "bold primary")]
    if board.problem:
        return [("✗ does not parse ", "bold error"), (board.problem.location, "error")]
    if board.loading:
        return [("loading…", "muted")]
    if run.finished is None:
        return []
    if run.finished.cancelled:
        return [("CANCELLED", "bold warning")]
    return [("DONE", "bold success")] if run.finished.success else [("FAILED", "bold error")]


def _counts(board: Board) -> Line:
    run = board.run
    if run.started is None or (board.is_running and run.finished):
        return []
    line: Line = [(f"  {sum(run.tally.values())}/{len(run.started.nodes)}", "muted")]
    for outcome in ("done", "reused", "warned", "failed", "skipped"):
        if count := run.tally.get(outcome):
            mark, roles = marks.PHASES[outcome]
            line.append((f"  {mark} {count}", roles))
    if run.finished:
        line.append((f"  {duration(run.finished.seconds - board.paused_seconds)}", "muted"))
    elif board.running_since is not None and not run.paused:
        line.append((f"  {time.monotonic() - board.running_since - board.paused_seconds:.1f} s", "muted"))
    return [*line, (" ", "")]


class FooterBar(Widget):
    """The keys that apply now or, until the next key, a message."""

    ALLOW_SELECT = False

    @dataclass
    class Clicked(Message):
        action: str

    def __init__(self, board: Board) -> None:
        super().__init__()
        self.board = board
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
            lines = wrap(message, max(self.app.size.width, 20) - 2)[:_TALLEST_MESSAGE] if message else []
            if max(len(lines), 1) != max(len(self._message), 1):
                self.styles.height = max(len(lines), 1)
            self._message = lines
            self.refresh()

    def render_line(self, y: int) -> Strip:
        lines = [[(" ", ""), *line] for line in self._message] or [self._hint_line()]
        return self.board.palette.strip(lines[y] if y < len(lines) else [], 0, self.size.width)

    def _hint_line(self) -> Line:
        keymap = self.board.keymap
        parts = {
            action: [(f" {keymap.label(action)}", "bold primary"), (f" {words} ", "muted")]
            for action, words in self._hints
            if keymap.label(action)
        }
        while len(parts) > 1 and sum(map(line_width, parts.values())) > self.size.width:
            del parts[list(parts)[-2]]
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
