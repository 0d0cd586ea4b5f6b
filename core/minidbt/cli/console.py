"""A command's output on stdout and stderr."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TextIO

from minidbt.cli.streams import render, write_through
from minidbt.commands.shared.output import CommandOutput

if TYPE_CHECKING:
    from minidbt.events import Emit
    from minidbt.report.text import Line


class Console(CommandOutput):
    may_ask = True

    def __init__(self) -> None:
        # rich swaps the streams in `sys` while it draws.
        self._stdout = sys.stdout
        self._stderr = sys.stderr
        self._divert: Callable[[str], None] | None = None  # takes the terminal's text while progress is drawn
        super().__init__()

    def configure(self, flags: Mapping[str, Any]) -> None:
        super().configure(flags)
        self.is_live = self._stdout.isatty() and os.environ.get("TERM") != "dumb"
        # Projects set use_colors to true as a matter of course, which must not put escapes in a pipe.
        self._colour: bool = self.is_live and flags.get("use_colors", not os.environ.get("NO_COLOR"))

    def write(self, text: str) -> None:
        self._write_to(self._stdout, text)

    def write_lines(self, lines: Sequence[Line], aside: bool) -> None:
        stream = self._stderr if aside else self._stdout
        colour = self._colour and stream.isatty()
        self._write_to(stream, "".join(f"{render(line, colour)}\n" for line in lines))

    @property
    def room(self) -> int | None:
        """The terminal's width. Nothing is cut to fit a pipe."""
        if not self.is_live:
            return None
        import shutil

        return shutil.get_terminal_size().columns

    def ask(self, question: str, is_secret: bool = False) -> str | None:
        if not sys.stdin.isatty():
            return None
        try:
            if is_secret:
                from getpass import getpass

                return getpass(question)  # spaces may be part of it
            return input(question).strip()
        except EOFError:
            raise KeyboardInterrupt from None

    @contextmanager
    def progress(self, label: Callable[[str], str], stopping: Callable[[], bool]) -> Iterator[Emit | None]:
        if not self.is_live or self.json or not self.shows("info"):
            yield None
            return
        from minidbt.cli.progress import Progress

        with Progress(self._stdout, self._colour, label, stopping) as progress:
            self._divert = progress.print_above
            try:
                yield progress.see
            finally:
                self._divert = None

    def _write_to(self, stream: TextIO, text: str) -> None:
        if self._divert and stream.isatty():
            self._divert(text)
        else:
            write_through(stream, text)
