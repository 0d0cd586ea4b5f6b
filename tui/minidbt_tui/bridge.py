"""The app's one way to the session: it works off the UI thread, and hands back answers and events."""

from __future__ import annotations

import asyncio
import os
import sys
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from contextvars import copy_context
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from minidbt.errors import Cancelled, MinidbtError, Problem
from minidbt.events import Event, NodeFinished, Paused, RunFinished, RunStarted
from minidbt.resources.nodes import Json
from minidbt.resources.request import Request
from minidbt.session import Handle, Session, submit

if TYPE_CHECKING:
    from minidbt.session import Run

T = TypeVar("T")
_BATCH_SECONDS = 0.1
_RUN_NICENESS = 5
_CLOSING_RUN_SECONDS = 10
_CLOSING_JOB_SECONDS = 1


class Lane(NamedTuple):
    """Work of one kind. A lane does one job at a time, and only its latest job is answered."""

    name: str
    is_query: bool = False  # the cancel key stops it


# The lanes that several features use. A feature declares any other in its own folder.
TAB = Lane("tab", is_query=True)  # the content of a tab
PAGE = Lane("page", is_query=True)  # a page of the grid
TOTAL = Lane("total", is_query=True)  # the grid's row count, or its query's cost
COLUMN = Lane("column", is_query=True)  # the content of a dialog about columns
EXPORT = Lane("export", is_query=True)
FILTER = Lane("filter")
COMMAND = Lane("command")


@dataclass(frozen=True)
class Options:
    """What the command line says about the project to open."""

    project_dir: Path
    profiles_dir: Path | None = None
    profile: str | None = None
    target: str | None = None
    vars: Json | None = None
    target_path: Path | None = None
    env_dir: Path | None = None
    export_env: bool = False


def _open_session(options: Options) -> Session:
    return Session(
        options.project_dir,
        profiles_dir=options.profiles_dir,
        profile=options.profile,
        target=options.target,
        vars=options.vars,
        target_path=options.target_path,
        env_dir=options.env_dir,
        export_env=options.export_env,
    )


def problem_of(error: Exception, session: Session) -> Problem:
    """Any exception as something to show, with secrets masked. An unexpected one is called a bug."""
    if isinstance(error, MinidbtError):
        return error.problem
    if isinstance(error, OSError):
        return Problem(session.mask(str(error)))
    return Problem(session.mask(f"{type(error).__name__}: {error}"), hint="This is a bug in minidbt.")


@dataclass(eq=False)
class _Job:
    work: Callable[[Session], Any]
    done: Callable[[Any], object]
    failed: Callable[[Problem], object]
    timer: asyncio.TimerHandle | None = None


class Bridge:
    """Runs the session's work on other threads.

    Call its methods on the UI thread. Callbacks run on that thread too, each wrapped in `deliver`.
    """

    def __init__(
        self,
        options: Options,
        deliver: Callable[[Callable[[], object]], object],
        report_problem: Callable[[Problem], object],
    ) -> None:
        self.options = options
        # Is given `Session.why_offline` after each job, since any of them may have tried to connect.
        self.note_why_offline: Callable[[Problem | None], object] = lambda cause: None
        self._deliver = deliver
        self._report_problem = report_problem
        self._loop = asyncio.get_running_loop()
        self._context = copy_context()  # Textual finds the app through it
        self._wanted: dict[Lane, _Job] = {}  # each lane's latest job, until it is answered or cancelled
        self._working: dict[Lane, Handle[None]] = {}  # until its thread ends, even if it was cancelled
        self._events: deque[Event] = deque()
        self._run: Run | None = None
        self._event_reader: threading.Thread | None = None
        self._pending_orders: list[Callable[[Run], object]] = []
        self._drained_at = 0.0
        self._closed = False

    @cached_property
    def _session(self) -> Session:
        return _open_session(self.options)

    def post(self, callback: Callable[[], object]) -> None:
        """Call back on the UI thread, from any thread."""
        with suppress(RuntimeError):  # the app has gone
            self._loop.call_soon_threadsafe(self._deliver_if_open, callback, context=self._context)

    def post_later(self, seconds: float, callback: Callable[[], object]) -> asyncio.TimerHandle:
        """Call back after a while, unless the timer is cancelled or the app has closed."""
        return self._loop.call_later(seconds, self._deliver_if_open, callback)

    def _deliver_if_open(self, callback: Callable[[], object]) -> None:
        if not self._closed:
            self._deliver(callback)

    def mask(self, text: str) -> str:
        """The text without the project's secrets."""
        return self._session.mask(text)

    def problem_of(self, error: Exception) -> Problem:
        return problem_of(error, self._session)

    # Jobs

    def ask(
        self,
        lane: Lane,
        work: Callable[[Session], T],
        done: Callable[[T], object],
        failed: Callable[[Problem], object] | None = None,
        delay: float = 0,
    ) -> None:
        """Do `work` on a thread, and cancel the lane's earlier job. By default, a failure is reported."""
        self.interrupt(lane)
        job = _Job(work, done, failed or self._report_problem)
        self._wanted[lane] = job
        if delay:
            job.timer = self._loop.call_later(delay, self._delay_ended, lane, job)
        else:
            self._begin(lane)

    def ask_new_session(
        self, lane: Lane, options: Options, work: Callable[[Session], T], done: Callable[[T], object]
    ) -> None:
        """`ask`, but of a session that is opened for this job alone."""
        self.ask(lane, lambda _: work(_open_session(options)), done)

    def is_busy(self, *lanes: Lane) -> bool:
        """Whether any of these lanes, or any lane at all, has work."""
        busy = self._wanted.keys() | self._working.keys()
        if not lanes:
            return bool(busy)
        return not busy.isdisjoint(lanes)

    @property
    def query_lanes(self) -> list[Lane]:
        """The lanes with a query that is waiting or under way."""
        return [lane for lane in self._wanted.keys() | self._working.keys() if lane.is_query]

    def interrupt(self, *lanes: Lane) -> None:
        """Cancel these lanes' jobs, which are then not answered. Other lanes and the run go on."""
        for lane in lanes:
            job = self._wanted.pop(lane, None)
            if job and job.timer:
                job.timer.cancel()
            if handle := self._working.get(lane):
                handle.cancel()

    def _delay_ended(self, lane: Lane, job: _Job) -> None:
        job.timer = None
        self._begin(lane)

    def _begin(self, lane: Lane) -> None:
        job = self._wanted.get(lane)
        if job and not job.timer and lane not in self._working:
            self._working[lane] = submit(self._work, lane, job, self._session)

    def _work(self, lane: Lane, job: _Job, session: Session) -> None:
        try:
            answer = partial(job.done, job.work(session))
        except Exception as error:
            answer = partial(job.failed, problem_of(error, session))
        self.post(partial(self._finish, lane, job, answer))

    def _finish(self, lane: Lane, job: _Job, answer: Callable[[], object]) -> None:
        del self._working[lane]
        if self._wanted.get(lane) is job:
            del self._wanted[lane]
            answer()
        else:
            self._begin(lane)  # the job that took its place, if any
        self.note_why_offline(self._session.why_offline)

    # Runs

    def start(self, request: Request, receive: Callable[[list[Event]], object]) -> None:
        """Start a run. `receive` gets its events in batches, of which the last ends with `RunFinished`."""
        self._run = None
        self._pending_orders = []
        self._event_reader = threading.Thread(
            target=self._read_events, args=(self._session, request, receive), daemon=True
        )
        self._event_reader.start()

    def order(self, order: Callable[[Run], object]) -> None:
        """Tell the run something, now or as soon as it exists."""
        if self._run:
            order(self._run)
        else:
            self._pending_orders.append(order)

    def _read_events(
        self, session: Session, request: Request, receive: Callable[[list[Event]], object]
    ) -> None:
        """On its own thread: start the run, and queue its events for the UI thread.

        Events are delivered in timed batches, except that the last result, a pause and the end go at once.
        """
        drain = partial(self._drain, receive)
        # On Linux this is per thread, and inherited: the run's threads get less CPU than the UI thread.
        if sys.platform == "linux":
            os.nice(_RUN_NICENESS)
        try:
            run = session.start(request)
            self.post(partial(self._run_started, run))
            if self._closed:
                run.cancel()
            unfinished = 0
            for event in run:
                self._events.append(event)
                if isinstance(event, RunStarted):
                    unfinished = len(event.nodes)
                elif isinstance(event, NodeFinished):
                    unfinished -= 1
                is_last_result = isinstance(event, NodeFinished) and not unfinished
                if is_last_result or isinstance(event, Paused | RunFinished):
                    self.post(drain)
                elif len(self._events) == 1:
                    self.post(partial(self._drain_soon, drain))
        except Exception as error:
            cancelled = isinstance(error, Cancelled)
            problem = None if cancelled else problem_of(error, session)
            self._events.append(RunFinished((), 0.0, problem, cancelled))
            self.post(drain)

    def _run_started(self, run: Run) -> None:
        self._run = run
        for order in self._pending_orders:
            order(run)

    def _drain_soon(self, drain: Callable[[], object]) -> None:
        wait = self._drained_at + _BATCH_SECONDS - self._loop.time()
        self._loop.call_later(max(wait, _BATCH_SECONDS / 10), self.post, drain)

    def _drain(self, receive: Callable[[list[Event]], object]) -> None:
        self._drained_at = self._loop.time()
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
        self.interrupt(*self._wanted, *self._working)
        self.options = options
        self._session = _open_session(options)

    def close(self) -> None:
        """Stop what is under way, and give it a moment to close its connections."""
        self._closed = True
        self.interrupt(*self._working)
        if self._run:
            self._run.cancel()
        if self._event_reader:
            self._event_reader.join(_CLOSING_RUN_SECONDS)
        for handle in self._working.values():
            with suppress(TimeoutError):
                handle.wait(_CLOSING_JOB_SECONDS)
