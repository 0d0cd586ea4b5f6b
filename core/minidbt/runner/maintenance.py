"""Pauses the workers now and then in a long run, for upkeep that needs no transaction to be open."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

RELATIONS_BETWEEN = 50
_LONGEST_WAIT_SECONDS = 0.5  # a slow node must not keep the other threads idle


class MaintenanceBarrier:
    """Workers count each relation in `built`, and call `hold_if_due` between nodes."""

    def __init__(self) -> None:
        self.built = 0
        self._due = RELATIONS_BETWEEN
        self._working = 0
        self._holding = False
        self._changed = threading.Condition()

    @contextmanager
    def working(self) -> Iterator[None]:
        """Marks a worker as busy. Waits first if upkeep is under way."""
        with self._changed:
            while self._holding:
                self._changed.wait()
            self._working += 1
        try:
            yield
        finally:
            with self._changed:
                self._working -= 1
                if self._holding:  # nobody waits otherwise
                    self._changed.notify_all()

    def hold_if_due(self, upkeep: Callable[[], None]) -> None:
        """If enough has been built since last time, keep new work from starting and call `upkeep`.

        It is skipped this time if the busy workers do not finish soon.
        """
        if self.built < self._due:
            return
        with self._changed:
            if self._holding or self.built < self._due:
                return
            self._holding = True
            try:
                if self._changed.wait_for(lambda: not self._working, _LONGEST_WAIT_SECONDS):
                    upkeep()
            finally:
                # Upkeep takes longer as the catalog grows, so it gets rarer.
                self._due = self.built + max(RELATIONS_BETWEEN, self.built // 40)
                self._holding = False
                self._changed.notify_all()
