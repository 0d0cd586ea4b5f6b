"""Ctrl+C, SIGTERM and a closed terminal all stop the work gracefully."""

from __future__ import annotations

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from minidbt.session import submit

T = TypeVar("T")

# A wrapper such as `timeout` passes on the Ctrl+C that the terminal has sent us too.
_SAME_PRESS_SECONDS = 0.3


class Signals:
    """The `Cancellation` of a command in a terminal."""

    def __init__(self) -> None:
        self._received: int | None = None
        self._received_at = 0.0
        self._cancel: Callable[[], None] | None = None

    @property
    def requested(self) -> bool:
        return self._received is not None

    @property
    def exit_code(self) -> int:
        return 128 + (self._received or signal.SIGINT)

    @contextmanager
    def installed(self) -> Iterator[None]:
        """Handle the signals within this, and restore the earlier handlers after it."""
        known = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
        # One that is ignored stays so: that is how `nohup` works.
        handled = [number for number in known if signal.getsignal(number) != signal.SIG_IGN]
        before = {number: signal.signal(number, self._on_signal) for number in handled}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    @contextmanager
    def cancelling(self, cancel: Callable[[], None]) -> Iterator[None]:
        """Within this, a signal calls `cancel` instead of raising. A second Ctrl+C still raises."""
        outer = self._cancel
        self._cancel = cancel
        try:
            yield
        finally:
            self._cancel = outer

    def wait_for(self, work: Callable[[], T]) -> T:
        """Do `work` on another thread: signals are not handled while this one is inside a driver."""
        handle = submit(work)
        try:
            return handle.wait()
        except KeyboardInterrupt:
            handle.cancel()
            raise

    def _on_signal(self, number: int, _frame: object) -> None:
        if self._received is None:
            self._received = number
            self._received_at = time.monotonic()
        elif number != signal.SIGINT or time.monotonic() - self._received_at < _SAME_PRESS_SECONDS:
            return
        else:
            raise KeyboardInterrupt
        if self._cancel is None:
            raise KeyboardInterrupt
        # Not on this thread, which may have been stopped while it held one of the run's locks.
        threading.Thread(target=self._cancel, daemon=True).start()
