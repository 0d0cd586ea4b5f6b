"""A bar and the running nodes, below the finished lines, while a run goes on in a terminal."""

from __future__ import annotations

import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from contextlib import suppress
from typing import Self, TextIO

from minidbt import events
from minidbt.cli.streams import render, write_through
from minidbt.report.results import tally
from minidbt.report.text import Line
from minidbt.report.units import compact_duration

_FRAME_SECONDS = 0.08
_FRAMES_BEFORE_BAR = 5  # a short run ends before rich would have been imported
_BAR_CELLS = 24
_MOST_RUNNING = 6
_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"


class Progress:
    """Only its own thread writes to the terminal, once a frame, so drawing never blocks the run."""

    def __init__(
        self, stream: TextIO, colour: bool, label: Callable[[str], str], stopping: Callable[[], bool]
    ) -> None:
        self._stream = stream
        self._colour = colour
        self._label = label
        self._stopping = stopping
        self._pending: deque[str] = deque()
        self._running: dict[str, float] = {}
        self._statuses: Counter[str] = Counter()
        self._total = 0
        self._began = time.monotonic()
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._draw, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._thread.join()
        write_through(self._stream, self._take())

    def print_above(self, text: str) -> None:
        """Queue text to be written above the bar in the next frame."""
        self._pending.append(text)

    def see(self, event: events.Event) -> None:
        """Update the counts and the running nodes from an event."""
        match event:
            case events.RunStarted(nodes=nodes):
                self._total = len(nodes)
            case events.NodeStarted(unique_id):
                self._running[unique_id] = time.monotonic()
            case events.NodeFinished(result):
                self._running.pop(result.unique_id, None)
                self._statuses[result.status] += 1

    def _take(self) -> str:
        return "".join(self._pending.popleft() for _ in range(len(self._pending)))

    def _draw(self) -> None:
        for _ in range(_FRAMES_BEFORE_BAR):
            if self._ended.wait(_FRAME_SECONDS):
                return
            write_through(self._stream, self._take())
        from rich.console import Console as Screen
        from rich.live import Live
        from rich.segment import Segment, Segments
        from rich.text import Text

        screen = Screen(no_color=not self._colour)
        # An OSError means that the terminal was closed.
        with suppress(OSError), Live(console=screen, auto_refresh=False, transient=True) as live:
            while not self._ended.is_set():
                footer = "\n".join(render(line, self._colour) for line in self._footer())
                live.update(Text.from_ansi(footer, no_wrap=True, overflow="ellipsis"), refresh=True)
                if finished_lines := self._take():
                    screen.print(Segments([Segment(finished_lines)]), end="", crop=False)
                self._ended.wait(_FRAME_SECONDS)

    def _footer(self) -> list[Line]:
        now = time.monotonic()
        spinner = _SPINNER[int(now / _FRAME_SECONDS) % len(_SPINNER)]
        lines: list[Line] = [
            [
                (spinner, "primary"),
                (f"{compact_duration(now - since):>8}  ", "muted"),
                (self._label(unique_id), ""),
            ]
            for unique_id, since in list(self._running.copy().items())[:_MOST_RUNNING]
        ]
        elapsed = (f"  {compact_duration(now - self._began)}  ", "muted")
        if self._stopping():
            return [*lines, [], [("Cancelling… Ctrl+C again quits at once.", "warning")]]
        if not self._total:
            return [[(f"{spinner} ", "primary"), ("Reading the project", ""), elapsed]]
        statuses = Counter(dict(self._statuses))
        done = min(statuses.total(), self._total)
        filled = _BAR_CELLS * done // self._total
        bar: Line = [("━" * filled, "primary"), ("─" * (_BAR_CELLS - filled), "muted")]
        return [*lines, [], [*bar, (f" {done:,}/{self._total:,}", ""), elapsed, *tally(statuses)]]
