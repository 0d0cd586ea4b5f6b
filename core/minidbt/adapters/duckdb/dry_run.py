"""Compiling on DuckDB. The file is opened for writing only once a template needs that."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection as Cursor

from minidbt.adapters.base.connection import Reply
from minidbt.adapters.base.dry_run import DryRun, cannot_be_undone
from minidbt.adapters.base.embedded import MEMORY, OnlyQueries
from minidbt.adapters.duckdb.connection import ReadOnlyConnection, database_error, run_on, stopper
from minidbt.adapters.duckdb.instance import SharedDatabase
from minidbt.adapters.duckdb.read_only import nothing_inside_writes, only_reads
from minidbt.adapters.duckdb.settings import NodeSettings
from minidbt.adapters.duckdb.tokens import tokens
from minidbt.resources.rows import Rows
from minidbt.sql.quoting import text_of

_UNDONE_BY_ROLLBACK = frozenset({
    "SELECT", "INSERT", "UPDATE", "DELETE", "MERGE_INTO", "CREATE", "CREATE_FUNC", "ALTER", "DROP", "MULTI",
    "CALL", "SET", "VARIABLE_SET", "LOAD", "DETACH", "EXECUTE",
})  # fmt: skip
_SETS_AN_OUTPUT_FILE = re.compile(r"log_query_path|logging_storage|\w+_output")


class DuckDBDryRun(DryRun, ReadOnlyConnection):
    def __init__(self, shared: SharedDatabase) -> None:
        super().__init__(shared)
        self._writer: Cursor | None = None  # keeps the file open for writing, from node to node
        self._cursor: Cursor | None = None  # has the node's transaction
        self._held = ExitStack()
        self._settings = NodeSettings(shared.global_settings)

    def _send(self, sql: str, fetch: bool, limit: int | None) -> Reply:
        if self._cursor is None:
            with suppress(OnlyQueries):
                return super()._send(sql, fetch, limit)
        reply = Reply(Rows())
        lines_before = 0
        try:
            for statement in self._open().extract_statements(sql):
                reply = self._run_undoable(statement, fetch, limit)
                lines_before += statement.query.count("\n")
        except (duckdb.Error, UnicodeError) as error:
            problem = database_error(error, sql)
            if problem.sql_line:
                problem.sql_line += lines_before
            raise problem from None
        except ValueError:  # the Python client raises this for a type of statement that it does not know
            raise cannot_be_undone("this statement", sql) from None
        return reply

    def _run_undoable(self, statement: duckdb.Statement, fetch: bool, limit: int | None) -> Reply:
        words = [word for _, word in tokens(statement.query)]
        if statement.type.name == "TRANSACTION":
            self._pretend(words[0].lower())
            return Reply(Rows())
        cursor = self._open()
        if not _can_be_undone(cursor, statement, words):
            raise cannot_be_undone(f"this '{words[0].lower()}'", statement.query)
        with self.interruptible(stopper(cursor)):
            return run_on(cursor, self._settings.confined(cursor, statement.query), fetch, limit)

    def _open(self) -> Cursor:
        """The cursor that has the node's transaction, which is begun at the first call."""
        if self._cursor is None:
            shared = self._shared
            # A missing file is not created: `reading` then gives an empty database in memory.
            if self._writer is None and not shared.lacks_its_file:
                self._writer = shared.add_writer()
            with ExitStack() as held:
                held.enter_context(shared.one_dry_run)  # two that write the same table would conflict
                cursor = held.enter_context(shared.reading())  # closing it rolls back
                held.callback(self._settings.restore, cursor)
                held.callback(_roll_back, cursor)
                cursor.execute("begin")
                self._cursor = cursor
                self._held = held.pop_all()
        return self._cursor

    def _undo(self) -> None:
        self._cursor = None
        with self.uninterrupted():
            self._held.close()

    def reset_session(self) -> bool:
        return True  # the session ended with the node's cursor

    def close(self) -> None:
        self._undo()
        writer, self._writer = self._writer, None
        if writer:
            self._shared.remove_writer(writer)
        super().close()


def _roll_back(cursor: Cursor) -> None:
    with suppress(duckdb.Error):
        cursor.execute("rollback")


def _can_be_undone(cursor: Cursor, statement: duckdb.Statement, words: Sequence[str]) -> bool:
    kind = statement.type.name
    lowered = [word.lower() for word in words]
    if only_reads(cursor, statement.query):
        return True
    if not nothing_inside_writes(cursor, list(words)):
        return False
    if lowered[0] == "copy":
        return lowered[1] not in ("(", "from") and "to" not in lowered
    if kind == "ATTACH":
        return "read_only" in lowered or _attaches_no_new_file(words)
    if kind == "PREPARE":
        return not {"copy", "export", "attach"} & set(lowered)
    if kind == "CALL":
        return lowered[0] == "call"  # not `checkpoint`
    if kind == "SET":
        return not any(map(_SETS_AN_OUTPUT_FILE.fullmatch, lowered[:3]))
    if kind in ("CREATE", "DROP") and "secret" in lowered[:5]:
        return kind == "CREATE" and "persistent" not in lowered[:5] and "in" not in lowered
    return kind in _UNDONE_BY_ROLLBACK


def _attaches_no_new_file(words: Sequence[str]) -> bool:
    location = next((text_of(word) for word in words if word.startswith("'")), None)
    return location is not None and (location.startswith(MEMORY) or Path(location).expanduser().is_file())
