"""Compiling on SQLite."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from minidbt.adapters.base.connection import Reply
from minidbt.adapters.base.dry_run import DryRun, cannot_be_undone
from minidbt.adapters.base.embedded import MEMORY
from minidbt.adapters.sqlite.connection import SQLiteConnection
from minidbt.errors import DatabaseError

# Without a journal there is no rollback. SQLite itself refuses `vacuum` within a transaction.
_LASTING_PRAGMAS = frozenset({"journal_mode", "auto_vacuum", "page_size"})


class SQLiteDryRun(DryRun, SQLiteConnection):
    _refused: str | None = None
    _asked: str | None = None  # the verb of a statement that would have begun or ended a transaction

    def _uri(self, file: Path | str) -> str:
        if isinstance(file, Path) and not file.exists():
            return MEMORY
        return super()._uri(file)

    def _authorizer(self) -> Callable[..., int]:
        return self._authorize

    def _authorize(self, action: int, first: str | None, second: str | None, *_: str | None) -> int:
        if action == sqlite3.SQLITE_TRANSACTION:
            self._asked = str(first).lower()
            return sqlite3.SQLITE_IGNORE
        if action == sqlite3.SQLITE_ATTACH and first not in ("", MEMORY) and not Path(first or "").is_file():
            self._refused = "this 'attach' of a new file"
        elif action == sqlite3.SQLITE_PRAGMA and second and str(first).lower() in _LASTING_PRAGMAS:
            self._refused = f"this 'pragma {first}'"
        else:
            return sqlite3.SQLITE_OK
        return sqlite3.SQLITE_DENY

    def _run(self, sql: str, fetch: bool, limit: int | None) -> Reply:
        if not self.driver.in_transaction:
            with self.unguarded():
                self.driver.execute("begin")
        self._refused = None
        self._asked = None
        try:
            reply = super()._run(sql, fetch, limit)
        except (sqlite3.Error, DatabaseError):
            if self._refused:
                raise cannot_be_undone(self._refused, sql) from None
            raise
        if self._asked:
            self._pretend(self._asked)
        return reply

    def reset_session(self) -> bool:
        return False  # a new connection costs little, since a dry run keeps no record for reuse

    def _undo(self) -> None:
        with self.uninterrupted(), self.unguarded(), suppress(sqlite3.Error):
            self.driver.rollback()
