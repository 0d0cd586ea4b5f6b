"""How SQLite changes a table's rows."""

from __future__ import annotations

from minidbt.adapters.base.changes import Changes


class SQLiteChanges(Changes):
    def as_stored(self, key: str) -> str:
        return f"+({key})"  # an expression takes on the affinity of the column that it is compared with
