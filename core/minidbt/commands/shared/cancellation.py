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
        """That of a command that was cancelled."""

    def cancelling(self, cancel: Callable[[], None]) -> AbstractContextManager[None]:
        """Within this, a request only calls `cancel`, on another thread, and the handler goes on."""

    def wait_for(self, work: Callable[[], T]) -> T:
        """Do `work`, which may wait for the warehouse. A request stops its queries, and ends the command."""
