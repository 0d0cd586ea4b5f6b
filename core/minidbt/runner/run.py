"""A command under way on a thread of its own, which reports only through events."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from queue import Empty, SimpleQueue

from msgspec import Struct

from minidbt.context.workspace import Invocation
from minidbt.errors import Cancelled, MinidbtError, Problem
from minidbt.events import Event, RunFinished
from minidbt.graph.scheduler import Gate
from minidbt.resources.request import Request
from minidbt.resources.times import SIGNAL_CHECK_SECONDS
from minidbt.runner.execution import Execution, Prepared


class Host(Struct, frozen=True):
    """What a run needs from its session."""

    prepare: Callable[[Invocation], Prepared]  # load and select; called again after each pause
    observe: Callable[[Event], Event]  # sees each event first, and hides its secrets
    record: Callable[[Invocation, RunFinished], None]  # write the artifacts


class Run:
    """Starts when it is created. Its methods may be called from any thread."""

    def __init__(self, request: Request, host: Host, invocation_id: str | None = None) -> None:
        self.request = request
        self._host = host
        self._events: SimpleQueue[Event | None] = SimpleQueue()
        self._gate = Gate(request.paused, request.breakpoints, request.pause_on_failure)
        self._invocation = Invocation(request, self._emit)
        if invocation_id:
            self._invocation.id = invocation_id
        self._execution = Execution(self._invocation, self._gate, host.prepare)
        self._finished: RunFinished | None = None
        self._crash: BaseException | None = None
        self._thread = threading.Thread(target=self._main, name="main", daemon=True)
        self._thread.start()

    def __iter__(self) -> Iterator[Event]:
        """Each event once, as it happens. Ends after `RunFinished`."""
        while (event := self._next_event()) is not None:
            yield event
        self._events.put(None)  # so that a second iteration ends too
        self.wait()

    def wait(self) -> RunFinished:
        """Block until the run ends. Raises only for a bug in minidbt: other errors are in `RunFinished`."""
        while self._thread.is_alive():
            self._thread.join(SIGNAL_CHECK_SECONDS)
        if self._crash:
            raise self._crash
        assert self._finished
        return self._finished

    def step(self) -> None:
        """Let one more node start, then pause."""
        self._gate.open(1)

    def resume(self) -> None:
        """Continue a paused run, with whatever was edited meanwhile."""
        self._gate.open()

    def pause(self) -> None:
        """Start no more nodes. `Paused` follows when those under way are done."""
        self._gate.close()

    def cancel(self) -> None:
        """Start no more nodes, and interrupt those under way. It does not wait for them."""
        self._execution.cancel()

    def set_breakpoints(self, unique_ids: Iterable[str]) -> None:
        """Pause before each of these nodes. They replace the earlier breakpoints."""
        self._gate.breakpoints = frozenset(unique_ids)

    def set_pause_on_failure(self, pause: bool) -> None:
        self._gate.pause_on_failure = pause

    def _next_event(self) -> Event | None:
        """Waits in short intervals, so that Python can handle a signal such as Ctrl-C between them."""
        while True:
            try:
                return self._events.get(timeout=SIGNAL_CHECK_SECONDS)
            except Empty:
                continue

    def _emit(self, event: Event) -> None:
        self._events.put(self._host.observe(event))

    def _main(self) -> None:
        started = time.perf_counter()
        execution = self._execution

        def summary(problems: tuple[Problem, ...]) -> RunFinished:
            seconds = time.perf_counter() - started - self._gate.seconds_waited
            error = problems[0] if problems else None
            return RunFinished(tuple(execution.results), seconds, error, execution.cancelled, problems[1:])

        problems = self._attempt(execution.run)
        if execution.started and not self._crash:
            unrecorded = summary(problems)
            problems = self._attempt(lambda: self._host.record(self._invocation, unrecorded)) or problems
        finished = self._host.observe(summary(problems))
        assert isinstance(finished, RunFinished)
        self._finished = finished
        self._events.put(finished)
        self._events.put(None)

    def _attempt(self, step: Callable[[], None]) -> tuple[Problem, ...]:
        """The problems that stopped the step, if any. An unexpected exception is also kept for `wait`."""
        try:
            step()
        except Cancelled:
            pass
        except MinidbtError as error:
            return error.problems
        except OSError as error:
            path = str(error.filename) if error.filename else None
            return (Problem(f"{error.strerror or error}.", path),)
        except BaseException as crash:
            self._crash = crash
            return (Problem(f"minidbt failed unexpectedly: {crash!r}"),)
        return ()
