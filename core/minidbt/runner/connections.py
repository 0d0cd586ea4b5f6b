"""A run's connections: one for each thread, all closed together so that no lock stays."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Literal

from minidbt.adapters.base.adapter import Adapter
from minidbt.adapters.base.connection import Connection
from minidbt.adapters.base.connector import Connector
from minidbt.errors import Cancelled, DatabaseError
from minidbt.resources.secrets import Secrets

if TYPE_CHECKING:
    from minidbt.runner.reuse.decisions import Reuse

Access = Literal["read", "dry_run", "write"]  # what a dry run writes is undone
_RESTART_SECONDS = 15.0  # how long a server that dropped a connection has to come back


class Connections:
    """With `reuse`, one more watches the warehouse: it is opened first and closed last."""

    def __init__(self, adapter: Adapter, reuse: Reuse | None, secrets: Secrets, access: Access) -> None:
        self._adapter = adapter
        self._reuse = reuse
        self._secrets = secrets
        self.access = access
        self._open: dict[int, Connection] = {}
        self._watcher: Connection | None = None
        self._connector = Connector(adapter)
        self._lost_at: float | None = None  # unless a connection has been made since

    def get(self) -> Connection:
        """This thread's, even if it is lost: a new session would lack what the node has set up."""
        connection = self.current()
        if connection is None:
            connection = self._open[self._owner()] = self._connect_patiently()
        if self._connector.cancelled:
            raise Cancelled
        return connection

    def live(self, greet: Callable[[Connection], None]) -> Connection:
        """For work that has not begun. If `greet` finds the connection dead, it is tried on a new one."""
        connection = self.get()
        try:
            if not connection.lost:
                greet(connection)
                return connection
        except DatabaseError:
            if not connection.lost:
                raise
        self._discard()
        connection = self.get()
        greet(connection)
        return connection

    def renew(self) -> None:
        """Give this thread a session with no settings or temporary tables of an earlier node's."""
        old = self.current()
        if old is None or old.in_transaction:
            return
        if old.lost:
            self._discard()
        elif old.reset_session() or old is self._watcher:
            return
        elif self._adapter.in_process:
            # The new one first: an embedded database closes with its last connection.
            with closing(self._open.pop(self._owner())), suppress(DatabaseError, Cancelled):
                self._open[self._owner()] = self._connect()
        else:
            self._discard()

    def current(self) -> Connection | None:
        return self._open.get(self._owner())

    def _discard(self) -> None:
        connection = self._open.pop(self._owner())
        if connection.lost:
            self._lost_at = self._lost_at or time.monotonic()
        connection.close()

    def _owner(self) -> int:
        # Where one thread works at a time, a second connection would count as another client.
        return 0 if self._adapter.max_threads == 1 else threading.get_ident()

    def _connect_patiently(self) -> Connection:
        lost_at = self._lost_at
        while True:
            try:
                connection = self._connect()
            except DatabaseError:
                if lost_at is None or time.monotonic() > lost_at + _RESTART_SECONDS:
                    raise
                time.sleep(0.25)
            else:
                self._lost_at = None
                return connection

    def _connect(self) -> Connection:
        if self.access != "write":
            reader = self._connector.connect(read_only=True)
            return self._adapter.dry_run_connection(reader) if self.access == "dry_run" else reader
        if self._reuse and self._watcher is None:
            self._watcher = self._connector.connect()
            self._reuse.watch(self._watcher)
            if self._adapter.max_threads == 1:
                return self._watcher
        return self._connector.connect()

    def cancel(self) -> None:
        self._connector.cancel()
        for connection in list(self._open.values()):
            connection.cancel()

    def close(self) -> None:
        watcher, self._watcher = self._watcher, None
        while self._open:
            if (connection := self._open.popitem()[1]) is not watcher:
                connection.close()
        if self._reuse and watcher:
            self._reuse.release(watcher, self._secrets)
