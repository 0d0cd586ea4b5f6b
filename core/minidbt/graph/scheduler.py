"""Starts each id once those that it waits for are done. It knows ids and states, not SQL."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Collection, Iterable, Mapping
from heapq import heappop, heappush
from typing import Literal, NamedTuple

from msgspec import Struct

PauseReason = Literal["step", "breakpoint", "failure"]


class Gate:
    """Decides whether a ready id may start. Stepping is nothing more than this."""

    def __init__(self, paused: bool, breakpoints: Iterable[str], pause_on_failure: bool) -> None:
        self.breakpoints = frozenset(breakpoints)
        self.pause_on_failure = pause_on_failure
        self.stopped = False
        self.seconds_waited = 0.0
        self._allowance: int | None = 0 if paused else None  # how many more ids may start; None is no limit
        self._reason: PauseReason = "step"
        self._passing: str | None = None  # the id whose breakpoint has already paused the run
        self._changed = threading.Condition()

    def refusal(self, key: str) -> PauseReason | None:
        """Why the id may not start now. None if it may, which uses up one step."""
        with self._changed:
            if self._allowance != 0 and key in self.breakpoints and key != self._passing:
                self.close("breakpoint")
            if self._allowance == 0:
                return self._reason
            if self._allowance:
                self._allowance -= 1
                self._reason = "step"
            return None

    def lets_through(self, key: str) -> bool:
        """Whether an id may start along with another, taking no step and causing no pause."""
        free = self._allowance is None and not (self.stopped or self.pause_on_failure)
        return free and key not in self.breakpoints

    def close(self, reason: PauseReason = "step") -> None:
        """Let no more ids start. Those that are running go on."""
        with self._changed:
            self._allowance = 0
            self._reason = reason

    def open(self, steps: int | None = None) -> None:
        """Allow `steps` more ids to start, or any number for None. With 0, none may."""
        with self._changed:
            if steps:
                self._allowance = steps + (self._allowance or 0)
            else:
                self._allowance = steps
            self._changed.notify_all()

    def stop(self) -> None:
        """End the run for good: no id starts again, and `wait` returns."""
        with self._changed:
            self.stopped = True
            self._changed.notify_all()

    def wait(self, before: str) -> None:
        """Until it is opened or stopped. The id that was held is then let past its breakpoint."""
        with self._changed:
            self._passing = before
            since = time.perf_counter()
            self._changed.wait_for(lambda: self.stopped or self._allowance != 0)
            self.seconds_waited += time.perf_counter() - since


class Halt(NamedTuple):
    """Where a run has paused: the id that is held, and for each id that is not ready, what it waits for."""

    next: str
    reason: PauseReason
    ready: tuple[str, ...]
    waiting: dict[str, tuple[str, ...]]


class Work(Struct, frozen=True):
    prerequisites: Mapping[str, Collection[str]]  # among ready ids, the earliest here goes first
    run: Callable[[str, WorkQueue], None]  # must `finish` the id, and any others that it takes
    skip: Callable[[str, str], None]  # an id, and the failed one above it
    unseen: Collection[str] = ()  # ids that the gate ignores: they go first, use no step and cause no pause


class Scheduler:
    """Remembers what is done, so that a paused run can go on with a graph that has changed."""

    def __init__(self, gate: Gate) -> None:
        self.gate = gate
        # For each finished id: None if it passed, and otherwise the failed id, itself or an ancestor.
        self.outcomes: dict[str, str | None] = {}

    def drive(self, work: Work, threads: int) -> Halt | None:
        """Run ids until all are done or the gate is stopped, and then give None.

        If the gate holds the next id, give a `Halt` as soon as nothing is running.
        """
        queue = WorkQueue(self, work, threads)
        queue.wait()
        if queue.crash:
            raise queue.crash
        return None if self.gate.stopped else queue.halt()


class WorkQueue:
    """The state of every id during one `drive`.

    Another thread is woken only when one is about to wait for the warehouse, since pure Python code
    runs faster on a single thread.
    """

    def __init__(self, scheduler: Scheduler, work: Work, threads: int) -> None:
        self._gate = scheduler.gate
        self._outcomes = scheduler.outcomes
        self._work = work
        self._changed = threading.Condition()
        self._most_workers = threads
        self._workers: list[threading.Thread] = []
        self._busy = 0
        self._asleep = 0
        self._held: PauseReason = "step"
        self.crash: BaseException | None = None
        self.tick = 0  # how many ids have finished
        self._waiting = {
            key: {other for other in others if other not in self._outcomes}
            for key, others in work.prerequisites.items()
            if key not in self._outcomes
        }
        self._rank = {key: -1 if key in work.unseen else rank for rank, key in enumerate(self._waiting)}
        self._dependents: dict[str, list[str]] = {key: [] for key in self._waiting}
        for key, others in self._waiting.items():
            for other in others:
                self._dependents[other].append(key)
        self._ready: dict[str, int] = {}  # each with the tick at which it became ready
        self._heap: list[tuple[int, str]] = []  # may still hold ids that were claimed
        self._release([key for key, others in self._waiting.items() if not others])

    def wait(self) -> None:
        self.wake()
        for worker in self._workers:  # the list grows while any of them is at work
            worker.join()

    def halt(self) -> Halt | None:
        ready = tuple(sorted(self._ready, key=lambda key: (self._rank[key], key)))
        waiting = {key: tuple(sorted(others)) for key, others in self._waiting.items() if others}
        return Halt(ready[0], self._held, ready, waiting) if ready else None

    # For `Work.run`

    def wake(self) -> None:
        """Have another thread take a ready id."""
        with self._changed:
            if self._ready and self._asleep:
                self._changed.notify()
            elif self._ready and len(self._workers) < self._most_workers:
                name = f"Thread-{len(self._workers) + 1} (worker)"  # as in dbt's results and logs
                self._workers.append(threading.Thread(target=self._serve, name=name, daemon=True))
                self._workers[-1].start()

    def claim(self, keys: Iterable[str]) -> list[str]:
        """Take those of `keys` that are ready."""
        with self._changed:
            taken = [key for key in keys if key in self._ready and self._gate.lets_through(key)]
            for key in taken:
                del self._ready[key]
            return taken

    def follow(self, accepts: Callable[[str], bool], ready_by: int) -> str | None:
        """Take the next id, if it was ready by that tick and no other thread is free for it."""
        with self._changed:
            key = self._first()
            if key is None or self._busy < self._most_workers or self._ready[key] > ready_by:
                return None
            return key if accepts(key) and self.claim([key]) else None

    def finish(self, key: str, passed: bool) -> None:
        """`passed` is whether those that wait for the id may go on."""
        with self._changed:
            self._release(self._finish(key, None if passed else key))

    # The workers' loop

    def _serve(self) -> None:
        while (key := self._take()) is not None:
            try:
                self._work.run(key, self)
            except BaseException as crash:
                self.crash = crash
                self._gate.stop()
            with self._changed:
                self._busy -= 1

    def _first(self) -> str | None:
        while self._heap and self._heap[0][1] not in self._ready:
            heappop(self._heap)
        return self._heap[0][1] if self._heap else None

    def _take(self) -> str | None:
        with self._changed:
            while not self._gate.stopped:
                if (key := self._first()) is not None:
                    refusal = None if key in self._work.unseen else self._gate.refusal(key)
                    if refusal is None:
                        self._busy += 1
                        del self._ready[key]
                        return key
                    self._held = refusal
                if not self._busy:
                    break
                self._asleep += 1
                self._changed.wait()
                self._asleep -= 1
            self._changed.notify_all()
            return None

    def _finish(self, key: str, failed: str | None) -> list[str]:
        self._outcomes[key] = failed
        self.tick += 1
        for dependent in self._dependents[key]:
            self._waiting[dependent].discard(key)
        return [dependent for dependent in self._dependents[key] if not self._waiting[dependent]]

    def _release(self, keys: list[str]) -> None:
        """Queue ids that wait for nothing more. One below a failure is skipped, with its descendants."""
        for key in keys:
            outcomes = map(self._outcomes.get, self._work.prerequisites[key])
            failed = next(filter(None, outcomes), None)
            if failed:
                self._work.skip(key, failed)
                keys += self._finish(key, failed)
            else:
                self._ready[key] = self.tick
                heappush(self._heap, (self._rank[key], key))
