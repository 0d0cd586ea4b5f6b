"""A run's connections: one for each thread, all closed together so that no lock is left behind."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Literal

from minidbt.adapters.base.adapter import Adapter
from minidbt.adapters.base.connection import Connection
from minidbt.adapters.base.connector import Connector, Purpose
from minidbt.errors import Cancelled, DatabaseError, Offline, Problem
from minidbt.resources.secrets import Secrets

if TYPE_CHECKING:
    from minidbt.runner.reuse.decisions import Reuse

Access = Literal["read", "dry_run", "write"]  # what a dry run writes is undone
_RESTART_SECONDS = 15.0  # how long a server that dropped a connection has to come back


class Connections:
    """Opens each thread's connection when it is first asked for.

    With `reuse` there is one more, the watcher, through which reuse notices other clients' writes.
    It is opened first and closed last.
    """

    def __init__(
        self, adapter: Adapter, reuse: Reuse | None, secrets: Secrets, access: Access, purpose: Purpose
    ) -> None:
        self._adapter = adapter
        self._reuse = reuse
        self._secrets = secrets
        self.access = access
        self._open: dict[int, Connection] = {}
        self._watcher: Connection | None = None
        self._connector = Connector(adapter, purpose)
        self._lost_at: float | None = None  # when a connection was lost; None once a new one is made

    @property
    def why_offline(self) -> Problem | None:
        """Set once a command that only looks has failed to connect."""
        return self._connector.failure

    def get(self) -> Connection:
        """This thread's connection. Raises `Cancelled` after `cancel`.

        A lost one is not replaced here, since a new session would lack the node's transaction and temporary
        tables.
        """
        connection = self.current()
        if connection is None:
            connection = self._open[self._owner()] = self._connect_with_retries()
        if self._connector.cancelled:
            raise Cancelled
        return connection

    def live(self, first_use: Callable[[Connection], None]) -> Connection:
        """This thread's connection, for work that has not begun, so that a lost one can be replaced.

        `first_use` is called with it, and once more with a new connection if that one turns out to be lost.
        """
        connection = self.get()
        try:
            if not connection.lost:
                first_use(connection)
                return connection
        except DatabaseError:
            if not connection.lost:
                raise
        self._discard()
        connection = self.get()
        first_use(connection)
        return connection

    def renew(self) -> None:
        """Give this thread a session with no settings or temporary tables of an earlier node's."""
        old = self.current()
        if old is None or old.in_transaction:
            return
        if old.lost:
            self._discard()
            return
        if old.reset_session() or old is self._watcher:  # the watcher must stay open
            return
        if self._adapter.in_process:
            # Open the new one before closing the old: an embedded database closes with its last connection.
            del self._open[self._owner()]
            with closing(old), suppress(DatabaseError, Cancelled):
                self._open[self._owner()] = self._connect()
        else:
            self._discard()

    def current(self) -> Connection | None:
        """This thread's connection, if it has one open."""
        return self._open.get(self._owner())

    def _discard(self) -> None:
        connection = self._open.pop(self._owner())
        if connection.lost:
            self._lost_at = self._lost_at or time.monotonic()
            self._adapter.reachability.is_confirmed = False
        connection.close()

    def _owner(self) -> int:
        """The calling thread's key in `_open`."""
        # With a single-threaded adapter all threads share one: reuse would take a second for another client.
        return 0 if self._adapter.max_threads == 1 else threading.get_ident()

    def _connect_with_retries(self) -> Connection:
        """Fails at once, unless a connection was lost recently and the server may be restarting."""
        lost_at = self._lost_at
        while True:
            try:
                connection = self._connect()
            except Offline:
                raise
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
        """Interrupt every statement under way, and refuse new connections. Any thread may call this."""
        self._connector.cancel()
        for connection in list(self._open.values()):
            connection.cancel()

    def close(self) -> None:
        """Close every connection. Reuse closes the watcher, and saves its record."""
        watcher = self._watcher
        self._watcher = None
        while self._open:
            _, connection = self._open.popitem()
            if connection is not watcher:
                connection.close()
        if self._reuse and watcher:
            self._reuse.release(watcher, self._secrets)
