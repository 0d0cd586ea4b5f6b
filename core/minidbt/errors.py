"""The errors that users see. Each carries where it happened and, if possible, what to do."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Self

import msgspec


class Problem(msgspec.Struct, frozen=True):
    """An error or a warning as a value. `path` is relative to the project's folder."""

    message: str
    path: str | None = None
    line: int | None = None
    hint: str | None = None
    name: str | None = None  # a warning's name, which `warn_error_options` can list: dbt's, if it has one

    @property
    def location(self) -> str:
        if self.path and self.line:
            return f"{self.path}:{self.line}"
        return self.path or ""

    def __str__(self) -> str:
        text = f"{self.location}: {self.message}" if self.path else self.message
        return f"{text}\n{self.hint}" if self.hint else text


class MinidbtError(Exception):
    """An error for the user to mend. When loading a project finds several, the first is raised."""

    further_problems: tuple[Problem, ...] = ()  # those that the same load found after this one
    # What raised it, if many nodes may share that: a macro's line, say. A load reports such an error once.
    shared_cause: str | None = None

    def __init__(
        self, message: str, path: str | None = None, line: int | None = None, hint: str | None = None
    ) -> None:
        super().__init__(message)
        self.message = message
        self.path = path
        self.line = line
        self.hint = hint

    @classmethod
    def of(cls, problem: Problem) -> Self:
        error = cls(problem.message, hint=problem.hint)
        return error.at(problem.path, problem.line)

    @property
    def problem(self) -> Problem:
        return Problem(self.message, self.path, self.line, self.hint)

    @property
    def problems(self) -> tuple[Problem, ...]:
        """Its own problem, then the further ones."""
        return (self.problem, *self.further_problems)

    def at(self, path: str | None, line: int | None = None) -> Self:
        """Add a place, unless the error already has one."""
        if self.path is None:
            self.path = path
            self.line = self.line or line
        return self

    def __str__(self) -> str:
        return str(self.problem)


class UsageError(MinidbtError):
    """A flag, selector or argument is wrong."""


class ProjectError(MinidbtError):
    """A file of the project, or its profile, is wrong."""


class EncodingError(ProjectError):
    """A file is not UTF-8."""


class TemplateError(MinidbtError):
    """Jinja could not be rendered."""

    source: str | None = None  # the YAML value that failed, by which its line can be found


class DatabaseError(MinidbtError):
    """The warehouse refused a statement. `sql_line` counts from 1 within `sql`."""

    def __init__(
        self, message: str, sql: str | None = None, sql_line: int | None = None, hint: str | None = None
    ) -> None:
        super().__init__(message, hint=hint)
        self.sql = sql
        self.sql_line = sql_line


class Offline(DatabaseError):
    """A call that only looks has no connection to the warehouse. The message says why."""


class Cancelled(MinidbtError):
    def __init__(self) -> None:
        super().__init__("Cancelled.")


def offline_warning(cause: Problem) -> Problem:
    """What a command says, once, when it goes on without the warehouse."""
    return msgspec.structs.replace(cause, message=f"Working offline. {cause.message}", name="Offline")


def did_you_mean(word: str, known: Iterable[str], cutoff: float = 0.7) -> str | None:
    """A hint that names the closest of the `known` words, if any is close."""
    from difflib import get_close_matches

    close = get_close_matches(word, list(known), n=1, cutoff=cutoff)
    return f"Did you mean '{close[0]}'?" if close else None
