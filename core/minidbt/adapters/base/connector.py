"""Connecting, in a way that a cancel can end."""

from __future__ import annotations

import threading

from minidbt.adapters.base.adapter import Adapter
from minidbt.adapters.base.connection import Connection
from minidbt.adapters.base.embedded import EmbeddedAdapter
from minidbt.errors import Cancelled


class Connector:
    """No driver can be interrupted while it signs in, so a thread that can be left behind does that."""

    def __init__(self, adapter: Adapter) -> None:
        self._adapter = adapter
        self.cancelled = False
        self._changed = threading.Condition()

    def cancel(self) -> None:
        with self._changed:
            self.cancelled = True
            self._changed.notify_all()

    def connect(self, read_only: bool = False) -> Connection:
        if self.cancelled:
            raise Cancelled
        if isinstance(self._adapter, EmbeddedAdapter):
            # It waits for a locked file only briefly, and must not open the file after we have gone.
            return self._adapter.connect(read_only)
        outcome: list[Connection | BaseException] = []
        threading.Thread(target=self._sign_in, args=(read_only, outcome), name="connect", daemon=True).start()
        with self._changed:
            self._changed.wait_for(lambda: outcome or self.cancelled)
        if not outcome:
            raise Cancelled
        if isinstance(outcome[0], BaseException):
            raise outcome[0]
        return outcome[0]

    def _sign_in(self, read_only: bool, outcome: list[Connection | BaseException]) -> None:
        result: Connection | BaseException
        try:
            result = self._adapter.connect(read_only)
        except BaseException as error:
            result = error
        with self._changed:
            if not self.cancelled:
                outcome.append(result)
                self._changed.notify_all()
                return
        if isinstance(result, Connection):
            result.close()
