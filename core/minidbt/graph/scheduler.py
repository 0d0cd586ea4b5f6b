"""Starts each id once those that it waits for are done. It knows ids and states, not SQL."""

from __future__ import annotations

import threading
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from heapq import heappop, heappush
from typing import Literal, NamedTuple

PauseReason = Literal["step", "breakpoint", "failure"]


class Gate:
    """Decides whether a ready id may start. Stepping is nothing more than this."""

    def __init__(self, paused: bool, breakpoints: Iterable[str], pause_on_failure: bool) -> None:
        self.breakpoints = frozenset(breakpoints)
        self.pause_on_failure = pause_on_failure
        self.stopped = False
        self._allowance: int | None = 0 if paused else None  # None is any number
        self._reason: PauseReason = "step"
        self._passing: str | None = None
        self._changed = threading.Condition()

    def refusal(self, key: str) -> PauseReason | None:
        with self._changed:
            if self._allowance != 0 and key in self.breakpoints and key != self._passing:
                self.close("breakpoint")
            if self._allowance == 0:
                return self._reason
            if self._allowance:
                self._allowance, self._reason = self._allowance - 1, "step"
            return None

    def close(self, reason: PauseReason = "step") -> None:
        with self._changed:
            self._allowance, self._reason = 0, reason

    def open(self, steps: int | None = None) -> None:
        with self._changed:
            self._allowance = steps and steps + (self._allowance or 0)
            self._changed.notify_all()

    def stop(self) -> None:
        with self._changed:
            self.stopped = True
            self._changed.notify_all()

    def wait(self, before: str) -> None:
        """Until it is opened or stopped. The id that was held is then let past its breakpoint."""
        with self._changed:
            self._passing = before
            self._changed.wait_for(lambda: self.stopped or self._allowance != 0)


class Halt(NamedTuple):
    next: str
    reason: PauseReason
    ready: tuple[str, ...]
    waiting: dict[str, tuple[str, ...]]


@dataclass(frozen=True)
class Work:
    prerequisites: Mapping[str, Collection[str]]  # among ready ids, the earliest here goes first
    run: Callable[[str], bool]  # gives whether those that wait for the id may go on
    skip: Callable[[str, str], None]  # an id, and the failed one above it
    unseen: Collection[str] = ()  # these take no step


class Scheduler:
    """Remembers what is done, so that a paused run can go on with a graph that has changed."""

    def __init__(self, gate: Gate) -> None:
        self.gate = gate
        self.outcomes: dict[str, str | None] = {}  # for each finished id, the failed id that it passes on

    def drive(self, work: Work, threads: int) -> Halt | None:
        """Until all is done, or the gate is stopped, or it holds the next id and nothing is running."""
        state = _Pass(self, work)
        workers = [
            threading.Thread(target=state.serve, name=f"Thread-{number + 1}", daemon=True)
            for number in range(min(threads, len(state.waiting)))
        ]
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
        if state.crash:
            raise state.crash
        return None if self.gate.stopped else state.halt()


class _Pass:
    def __init__(self, scheduler: Scheduler, work: Work) -> None:
        self._gate, self._outcomes, self._work = scheduler.gate, scheduler.outcomes, work
        self._changed = threading.Condition()
        self._running = 0
        self._held: PauseReason = "step"
        self.crash: BaseException | None = None
        self.waiting = {
            key: {other for other in others if other not in self._outcomes}
            for key, others in work.prerequisites.items()
            if key not in self._outcomes
        }
        self._rank = {key: -1 if key in work.unseen else rank for rank, key in enumerate(self.waiting)}
        self._dependents: dict[str, list[str]] = {key: [] for key in self.waiting}
        for key, others in self.waiting.items():
            for other in others:
                self._dependents[other].append(key)
        self._ready: list[tuple[int, str]] = []
        self._release([key for key, others in self.waiting.items() if not others])

    def serve(self) -> None:
        while (key := self._take()) is not None:
            passed = False
            try:
                passed = self._work.run(key)
            except BaseException as crash:
                self.crash = crash
                self._gate.stop()
            with self._changed:
                self._running -= 1
                self._release(self._finish(key, None if passed else key))
                self._changed.notify_all()

    def halt(self) -> Halt | None:
        ready = tuple(key for _, key in sorted(self._ready))
        waiting = {key: tuple(sorted(others)) for key, others in self.waiting.items() if others}
        return Halt(ready[0], self._held, ready, waiting) if ready else None

    def _take(self) -> str | None:
        with self._changed:
            while not self._gate.stopped:
                if self._ready:
                    key = self._ready[0][1]
                    refusal = None if key in self._work.unseen else self._gate.refusal(key)
                    if refusal is None:
                        self._running += 1
                        return heappop(self._ready)[1]
                    self._held = refusal
                if not self._running:
                    break
                self._changed.wait()
            return None

    def _finish(self, key: str, failed: str | None) -> list[str]:
        self._outcomes[key] = failed
        for dependent in self._dependents[key]:
            self.waiting[dependent].discard(key)
        return [dependent for dependent in self._dependents[key] if not self.waiting[dependent]]

    def _release(self, keys: list[str]) -> None:
        """Queue ids that wait for nothing more, or skip them and all below."""
        for key in keys:
            failed = next(filter(None, map(self._outcomes.get, self._work.prerequisites[key])), None)
            if failed:
                self._work.skip(key, failed)
                keys += self._finish(key, failed)
            else:
                heappush(self._ready, (self._rank[key], key))
