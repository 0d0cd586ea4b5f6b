"""A connection to SQLite, where each schema is a file."""

from __future__ import annotations

import hashlib
import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from minidbt.adapters.base.connection import Reply
from minidbt.adapters.base.embedded import LOCK_WAIT_SECONDS, MEMORY, EmbeddedConnection, only_queries
from minidbt.adapters.base.sql_effects import Name, Write
from minidbt.adapters.sqlite.sql_text import whole_statements, with_backticks
from minidbt.adapters.sqlite.writes import WriteRecorder
from minidbt.errors import Cancelled, DatabaseError
from minidbt.resources.rows import Rows
from minidbt.sql.quoting import quoted

_READING_ACTIONS = frozenset(
    {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
)
_READING_PRAGMAS = frozenset({
    "table_info", "table_xinfo", "table_list", "index_list", "index_info", "index_xinfo",
    "foreign_key_list", "database_list", "function_list", "collation_list", "compile_options",
})  # fmt: skip
_MISSING_SCHEMA = re.compile(r'no such table: ([^.]+)\.|unknown database "?([^"]+)')
_BLAMED_TEXT = re.compile(r'near "(.+)":|no such \w+: (?:\w+\.)?(.+)|ambiguous column name: (.+)')


class SQLiteConnection(EmbeddedConnection):
    """`files` has a path, or the URI of a database in memory, for each schema that the profile names."""

    def __init__(
        self, files: Mapping[str, Path | str], folder: Path, extensions: Sequence[str], read_only: bool
    ) -> None:
        super().__init__(read_only)
        self._folder = folder
        self._names_only = False
        self._extensions = extensions
        self.writes = WriteRecorder()
        self._version_offsets: dict[str, int] = {}
        self.on_attach: Callable[[str, Path], None] | None = None
        self._open(files)

    def _open(self, files: Mapping[str, Path | str]) -> None:
        self.files = {"main": files["main"]}  # those attached so far
        try:
            self.driver = sqlite3.connect(
                self._uri(files["main"]),
                timeout=LOCK_WAIT_SECONDS,
                isolation_level=None,
                check_same_thread=False,
                uri=True,
                cached_statements=0,  # the authorizer is not asked about a cached statement
            )
        except (sqlite3.Error, OSError) as error:
            raise DatabaseError(f"Could not open {files['main']}: {error}.") from None
        try:
            with self.uninterrupted():
                self._set_up(files)
        except BaseException:
            self.driver.close()
            raise

    def _set_up(self, files: Mapping[str, Path | str]) -> None:
        self.driver.create_function("md5", 1, _md5, deterministic=True)
        with self.unguarded():
            # Otherwise a rename rewrites the views that read the table, and fails if any view dangles.
            self.execute("pragma legacy_alter_table = on")
        for extension in self._extensions:
            try:
                self.driver.enable_load_extension(True)
                self.driver.load_extension(extension)
                self.driver.enable_load_extension(False)
            except (sqlite3.Error, AttributeError) as error:
                raise DatabaseError(f"Could not load the extension {extension}: {error}") from None
        for schema, file in files.items():
            self._attach(schema, file)

    def reset_session(self) -> bool:
        """Reopen the driver's connection if a node changed it. `data_version` carries on across the two."""
        if not self.writes.session_changed:
            return True
        old = self.driver
        files = self.files
        on_attach = self.on_attach
        self.on_attach = None
        try:
            with self.unguarded():
                old.execute("pragma locking_mode = normal")  # an exclusive lock ends with the next read
                _data_versions(old, files)
            self._open(files)
            # The old one is asked last, so that no other client's commit falls between the two.
            first = _data_versions(self.driver, files)
            last = _data_versions(old, files)
        except (sqlite3.Error, DatabaseError) as error:
            if self.driver is not old:
                self.driver.close()
            self.driver = old
            self.files = files
            raise DatabaseError(f"Could not end a node's session on {files['main']}: {error}") from None
        finally:
            self.on_attach = on_attach
        old.close()
        for schema in files:
            offset = self._version_offsets.get(schema, 0)
            self._version_offsets[schema] = offset + last[schema] - first[schema]
        self.writes.session_changed = False
        return True

    def _uri(self, file: Path | str) -> str:
        if isinstance(file, str):
            return file
        if not self.read_only:
            file.parent.mkdir(parents=True, exist_ok=True)
            return file.as_uri()
        return f"{file.as_uri()}?mode=ro" if file.exists() else MEMORY

    @contextmanager
    def unguarded(self) -> Iterator[None]:
        """Lift the authorizer, for our own statements. A read-only connection's files stay read-only."""
        self.driver.set_authorizer(None)
        try:
            yield
        finally:
            self.driver.set_authorizer(self._authorizer())

    def _authorizer(self) -> Callable[..., int]:
        return _allow_reading if self.read_only else self.writes.authorize

    def writes_in(self, sql: str) -> list[Write]:
        """What the statements would change, found by preparing them. None is run."""
        for statement in whole_statements(sql):
            try:
                self._prepare(statement)
            except (sqlite3.Error, ValueError):  # it may need what an earlier statement makes
                self.writes.note(Write("database"))
        return self.writes.take()

    def _prepare(self, statement: str) -> None:
        self.writes.statement = statement
        while True:
            try:
                with self.unguarded():
                    self.driver.set_authorizer(self.writes.authorize_without_effect)
                    self.driver.execute(f"explain {statement}").close()
                return
            except sqlite3.OperationalError as error:
                if not self._attach_missing_schema(error):
                    raise

    def column_names(self, name: Name, schema: str | None = None) -> list[str]:
        """The columns of a table or view. `schema` is where to look if the name has none."""
        schema = name[0] if len(name) > 1 else schema
        if schema and not self.reach(schema):
            return []
        prefix = f"{quoted(schema)}." if schema else ""
        return [row[1] for row in self.driver.execute(f"pragma {prefix}table_xinfo({quoted(name[-1])})")]

    @contextmanager
    def names_only(self) -> Iterator[None]:
        before, self._names_only = self._names_only, True
        try:
            yield
        finally:
            self._names_only = before

    def _attach(self, schema: str, file: Path | str) -> None:
        if schema.lower() not in self.files:
            try:
                with self.unguarded():
                    self.driver.execute("attach ? as ?", (self._uri(file), schema))
            except (sqlite3.Error, OSError) as error:
                raise DatabaseError(f"Could not open {file}: {error}.") from None
            self.files[schema.lower()] = file
            if self.on_attach and isinstance(file, Path):
                self.on_attach(schema.lower(), file)

    def data_version(self, schema: str) -> int:
        """Changes when another connection commits to the schema's file."""
        return int(self._pragma(schema, "data_version")) + self._version_offsets.get(schema, 0)

    def checkpoint(self, schema: str) -> None:
        if self._pragma(schema, "journal_mode") == "wal":
            self._pragma(schema, "wal_checkpoint(truncate)")

    def _pragma(self, schema: str, pragma: str) -> Any:
        try:  # also after a cancel
            return self.driver.execute(f"pragma {quoted(schema)}.{pragma}").fetchone()[0]
        except sqlite3.Error as error:
            raise self._error(str(error), pragma, pragma) from None

    def reach(self, schema: str, create: bool = False) -> bool:
        """Attach a schema's file on first use, since SQLite takes only ten. False if there is none."""
        if schema.lower() in self.files or schema.lower() == "temp":
            return True
        file = self._folder / f"{schema}.db"
        if file.parent != self._folder or not (create or file.exists()):
            return False
        self._attach(schema, file)
        return True

    def begin(self) -> None:
        if not self.read_only and not self.in_transaction:
            # A deferred transaction that starts by reading would not wait for another writer.
            self.execute("begin immediate")
            self.in_transaction = True

    def _send(self, sql: str, fetch: bool, limit: int | None) -> Reply:
        sql = with_backticks(sql) if self._names_only else sql
        statements = whole_statements(sql)
        if self.read_only and len(statements) > 1:
            raise only_queries(sql)
        reply = Reply(Rows())
        for statement in statements:
            try:
                with self.interruptible(None if sql == "rollback" else self._stop_driver):
                    reply = self._run(statement, fetch, limit)
            except (sqlite3.Error, UnicodeError, ValueError) as error:
                raise self._error(str(error), sql, statement) from None
        return reply

    def _run(self, sql: str, fetch: bool, limit: int | None) -> Reply:
        with closing(self.start(sql)) as cursor:
            if not fetch or not cursor.description:
                for _ in cursor:
                    pass
                return Reply(Rows(), cursor.rowcount if cursor.rowcount >= 0 else None)
            names = tuple(column[0] for column in cursor.description)
            data = cursor.fetchall() if limit is None else cursor.fetchmany(limit + 1)
            truncated = limit is not None and len(data) > limit
            return Reply(Rows(names, ("",) * len(names), data[:limit] if truncated else data, truncated))

    def batches(self, sql: str, size: int = 10_000) -> Iterator[Rows]:
        try:
            with self.interruptible(self._stop_driver), closing(self.start(sql)) as cursor:
                names = tuple(column[0] for column in cursor.description or ())
                yield from self._fetched(cursor.fetchmany, size, names, ("",) * len(names))
        except (sqlite3.Error, ValueError) as error:
            if self.cancelled:
                raise Cancelled from None
            raise self._error(str(error), sql, sql) from None

    def start(self, sql: str) -> sqlite3.Cursor:
        """Execute one statement, attaching the schemas that it turns out to need."""
        self.writes.statement = sql
        while True:
            try:
                return self.driver.execute(sql)
            except sqlite3.OperationalError as error:
                if not self._attach_missing_schema(error):
                    raise

    def _attach_missing_schema(self, error: sqlite3.OperationalError) -> bool:
        """Attach the schema that the error says is missing. True if the statement is worth another try."""
        missing = _MISSING_SCHEMA.match(str(error))
        if not missing:
            return False
        schema = (missing[1] or missing[2]).lower()
        return schema not in (*self.files, "temp") and self.reach(schema)

    def insert_many(self, sql: str, rows: Any) -> None:
        try:
            with self.interruptible(self._stop_driver):
                self.driver.executemany(sql, rows)
        except (sqlite3.Error, OverflowError) as error:
            self.execute("")  # raises Cancelled, if that is the cause
            raise DatabaseError(str(error)) from None

    def _error(self, message: str, sql: str, statement: str) -> DatabaseError:
        if self.read_only and ("authoriz" in message or "readonly" in message):
            return only_queries(sql)
        if "readonly database" in message:
            return DatabaseError(f"{self.files['main']}, or its folder, cannot be written.")
        if "cannot reference objects in database" in message:
            return DatabaseError(message, sql, hint="A view reads only its own schema here. Make it a table.")
        if message == "database is locked":
            hint = "Finish or close its transaction, and try again."
            return DatabaseError(f"{self.files['main']} is locked by another connection.", sql, hint=hint)
        return DatabaseError(message, sql, _blamed_line(message, sql, statement))

    def _stop_driver(self) -> None:
        with suppress(sqlite3.Error):  # it may just have been closed
            self.driver.interrupt()

    def close(self) -> None:
        self.driver.close()


def _blamed_line(message: str, script: str, statement: str) -> int | None:
    """Python does not pass on SQLite's offset, so look for the text that the message quotes."""
    blamed = _BLAMED_TEXT.match(message)
    if not blamed:
        return None
    text = blamed[blamed.lastindex or 0]
    places = [found.start() for found in re.finditer(rf"(?<!\w){re.escape(text)}(?!\w)", statement)]
    is_ambiguous = len(places) > 1 and message.startswith("near")
    if not places or is_ambiguous:
        return None
    offset = script.find(statement) + places[0]
    return script.count("\n", 0, offset) + 1


def _data_versions(driver: sqlite3.Connection, schemas: Iterable[str]) -> dict[str, int]:
    return {name: driver.execute(f"pragma {quoted(name)}.data_version").fetchone()[0] for name in schemas}


def _allow_reading(action: int, first: str | None, second: str | None, *_: str | None) -> int:
    allowed = (
        action in _READING_ACTIONS
        or (action == sqlite3.SQLITE_PRAGMA and str(first).lower() in _READING_PRAGMAS)
        # Asked when a table function such as json_each is first used. SQLite itself refuses a real one.
        or (action == sqlite3.SQLITE_UPDATE and first == "sqlite_master")
    )
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


def _md5(value: Any) -> str | None:
    if value is None:
        return None
    data = value if isinstance(value, bytes) else str(value).encode()
    return hashlib.md5(data, usedforsecurity=False).hexdigest()
