"""What is known of whether the warehouse answers, so that looking does not wait for it twice."""

from __future__ import annotations

from minidbt.errors import Problem

LIMIT_SECONDS = 5.0  # how long looking waits for a connection


class Reachability:
    """One for each adapter, so it lasts until the session ends or its profile changes."""

    def __init__(self) -> None:
        self.failure: Problem | None = None  # why the last attempt to connect failed
        self.is_confirmed = False  # the warehouse has answered, and no connection has been lost since
        self.has_signed_in = False  # once, so a later sign-in is no surprise
        self.limit_seconds = LIMIT_SECONDS

    def note_answer(self, seconds: float) -> None:
        """A warehouse that the user has waited for gets as long again, with room to spare."""
        self.failure = None
        self.is_confirmed = True
        self.has_signed_in = True
        self.limit_seconds = max(self.limit_seconds, 2 * seconds)

    def note_failure(self, problem: Problem) -> None:
        self.failure = problem
        self.is_confirmed = False
