"""Calls that run in the background, each of which can be cancelled alone.

Each handle has a thread and a `CancelScope`. A method of the session gets the scope of the thread that it
runs on from `current_scope`, and registers there how to stop its query. So no method takes a token to be
cancelled by, and one handle can cover a function that makes several calls.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Generic, ParamSpec, TypeVar

from minidbt.errors import Cancelled
from minidbt.resources.times import SIGNAL_CHECK_SECONDS

P = ParamSpec("P")
T = TypeVar("T")


class CancelScope:
    """Work that is cancelled together. It stays cancelled, so work that begins later is stopped too."""

    def __init__(self) -> None:
        self.cancelled = False
        self._stoppers: list[Callable[[], None]] = []
        self._lock = threading.Lock()

    def cancel(self) -> None:
        with self._lock:
            if self.cancelled:
                return
            self.cancelled = True
            stoppers = list(self._stoppers)
        for stop in stoppers:
            stop()

    def raise_if_cancelled(self) -> None:
        if self.cancelled:
            raise Cancelled

    @contextmanager
    def on_cancel(self, stop: Callable[[], None]) -> Iterator[None]:
        """Within this, a cancel calls `stop`, which must not wait. After a cancel, it is called at once."""
        with self._lock:
            self._stoppers.append(stop)
            already_cancelled = self.cancelled
        try:
            if already_cancelled:
                stop()
            yield
        finally:
            with self._lock:
                self._stoppers.remove(stop)


class _ThreadState(threading.local):
    scope: CancelScope | None = None


_this_thread = _ThreadState()


def current_scope() -> CancelScope:
    """The scope of the handle that this thread belongs to; else a new one, which nobody will cancel."""
    return _this_thread.scope or CancelScope()


class Handle(Generic[T]):
    """A call under way, from `submit`. Its methods may be called from any thread, and more than once."""

    def __init__(self, call: Callable[[], T]) -> None:
        self._scope = CancelScope()
        self._ended = threading.Event()
        self._result: T
        self._error: BaseException | None = None
        threading.Thread(target=self._main, args=(call,), name="call", daemon=True).start()

    @property
    def done(self) -> bool:
        return self._ended.is_set()

    def cancel(self) -> None:
        """Stop this call and no other. One cancel is enough, whenever it comes, and it does not wait."""
        self._scope.cancel()

    def wait(self, timeout: float | None = None) -> T:
        """The call's result or its error, once it has ended and closed its connection.

        A call that was stopped raises `Cancelled`. After `timeout` seconds this raises `TimeoutError`,
        and the call goes on.
        """
        if timeout is None:
            # In short waits, between which Python can handle a Ctrl+C.
            while not self._ended.wait(SIGNAL_CHECK_SECONDS):
                pass
        elif not self._ended.wait(timeout):
            raise TimeoutError(f"The call has not ended after {timeout} s.")
        if self._error is not None:
            raise self._error
        return self._result

    def _main(self, call: Callable[[], T]) -> None:
        _this_thread.scope = self._scope
        try:
            self._result = call()
        except BaseException as error:
            self._error = error
        self._ended.set()


def submit(function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Handle[T]:
    """Call `function` on a thread of its own, as in `submit(session.preview, "orders", limit=5)`.

    It may be a method of a session, `install_packages`, or a function of your own that calls several.
    A cancel stops the one of those calls that is under way, and each later one that loads or queries.
    It does not reach a `Run` from `Session.start`, nor another handle: each has its own `cancel`.
    """
    return Handle(partial(function, *args, **kwargs))
