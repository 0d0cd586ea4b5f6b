"""Proof of what has not changed in SQLite, where other clients may write even during a run."""

from __future__ import annotations

import sqlite3
from collections.abc import Mapping
from functools import partial
from hashlib import sha256
from pathlib import Path

from minidbt.adapters.base.connection import Connection
from minidbt.adapters.base.evidence import (
    Callables,
    Evidence,
    Listing,
    Stamp,
    backdate,
    rerun_reason_for_function,
    same_files,
    stamp_files,
)
from minidbt.adapters.base.relation import Relation
from minidbt.adapters.base.sql_effects import Call, Name, Reads, Write
from minidbt.adapters.sqlite.connection import SQLiteConnection
from minidbt.adapters.sqlite.reads import query_reads, view_reads
from minidbt.errors import MinidbtError
from minidbt.sql.quoting import quoted

_DETERMINISTIC = 0x800  # among a function's flags
# SQLite flags these as deterministic, but they take the text `now`, also from a column, for the present.
_DATE_FUNCTIONS = frozenset({"date", "time", "datetime", "julianday", "unixepoch", "strftime", "timediff"})


class SQLiteCallables(Callables):
    def __init__(self, connection: Connection) -> None:
        super().__init__()
        # Aggregates and window functions have no such flag.
        stable = connection.query(
            "select name from pragma_function_list group by name"
            f" having min(flags & {_DETERMINISTIC} or (builtin and type <> 's'))"
        )
        self._stable = {name for (name,) in stable.data}

    def rerun_reason_for(self, call: Call) -> str | None:
        if call.name in _DATE_FUNCTIONS:
            return f"it calls {call.name}(), which can read the clock"
        return None if call.name in self._stable else rerun_reason_for_function(call.name)


class SQLiteEvidence(Evidence):
    def __init__(self, files: Mapping[str, Path | str], folder: Path) -> None:
        self._named = {schema: file for schema, file in files.items() if isinstance(file, Path)}
        self._folder = folder
        self._watched: Stamp = {}
        self._versions: dict[str, int] = {}  # SQLite moves one when another connection commits
        if len(self._named) < len(files):
            self.obstacle = "the database is in memory"

    def _files(self) -> dict[str, Path]:
        others = (file for file in self._folder.glob("*.db") if file not in self._named.values())
        return {file.stem.lower(): file for file in others} | self._named

    def engine_version(self) -> str:
        return sqlite3.sqlite_version

    def stamp(self) -> Stamp:
        return stamp_files(self._files().values(), "-wal")

    def watch(self, connection: Connection) -> Stamp:
        own = SQLiteConnection.of(connection)
        self._versions = {schema: own.data_version(schema) for schema in own.files}
        self._watched = self.stamp()

        def attached(schema: str, file: Path) -> None:
            self._versions[schema] = own.data_version(schema)
            if str(file) in self._watched and self._changed(file):
                self._versions[schema] = -1  # equals no version: another client wrote since `watch`

        own.on_attach = attached
        return self._watched

    def _changed(self, file: Path) -> bool:
        return stamp_files([file], "-wal").get(str(file)) != self._watched.get(str(file))

    def undisturbed(self, connection: Connection) -> bool:
        own = SQLiteConnection.of(connection)
        if any(own.data_version(schema) != version for schema, version in self._versions.items()):
            return False
        # A file that is not attached has no version to ask for, but we have not written to it either.
        attached = [str(file) for file in own.files.values()]
        return not any(self._changed(Path(file)) for file in self._watched if file not in attached)

    def release(self, connection: Connection) -> Stamp | None:
        own = SQLiteConnection.of(connection)
        try:
            own.rollback()
            for schema, file in own.files.items():
                if isinstance(file, Path) and self._changed(file):
                    own.checkpoint(schema)
                    backdate(file)
            stamp = self.stamp()
            return stamp if self.undisturbed(own) and same_files(self._watched, stamp) else None
        except MinidbtError:
            return None
        finally:
            own.close()

    def take_writes(self, connection: Connection) -> list[Write]:
        return SQLiteConnection.of(connection).writes.take()

    def writes_in(self, connection: Connection, sql: str) -> list[Write]:
        return SQLiteConnection.of(connection).writes_in(sql)

    def keys(self, name: Name, within: str | None = None) -> list[str]:
        if len(name) > 1:
            return [".".join(name)]
        schemas = [within.partition(".")[0]] if within else dict.fromkeys([*self._named, *self._versions])
        return [f"{schema}.{name[0]}" for schema in schemas]

    def reads(self, connection: Connection, sql: str) -> Reads:
        return query_reads(sql, SQLiteConnection.of(connection).column_names)

    def definition_reads(self, connection: Connection, key: str, definition: str) -> Reads:
        schema, _, name = key.partition(".")
        columns_of = partial(SQLiteConnection.of(connection).column_names, schema=schema)
        return view_reads(name, definition, columns_of)

    def listing(self, connection: Connection, key: str) -> Listing:
        own = SQLiteConnection.of(connection)
        wanted = key.partition(".")[0]
        own.reach(wanted)
        relations: dict[str, str | None] = {}
        rerun_reasons = {}
        collated = set()
        for schema in own.files:
            listed = connection.query(f"select type, name, sql from {quoted(schema)}.sqlite_master")
            for kind, name, sql in listed.data:
                key = f"{schema}.{name.lower()}"
                if kind in ("table", "view") and not name.startswith("sqlite_"):
                    relations[key] = sql if kind == "view" else None
                    if "collate" in sql.lower():
                        collated.add(key)
                    if sql.upper().startswith("CREATE VIRTUAL"):
                        rerun_reasons[key] = f"it reads the virtual table `{name}`"
        schemas = frozenset({*own.files, wanted})
        return Listing(relations, rerun_reasons, schemas=schemas, collated=frozenset(collated))

    def callables(self, connection: Connection) -> Callables:
        return SQLiteCallables(connection)

    def digest(self, connection: Connection, relation: Relation, max_rows: int) -> str | None:
        # These rows pass through Python, which is far slower than the engine.
        rows = connection.query(f"select * from {relation.render()}", max_rows // 20)
        if rows.truncated:
            return None
        schema, name = (quoted(str(part)) for part in (relation.schema, relation.identifier))
        columns = connection.query(f"pragma {schema}.table_xinfo({name})").data
        return sha256(repr((columns, rows.data)).encode()).hexdigest()[:32]
