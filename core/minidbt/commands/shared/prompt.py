"""Commands that are typed at a prompt, inside a program that has a project open."""

from __future__ import annotations

import json
import shlex
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple, TypeVar

from minidbt.commands.shared.dispatch import dispatch, reporting_errors
from minidbt.commands.shared.flags import PROJECT
from minidbt.commands.shared.index import all_specs
from minidbt.commands.shared.output import CommandOutput
from minidbt.commands.shared.parsing import HelpText, parse
from minidbt.errors import Cancelled, UsageError
from minidbt.resources.request import Request
from minidbt.session import submit

T = TypeVar("T")

_PROGRAMS = (["minidbt"], ["dbt"])


class TypedCommand(NamedTuple):
    """`kind` says what to do with it.

    "help": show `text`. "endless": refuse it. "prints": use a `PrintingCommand`.
    "runs": start its `request_from_arguments` in the open session.
    """

    kind: Literal["help", "endless", "prints", "runs"]
    name: str = ""  # the command's own, not an alias
    text: str = ""


def split_line(line: str) -> list[str]:
    """The words of a line, as a shell splits them, without a leading `minidbt` or `dbt`."""
    try:
        return _without_program(shlex.split(line))
    except ValueError as error:
        raise UsageError(f"{error}.") from None


def identify(words: Sequence[str]) -> TypedCommand:
    """Check the words and say what they ask for. A mistake is a `UsageError`."""
    line = parse(words)
    if isinstance(line, HelpText):
        return TypedCommand("help", text=line.text)
    if line.name == "docs serve":
        return TypedCommand("endless", line.name)
    if line.runs in (None, "compile", "generate"):
        return TypedCommand("prints", line.name)
    return TypedCommand("runs", line.name)


def request_from_arguments(words: list[str], project_flags: Mapping[str, Any] | None = None) -> Request:
    """What the words ask of the open session, with the DBT_ variables and the project's `flags:`."""
    line = parse(_without_program(words))
    if isinstance(line, HelpText) or line.runs is None:
        names = ", ".join(spec.name for spec in all_specs() if spec.runs)
        raise UsageError("That command does not run nodes.", hint=f"Use one of: {names}.")
    for flag in PROJECT:
        if flag.name in line.typed:
            raise UsageError(f"{flag.names[0]} cannot be changed for one command of an open project.")
    return line.with_defaults(project_flags or {}).request()


def _without_program(words: list[str]) -> list[str]:
    return words[1:] if words[:1] in _PROGRAMS else words


class PrintingCommand:
    """A command run in this process, which gives the lines that it would write to a pipe.

    It has a session of its own. So it may name another target or other vars, and it leaves the results and
    the queries of the open session alone.
    """

    def __init__(
        self, words: Sequence[str], settings: Mapping[str, Any], on_line: Callable[[str], object]
    ) -> None:
        """`settings` are the open session's arguments, by name; the words may override them.

        `on_line` is called on another thread, and never after `run` has returned.
        """
        self._words = [*_project_words(settings), *words]
        self._output = _LineOutput(on_line)
        self._cancellation = _ThreadCancellation()
        self._has_ended = False
        self._ended_or_cancelled = threading.Event()

    def run(self) -> int:
        """Wait for the command, and give its exit code. Its errors are lines; only a bug is raised."""
        # A parse or a download cannot be interrupted, so the handler has a thread that can be left behind.
        handle = submit(self._work)
        self._ended_or_cancelled.wait()
        ends_by_itself = self._has_ended or self._cancellation.stop_gracefully()
        handle.cancel()
        if ends_by_itself:
            return handle.wait()
        self._output.cancelled()
        return self._cancellation.exit_code

    def cancel(self) -> None:
        """Make `run` return soon. It may be called from any thread, and does not wait."""
        self._cancellation.requested = True
        self._ended_or_cancelled.set()

    def _work(self) -> int:
        def command() -> int:
            if self._cancellation.requested:
                raise Cancelled
            return dispatch(self._words, self._output, self._cancellation)

        try:
            return reporting_errors(command, self._output, self._cancellation)
        finally:
            self._has_ended = True
            self._ended_or_cancelled.set()


def _project_words(settings: Mapping[str, Any]) -> Iterator[str]:
    for flag in PROJECT:
        if value := settings.get(flag.name):
            text = json.dumps(value, default=str) if flag.shape == "yaml" else value
            yield f"{flag.names[0]}={text}"


class _LineOutput(CommandOutput):
    def __init__(self, on_line: Callable[[str], object]) -> None:
        super().__init__()
        self._on_line = on_line
        self._lock = threading.RLock()
        self._ended = False

    def write(self, text: str) -> None:
        with self._lock:
            if not self._ended:
                for line in text.encode(errors="backslashreplace").decode().splitlines():
                    self._on_line(line)

    def cancelled(self) -> None:
        """Write "Cancelled." once, and drop whatever the abandoned handler writes after it."""
        with self._lock:
            super().cancelled()
            self._ended = True


class _ThreadCancellation:
    """The `Cancellation` of a `PrintingCommand`.

    Cancelling the handler's `Handle` stops its queries, so this has only to stop work inside `cancelling`.
    """

    exit_code = 130  # as after Ctrl+C

    def __init__(self) -> None:
        self.requested = False
        self._cancel: Callable[[], None] | None = None

    def stop_gracefully(self) -> bool:
        """Call the function given to `cancelling`, so that the handler ends by itself. False if none."""
        cancel = self._cancel
        if cancel is None:
            return False
        cancel()
        return True

    @contextmanager
    def cancelling(self, cancel: Callable[[], None]) -> Iterator[None]:
        outer = self._cancel
        self._cancel = cancel
        try:
            if self.requested:
                cancel()
            yield
        finally:
            self._cancel = outer

    def wait_for(self, work: Callable[[], T]) -> T:
        return work()
