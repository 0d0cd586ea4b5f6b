"""Where a handler writes: text for people, or a JSON object a line."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import msgspec
from msgspec.structs import replace

from minidbt import DBT_VERSION, __version__
from minidbt.events import Emit, Event, Warned
from minidbt.report.problems import MOST_PROBLEMS_SHOWN, problem_lines, unshown_problems
from minidbt.report.text import Line, Span, escaped, paragraph, plain

if TYPE_CHECKING:
    from minidbt.commands.shared.json_log import Envelope
    from minidbt.errors import Problem
    from minidbt.resources.results import NodeResult

# A result is what the command was asked for, so no setting hides it.
Level = Literal["debug", "info", "warn", "error", "result"]
_RANKS = {"debug": 0, "info": 1, "warn": 2, "error": 3, "none": 4, "result": 4}
MAIN_THREAD = "MainThread"


class CommandOutput(ABC):
    """A command's output, filtered by log level and written as text or JSON.

    A front end supplies `write`. It may override the other members under "For a front end", whose defaults
    suit a pipe.
    """

    def __init__(self) -> None:
        self.mask: Callable[[str], str] = str
        self.mask_code: Callable[[str], str] = str
        self.version_is_due = False  # if set, the JSON log starts with dbt's `MainReportVersion`
        self.results_only = False  # if set, all but results goes to stderr, so that they can be piped
        self.configure({})

    def configure(self, flags: Mapping[str, Any]) -> None:
        self.json: bool = flags.get("log_format") == "json"
        self.prints: bool = flags.get("print", True)
        level = flags.get("log_level", "info")
        if flags.get("quiet"):
            level = "error"
        elif flags.get("debug"):
            level = "debug"
        self._least_rank = _RANKS[level]
        if self.json and self.version_is_due:
            self.version_is_due = False
            message = f"minidbt {__version__}, for dbt {DBT_VERSION}"
            self.event("MainReportVersion", "info", message, {"version": f"={DBT_VERSION}", "log_version": 3})

    # For a front end

    is_live = False  # someone watches the lines as they come
    may_ask = False  # the command, or a program that it starts, may ask the user a question

    @abstractmethod
    def write(self, text: str) -> None:
        """Whole lines, exactly as they are."""

    def write_lines(self, lines: Sequence[Line], aside: bool) -> None:
        self.write("".join(f"{_unstyled(line)}\n" for line in lines))

    @property
    def room(self) -> int | None:
        """The width that lines should fit, if there is one."""
        return None

    def ask(self, question: str, is_secret: bool = False) -> str | None:
        """The user's answer, or None if there is nobody to ask. A secret is not shown as it is typed."""
        return None

    def progress(
        self, label: Callable[[str], str], stopping: Callable[[], bool]
    ) -> AbstractContextManager[Emit | None]:
        """A context that lasts as long as a run. It gives a function to call with each event, or None."""
        return nullcontext()

    # For a handler

    @property
    def invocation_id(self) -> str | None:
        """The id on each JSON line, which the command's run and artifacts must have too."""
        return self._envelope.invocation_id if self.json else None

    def shows(self, level: Level) -> bool:
        return _RANKS[level] >= self._least_rank

    def say(
        self,
        lines: Sequence[Line],
        level: Level = "info",
        name: str = "Note",
        data: Any = None,
        aside: bool = False,
    ) -> None:
        """Write the lines, if the log level shows `level`.

        `name` and `data` are for the JSON log. An `aside` goes to stderr, except in the JSON log.
        """
        if not self.shows(level):
            return
        if self.json:
            self._write_json(name, level, lines, data, MAIN_THREAD)
        elif lines:
            self.write_lines(lines, aside or (self.results_only and level != "result"))

    def event(self, name: str, level: Level, message: str, data: Any, thread: str = MAIN_THREAD) -> None:
        """One of dbt's events, which only the JSON log has."""
        if self.json and self.shows(level):
            self._write_json(name, level, paragraph(message), data, thread)

    def note(self, *spans: Span | str) -> None:
        """One line, at the level `info`."""
        self.say([[(span, "") if isinstance(span, str) else span for span in spans]])

    def masked(self, problem: Problem) -> Problem:
        hint = problem.hint and self.mask(problem.hint)
        return replace(problem, message=self.mask(problem.message), hint=hint)

    def warning(self, problem: Problem) -> None:
        problem = self.masked(problem)
        self.say(problem_lines(problem, ("Warning: ", "warning")), "warn", "Warned", {"problem": problem})

    def warn_of(self, event: Event) -> None:
        """An event handler that writes the warnings and ignores the rest."""
        if isinstance(event, Warned):
            self.warning(event.problem)

    def error(self, problem: Problem, quoted: Sequence[Line] = ()) -> None:
        problem = self.masked(problem)
        lines = [*problem_lines(problem, ("Error: ", "error")), *quoted]
        self.say(lines, "error", "Error", {"problem": problem}, aside=True)
        self.event("MainEncounteredError", "error", str(problem), {"exc": str(problem)})

    def errors(
        self, problems: Sequence[Problem], quote: Callable[[Problem], Sequence[Line]] = lambda problem: ()
    ) -> None:
        """Write every error as JSON, or only the first ones as text. `quote` gives an error's code."""
        shown = problems if self.json else problems[:MOST_PROBLEMS_SHOWN]
        for problem in shown:
            self.error(problem, quote(problem))
        if not self.json and (rest := unshown_problems(len(problems))):
            self.say([[(rest, "error")]], "error", aside=True)

    def cancelled(self) -> None:
        self.say([[("Cancelled.", "warning")]], "error", "Cancelled", aside=True)

    def document(self, name: str, data: Any, log_fields: Mapping[str, Any] | None = None) -> None:
        """The result of `--output json`. In the JSON log, `log_fields` make it one of dbt's events."""
        masked = self.masked_value(data)
        text = msgspec.json.format(_to_json(masked), indent=2)
        if not self.json:
            self.write(text + "\n")
        elif log_fields:
            self.event(name, "result", text, masked | log_fields)
        else:
            self.say([], "result", name, masked)

    def masked_value(self, value: Any) -> Any:
        """The value as JSON's own types, with its secrets masked. A number keeps all of its digits."""

        def as_written(number: str) -> msgspec.Raw | str:
            masked = self.mask_code(number)
            return msgspec.Raw(number.encode()) if masked == number else masked

        return self.masked_json(_to_json(value), as_written)

    def masked_json(self, text: str, parse_float: Callable[[str], Any] = float) -> Any:
        """Parse JSON and mask its secrets value by value: masking the text itself could make it invalid."""
        import json

        def hide(value: Any) -> Any:
            if isinstance(value, dict):
                return {self.mask_code(key): hide(item) for key, item in value.items()}
            if isinstance(value, list):
                return [hide(item) for item in value]
            if value is None or isinstance(value, bool | msgspec.Raw):
                return value
            masked = self.mask_code(str(value))
            return value if masked == str(value) else masked

        return hide(json.loads(text, parse_float=parse_float))

    @cached_property
    def _envelope(self) -> Envelope:
        from minidbt.commands.shared.json_log import Envelope

        return Envelope()

    def _write_json(self, name: str, level: Level, lines: Sequence[Line], data: Any, thread: str) -> None:
        message = "\n".join(map(_unstyled, lines)).strip("\n")
        if name == "Note":
            data = {"msg": message}
        shown_level = "info" if level == "result" else level
        info = self._envelope.info(name, shown_level, message, thread, self.mask_code)
        self.write(_to_json({"info": info, "data": data or {}}) + "\n")


def level_of(result: NodeResult) -> Level:
    if result.failed:
        return "error"
    return "warn" if result.status == "warn" else "info"


def _unstyled(line: Line) -> str:
    return escaped(plain(line))


def _to_json(value: Any) -> str:
    return msgspec.json.encode(value, enc_hook=str).decode()
