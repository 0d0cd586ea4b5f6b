"""What SQLite statements change, from what its authorizer is asked while they are prepared."""

from __future__ import annotations

import re
import sqlite3
from typing import Any

from minidbt.adapters.base.sql_effects import Write
from minidbt.sql.clauses import split_at_name
from minidbt.sql.dialects import SQLITE
from minidbt.sql.lexer import tokens
from minidbt.sql.quoting import unquoted

_READING = frozenset({
    sqlite3.SQLITE_READ, sqlite3.SQLITE_SELECT, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE,
    sqlite3.SQLITE_TRANSACTION, sqlite3.SQLITE_SAVEPOINT, sqlite3.SQLITE_REINDEX, sqlite3.SQLITE_ANALYZE,
    sqlite3.SQLITE_CREATE_TEMP_INDEX, sqlite3.SQLITE_DROP_TEMP_INDEX,
})  # fmt: skip
_ON_ROWS = frozenset({sqlite3.SQLITE_INSERT, sqlite3.SQLITE_UPDATE, sqlite3.SQLITE_DELETE})
_ON_INDEXES = frozenset({sqlite3.SQLITE_CREATE_INDEX, sqlite3.SQLITE_DROP_INDEX})
_ON_RELATIONS = frozenset({
    sqlite3.SQLITE_CREATE_TABLE, sqlite3.SQLITE_CREATE_VIEW, sqlite3.SQLITE_CREATE_VTABLE,
    sqlite3.SQLITE_CREATE_TEMP_TABLE, sqlite3.SQLITE_CREATE_TEMP_VIEW,
    sqlite3.SQLITE_DROP_TABLE, sqlite3.SQLITE_DROP_VIEW, sqlite3.SQLITE_DROP_VTABLE,
    sqlite3.SQLITE_DROP_TEMP_TABLE, sqlite3.SQLITE_DROP_TEMP_VIEW,
})  # fmt: skip
_ON_TRIGGERS = frozenset({sqlite3.SQLITE_CREATE_TRIGGER, sqlite3.SQLITE_DROP_TRIGGER})
_REPORTING_PRAGMAS = re.compile(r"\w+_(x?info|list|check)")
_HARMLESS_PRAGMAS = re.compile(
    rf"{_REPORTING_PRAGMAS.pattern}|busy_timeout|cache_size|synchronous|wal_checkpoint"
)


class WriteRecorder:
    """An authorizer that allows everything, and notes what may change, also through triggers."""

    def __init__(self) -> None:
        self.statement = ""  # the one that is being prepared
        self.session_changed = False  # by a setting, an attached file or a temporary object
        self._writes: dict[Write, None] = {}

    def authorize(
        self, action: int, first: str | None, second: str | None, schema: str | None, _: Any
    ) -> int:
        sets_pragma = action == sqlite3.SQLITE_PRAGMA and second
        if sets_pragma and not _REPORTING_PRAGMAS.fullmatch(str(first).lower()):
            self.session_changed = True
        if write := _write_of(action, first, second, schema):
            self.note(write)
            if action == sqlite3.SQLITE_ALTER_TABLE and (renamed := _renamed_to(self.statement, write)):
                self.note(renamed)
        return sqlite3.SQLITE_OK

    def authorize_without_effect(self, action: int, *details: Any) -> int:
        """For a statement that is only prepared, which is when a pragma would take effect."""
        self.authorize(action, *details)
        return sqlite3.SQLITE_IGNORE if action == sqlite3.SQLITE_PRAGMA else sqlite3.SQLITE_OK

    def note(self, write: Write) -> None:
        self._writes[write] = None
        if write.kind in ("session", "temporary"):
            self.session_changed = True

    def take(self) -> list[Write]:
        """The writes noted since the last call."""
        writes, self._writes = self._writes, {}
        return list(writes)


def _write_of(action: int, first: str | None, second: str | None, schema: str | None) -> Write | None:
    """For one call of the authorizer. What `first` and `second` mean depends on the action."""
    if action in _READING:
        return None
    if action in _ON_ROWS:
        return _table_write(schema, first, same_table=True)
    if action in _ON_INDEXES:
        return _table_write(schema, second, same_table=True)
    if action in _ON_RELATIONS:
        return _table_write(schema, first, same_table=False)
    if action == sqlite3.SQLITE_ALTER_TABLE:
        return _table_write(first, second, same_table=False)
    if action in _ON_TRIGGERS:
        return Write("database")
    if action == sqlite3.SQLITE_PRAGMA:
        only_asks = second is None
        if only_asks or _HARMLESS_PRAGMAS.fullmatch(str(first).lower()):
            return None
    return Write("session")


def _renamed_to(sql: str, altered: Write) -> Write | None:
    """The write to a renamed table's new name, which the authorizer is not told.

    If the statement does not show that name plainly, anything in the database counts as written.
    """

    if "rename" not in sql.lower():
        return None
    _, action = split_at_name(sql.lower(), "table", SQLITE)
    words = [token.text for token in tokens(action, SQLITE) if token.text != ";"]
    if len(words) == 3 and words[:2] == ["rename", "to"]:
        new_name = unquoted(words[2])
        if new_name.isidentifier():
            return Write(altered.kind, (altered.name[0], new_name))
    return Write("database")


def _table_write(schema: str | None, table: str | None, same_table: bool) -> Write | None:
    name = (str(schema).lower(), str(table).lower())
    if name[1].startswith("sqlite_"):  # the catalog, which changes with every definition
        return None
    if name[0] == "temp":
        return Write("temporary", name)
    return Write("rows" if same_table else "relation", name)
