"""The only way out of a run: frozen values, with no wording or colour of their own."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from minidbt.errors import Problem
from minidbt.resources.results import NodeResult


class RunStarted(Struct, frozen=True, tag=True):
    command: str
    nodes: tuple[str, ...]  # those that will get a result, hooks too
    target: str
    threads: int
    invocation_id: str


class NodeStarted(Struct, frozen=True, tag=True):
    unique_id: str


class NodeFinished(Struct, frozen=True, tag=True):
    """Sent once the node's work is committed. A skipped node finishes without having started."""

    result: NodeResult


class Paused(Struct, frozen=True, tag=True):
    """Nothing is running, and the warehouse is released."""

    next: str
    reason: Literal["step", "breakpoint", "failure"]
    ready: tuple[str, ...]
    waiting: dict[str, tuple[str, ...]]  # each other unfinished node, and what it waits on


class Resumed(Struct, frozen=True, tag=True):
    """Edits during the pause may have changed which nodes will get a result."""

    added: frozenset[str] = frozenset()
    removed: frozenset[str] = frozenset()


class Logged(Struct, frozen=True, tag=True):
    """Text from a template's `log` or `print`, unless it is a `Noticed`."""

    text: str
    level: Literal["debug", "info", "print"]
    unique_id: str | None = None


class Noticed(Logged, frozen=True, tag=True):
    """News of the warehouse that is no fault of the project, such as a wait for a lock."""


class Warned(Struct, frozen=True, tag=True):
    problem: Problem
    unique_id: str | None = None


class RunFinished(Struct, frozen=True, tag=True):
    """Always the last event, and the only one if the run could not start."""

    results: tuple[NodeResult, ...]
    seconds: float  # without its pauses
    error: Problem | None = None  # what stopped the run as a whole
    cancelled: bool = False
    further_problems: tuple[Problem, ...] = ()  # if the project does not parse, those found after `error`

    @property
    def problems(self) -> tuple[Problem, ...]:
        """`error`, then the further ones."""
        return (self.error, *self.further_problems) if self.error else ()

    @property
    def success(self) -> bool:
        return not (self.error or self.cancelled or any(result.failed for result in self.results))


Event = RunStarted | NodeStarted | NodeFinished | Paused | Resumed | Logged | Warned | RunFinished
Emit = Callable[[Event], None]
