"""Where a handler writes: text for people, or a JSON object a line."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, Literal

import msgspec
from msgspec.structs import replace

from minidbt.events import Emit, Event, Warned
from minidbt.report.problems import MOST_PROBLEMS_SHOWN, problem_lines, unshown_problems
from minidbt.report.text import Line, Span, escaped, plain

if TYPE_CHECKING:
    from minidbt.errors import Problem

# A result is what the command was asked for, so no setting hides it.
Level = Literal["debug", "info", "warn", "error", "result"]
_RANKS = {"debug": 0, "info": 1, "warn": 2, "error": 3, "none": 4, "result": 4}


class CommandOutput(ABC):
    """A command's output, filtered by log level and written as text or JSON.

    A front end supplies `write`. It may override the other members under "For a front end", whose defaults
    suit a pipe.
    """

    def __init__(self) -> None:
        self.mask: Callable[[str], str] = str
        self.mask_code: Callable[[str], str] = str
        self.invocation_id: str | None = None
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

    def ask(self, question: str) -> str | None:
        """The user's answer, or None if there is nobody to ask."""
        return None

    def progress(
        self, label: Callable[[str], str], stopping: Callable[[], bool]
    ) -> AbstractContextManager[Emit | None]:
        """A context that lasts as long as a run. It gives a function to call with each event, or None."""
        return nullcontext()

    # For a handler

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
            info = {
                "name": name,
                "level": "info" if level == "result" else level,
                "msg": "\n".join(map(_unstyled, lines)).strip("\n"),
                "ts": datetime.now(UTC),
                "invocation_id": self.invocation_id,
            }
            self.write(_to_json({"info": info, "data": data or {}}) + "\n")
        elif lines:
            self.write_lines(lines, aside or (self.results_only and level != "result"))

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

    def document(self, name: str, data: Any) -> None:
        """The result of `--output json`."""
        masked = self.masked_json(_to_json(data))
        if self.json:
            self.say([], "result", name, masked)
        else:
            self.write(msgspec.json.format(_to_json(masked), indent=2) + "\n")

    def masked_json(self, text: str) -> Any:
        """Parse JSON and mask its secrets value by value: masking the text itself could make it invalid."""
        import json

        def hide(value: Any) -> Any:
            if isinstance(value, dict):
                return {self.mask_code(key): hide(item) for key, item in value.items()}
            if isinstance(value, list):
                return [hide(item) for item in value]
            if value is None or isinstance(value, bool):
                return value
            masked = self.mask_code(str(value))
            return value if masked == str(value) else masked

        return hide(json.loads(text))


def _unstyled(line: Line) -> str:
    return escaped(plain(line))


def _to_json(value: Any) -> str:
    return msgspec.json.encode(value, enc_hook=str).decode()
