"""Runs the session off the UI thread, and hands back its answers and, in batches, its events."""

from __future__ import annotations

import asyncio
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from contextvars import copy_context
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from minidbt.errors import Cancelled, MinidbtError, Problem
from minidbt.events import Event, Paused, RunFinished
from minidbt.resources.nodes import Json
from minidbt.resources.request import Request

if TYPE_CHECKING:
    from minidbt.build.run import Run
    from minidbt.session import Session

T = TypeVar("T")
_BATCH_SECONDS = 0.08
_CLOSING_SECONDS = 10


@dataclass(frozen=True)
class Options:
    """What the command line says about the project to open."""

    project_dir: Path
    profiles_dir: Path | None = None
    profile: str | None = None
    target: str | None = None
    vars: Json | None = None

    def open(self) -> Session:
        from minidbt.session import Session

        return Session(
            self.project_dir, profiles_dir=self.profiles_dir, profile=self.profile, target=self.target,
            vars=self.vars,
        )  # fmt: skip


def problem_of(error: Exception) -> Problem:
    if isinstance(error, MinidbtError):
        return error.problem
    if isinstance(error, OSError):
        return Problem(str(error))
    return Problem(f"{type(error).__name__}: {error}", hint="This is a fault in minidbt.")


@dataclass(eq=False)
class _Job:
    work: Callable[[Session], Any]
    done: Callable[[Any], object]
    failed: Callable[[Problem], object]
    timer: asyncio.TimerHandle | None = None


class Bridge:
    """Its methods are called on the UI thread, and so are the callbacks, each through `deliver`."""

    def __init__(
        self,
        options: Options,
        deliver: Callable[[Callable[[], object]], object],
        complain: Callable[[Problem], object],
    ) -> None:
        self.options = options
        self._deliver, self._complain = deliver, complain
        self._loop = asyncio.get_running_loop()
        self._context = copy_context()  # Textual finds the app through it
        self._wanted: dict[str, _Job] = {}
        self._threads: dict[str, threading.Thread] = {}
        self._events: deque[Event] = deque()
        self._run: Run | None = None
        self._orders: list[Callable[[Run], object]] = []
        self._closed = False

    @cached_property
    def session(self) -> Session:
        return self.options.open()

    def post(self, callback: Callable[[], object]) -> None:
        """Call back on the UI thread, from any thread."""
        with suppress(RuntimeError):  # the app has gone
            self._loop.call_soon_threadsafe(
                lambda: self._closed or self._deliver(callback), context=self._context
            )

    # Questions

    def ask(
        self,
        lane: str,
        work: Callable[[Session], T],
        done: Callable[[T], object],
        failed: Callable[[Problem], object] | None = None,
        delay: float = 0,
    ) -> None:
        """A lane works on one question at a time, and only its latest question is answered."""
        self.drop(lane)
        job = self._wanted[lane] = _Job(work, done, failed or self._complain)
        if delay:
            job.timer = self._loop.call_later(delay, self._release, lane, job)
        else:
            self._begin(lane)

    def drop(self, lane: str) -> None:
        job = self._wanted.pop(lane, None)
        if job and job.timer:
            job.timer.cancel()

    def is_busy(self, *lanes: str) -> bool:
        """Whether any of these lanes, or any lane at all, has work."""
        busy = self._wanted.keys() | self._threads.keys()
        return not busy.isdisjoint(lanes) if lanes else bool(busy)

    def is_working(self, lane: str) -> bool:
        return lane in self._threads

    def _release(self, lane: str, job: _Job) -> None:
        job.timer = None
        self._begin(lane)

    def _begin(self, lane: str) -> None:
        job = self._wanted.get(lane)
        if job and not job.timer and lane not in self._threads:
            thread = threading.Thread(target=self._work, args=(lane, job, self.session), daemon=True)
            self._threads[lane] = thread
            thread.start()

    def _work(self, lane: str, job: _Job, session: Session) -> None:
        try:
            answer = partial(job.done, job.work(session))
        except Exception as error:
            answer = partial(job.failed, problem_of(error))
        self.post(partial(self._finish, lane, job, answer))

    def _finish(self, lane: str, job: _Job, answer: Callable[[], object]) -> None:
        del self._threads[lane]
        if self._wanted.get(lane) is job:
            del self._wanted[lane]
            answer()
        else:
            self._begin(lane)

    # Runs

    def start(self, request: Request, receive: Callable[[list[Event]], object]) -> None:
        """Start a run. `receive` gets its events in batches, of which the last ends with `RunFinished`."""
        self._run, self._orders = None, []
        threading.Thread(target=self._pump, args=(self.session, request, receive), daemon=True).start()

    def order(self, order: Callable[[Run], object]) -> None:
        """Tell the run something, now or as soon as it exists."""
        if self._run:
            order(self._run)
        else:
            self._orders.append(order)

    def _pump(self, session: Session, request: Request, receive: Callable[[list[Event]], object]) -> None:
        drain = partial(self._drain, receive)
        try:
            run = session.start(request)
            self.post(partial(self._adopt, run))
            for event in run:
                self._events.append(event)
                if isinstance(event, Paused | RunFinished):
                    self.post(drain)
                elif len(self._events) == 1:
                    self.post(partial(self._loop.call_later, _BATCH_SECONDS, self.post, drain))
        except Exception as error:
            cancelled = isinstance(error, Cancelled)
            self._events.append(RunFinished((), 0.0, None if cancelled else problem_of(error), cancelled))
            self.post(drain)

    def _adopt(self, run: Run) -> None:
        self._run = run
        for order in self._orders:
            order(run)

    def _drain(self, receive: Callable[[list[Event]], object]) -> None:
        batch = []
        while self._events:
            batch.append(self._events.popleft())
        if batch:
            if isinstance(batch[-1], RunFinished):
                self._run = None
            receive(batch)

    # Ending

    def reopen(self, options: Options) -> None:
        """Use a new session from now on. The old one's answers are dropped."""
        self._abandon()
        self.options, self.session = options, options.open()

    def close(self) -> None:
        """Stop what is under way, and wait until it has let go of the warehouse."""
        self._closed = True
        if self._run:
            self._run.cancel()
            self._threads["run"] = threading.Thread(target=self._run.wait, daemon=True)
            self._threads["run"].start()
        self._abandon()
        for lane, thread in self._threads.items():
            thread.join(_CLOSING_SECONDS if lane == "run" else 1)

    def _abandon(self) -> None:
        for lane in list(self._wanted):
            self.drop(lane)
        if self._threads:
            self.session.cancel_queries()
