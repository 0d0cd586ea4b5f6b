"""Ctrl+C, SIGTERM and a closed terminal all stop the work in good order."""

from __future__ import annotations

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")


class Signals:
    def __init__(self) -> None:
        self.received: int | None = None
        self._cancel: Callable[[], None] | None = None

    @property
    def exit_code(self) -> int:
        return 128 + (self.received or signal.SIGINT)

    @contextmanager
    def installed(self) -> Iterator[None]:
        known = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
        # One that is ignored stays so: that is how `nohup` works.
        heard = [number for number in known if signal.getsignal(number) != signal.SIG_IGN]
        before = {number: signal.signal(number, self._on_signal) for number in heard}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    @contextmanager
    def cancelling(self, cancel: Callable[[], None]) -> Iterator[None]:
        """Within this, a signal calls `cancel` instead of raising. A second Ctrl+C still raises."""
        self._cancel = cancel
        try:
            yield
        finally:
            self._cancel = None

    def wait_for(self, work: Callable[[], T], cancel: Callable[[], None]) -> T:
        """Do `work` on another thread: signals are not handled while this one is inside a driver."""
        from concurrent.futures import ThreadPoolExecutor

        pool = ThreadPoolExecutor(1)
        try:
            return pool.submit(work).result()
        except KeyboardInterrupt:
            cancel()
            raise
        finally:
            pool.shutdown(wait=False)

    def _on_signal(self, number: int, _frame: object) -> None:
        repeated = self.received is not None
        self.received = self.received or number
        if self._cancel is None or (repeated and number == signal.SIGINT):
            raise KeyboardInterrupt
        # Not on this thread, which may have been stopped while it held one of the run's locks.
        threading.Thread(target=self._cancel, daemon=True).start()
