"""How a handler is stopped: by a signal in a terminal, or by a key in the app."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Protocol, TypeVar

T = TypeVar("T")


class Cancellation(Protocol):
    """Outside `cancelling`, a cancelled command ends at once, wherever its handler is."""

    @property
    def requested(self) -> bool: ...

    @property
    def exit_code(self) -> int:
        """The exit code of a cancelled command."""

    def cancelling(self, cancel: Callable[[], None]) -> AbstractContextManager[None]:
        """Within this, a cancellation only calls `cancel`, on another thread, and the handler goes on."""

    def wait_for(self, work: Callable[[], T]) -> T:
        """Do `work`, which may wait for the warehouse. Cancelling stops its queries and the command."""
