"""A run's connections: one for each thread, all closed together so that no lock stays."""

from __future__ import annotations

import threading

from minidbt.adapters.base import Adapter
from minidbt.adapters.connection import Connection
from minidbt.errors import Cancelled


class Connections:
    def __init__(self, adapter: Adapter) -> None:
        self._adapter = adapter
        self._open: dict[int, Connection] = {}
        self._cancelled = False

    def get(self) -> Connection:
        thread = threading.get_ident()
        if thread not in self._open:
            self._open[thread] = self._adapter.connect()
        if self._cancelled:
            raise Cancelled
        return self._open[thread]

    def roll_back(self) -> None:
        """End whatever this thread's node left open."""
        if connection := self._open.get(threading.get_ident()):
            connection.rollback()

    def cancel(self) -> None:
        self._cancelled = True
        for connection in list(self._open.values()):
            connection.cancel()

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1].close()
