"""Connecting, in a way that a cancel can end."""

from __future__ import annotations

import threading
from dataclasses import dataclass

from minidbt.adapters.base.adapter import Adapter
from minidbt.adapters.base.connection import Connection
from minidbt.errors import Cancelled


@dataclass
class _Attempt:
    """What the thread that signs in hands over. Both are None until it has finished."""

    connection: Connection | None = None
    error: BaseException | None = None


class Connector:
    """Opens connections.

    No driver can be interrupted while it signs in, so that is done on a thread, which a cancel abandons.
    """

    def __init__(self, adapter: Adapter) -> None:
        self._adapter = adapter
        self.cancelled = False
        self._changed = threading.Condition()

    def cancel(self) -> None:
        with self._changed:
            self.cancelled = True
            self._changed.notify_all()

    def connect(self, read_only: bool = False) -> Connection:
        """Raises `Cancelled` as soon as `cancel` is called, even if the server has not answered."""
        if self.cancelled:
            raise Cancelled
        if self._adapter.in_process:
            # It waits for a locked file only briefly, and must not open the file after we have gone.
            return self._adapter.connect(read_only)
        attempt = _Attempt()
        threading.Thread(target=self._sign_in, args=(read_only, attempt), name="connect", daemon=True).start()
        with self._changed:
            self._changed.wait_for(lambda: attempt.connection or attempt.error or self.cancelled)
        if attempt.connection:
            return attempt.connection
        raise attempt.error or Cancelled

    def _sign_in(self, read_only: bool, attempt: _Attempt) -> None:
        connection = None
        error = None
        try:
            connection = self._adapter.connect(read_only)
        except BaseException as raised:
            error = raised
        with self._changed:
            if not self.cancelled:
                attempt.connection = connection
                attempt.error = error
                self._changed.notify_all()
                return
        if connection:  # nobody waits for it any more
            connection.close()
