"""Proof of what has not changed in DuckDB. While we write, its lock keeps every other client out."""

from __future__ import annotations

import re
from functools import partial
from hashlib import sha256
from pathlib import Path

import duckdb

from minidbt.adapters.base.connection import Connection
from minidbt.adapters.base.evidence import (
    Callables,
    Evidence,
    Listing,
    Stamp,
    backdate,
    same_files,
    stamp_files,
)
from minidbt.adapters.base.relation import Relation
from minidbt.adapters.base.sql_effects import Name, Reads, Write
from minidbt.adapters.duckdb.callables import DuckDBCallables
from minidbt.adapters.duckdb.connection import WritingConnection
from minidbt.adapters.duckdb.profile import BUILT_IN_PLUGINS, DATA_FILE, Profile
from minidbt.adapters.duckdb.reads import QueryParser
from minidbt.adapters.duckdb.tokens import tokens
from minidbt.adapters.duckdb.writes import scan_writes
from minidbt.sql.quoting import text_literal

_NAME_SETTINGS = re.compile(r"set (search_path|schema|file_search_path|home_directory)\b", re.IGNORECASE)
_AMBIGUOUS_AS_TEXT = re.compile(r"UNION|VARIANT|AGGREGATE")


class DuckDBEvidence(Evidence):
    def __init__(self, profile: Profile, written_options: set[str]) -> None:
        self._default = profile.name.lower()
        attached = {a.name.lower(): a.file for a in profile.attachments}
        self._databases = {self._default, *attached}
        files = attached | {self._default: profile.file}
        self._files = {name: file for name, file in files.items() if file}
        self._watched_databases = set(self._files)
        self.file_folders = profile.search_folders
        self._watched: Stamp = {}
        settings = [*profile.settings, *(f"set {key}" for key in written_options)]
        if profile.file is None:
            self.obstacle = "the database is not a file on this machine"
        elif any(map(_NAME_SETTINGS.match, settings)):
            self.obstacle = "the profile changes where names are looked up"
        elif any(plugin.module not in BUILT_IN_PLUGINS for plugin in profile.plugins):
            self.obstacle = "the profile has a plugin, whose code may change any result"

    def engine_version(self) -> str:
        return duckdb.__version__

    def stamp(self) -> Stamp:
        return stamp_files(self._files.values(), ".wal")

    def watch(self, connection: Connection) -> Stamp:
        self._parser = QueryParser(WritingConnection.of(connection).cursor)
        if len(self._files) > 1:
            # DuckDB also attaches a SQLite file without being told, and holds no lock on that.
            others = connection.query(
                "select lower(database_name) from duckdb_databases() where type <> 'duckdb'"
            )
            self._watched_databases -= {name for (name,) in others.data}
        self._watched = self.stamp()
        return self._watched

    def release(self, connection: Connection) -> Stamp | None:
        final: Stamp | None = None

        def take_final_stamp() -> None:
            nonlocal final
            for file, text in self.stamp().items():
                if text != self._watched.get(file):
                    backdate(Path(file))
            final = self.stamp()

        WritingConnection.of(connection).close(when_flushed=take_final_stamp)
        if final is None or not same_files(self._watched, final):
            return None
        return final

    def take_writes(self, connection: Connection) -> list[Write]:
        return WritingConnection.of(connection).take_writes()

    def writes_in(self, connection: Connection, sql: str) -> list[Write]:
        return scan_writes(sql)

    def reads(self, connection: Connection, sql: str) -> Reads:
        return self._parser.reads(sql)

    def definition_reads(self, connection: Connection, key: str, definition: str) -> Reads:
        if definition.startswith("CREATE"):  # a view, whose query follows the first AS
            start = next(start for start, word in tokens(definition) if word == "AS")
            definition = definition.encode()[start + len("AS") :].decode()
        return self.reads(connection, definition)

    def watches(self, key: str) -> bool:
        return key.partition(".")[0] in self._watched_databases

    def file_named(self, name: Name) -> str | None:
        path = ".".join(name)
        # Not a database file, whose rows may be in a log beside it.
        return path if DATA_FILE.search(path) else None

    def keys(self, name: Name, within: str | None = None) -> list[str]:
        if len(name) > 2:
            return [".".join(name)]
        homes = [(self._default, "main")]
        if within:
            database, schema = within.split(".")[:2]
            homes += [(database, schema), (database, "main")]
        if len(name) == 2:
            homes = [(database, name[0]) for database, _ in homes]
            if name[0] in self._databases:  # `a.b` may also mean a database and a table
                homes.append((name[0], "main"))
        return list(dict.fromkeys(f"{database}.{schema}.{name[-1]}" for database, schema in homes))

    def listing(self, connection: Connection, key: str) -> Listing:
        names = ", ".join(map(text_literal, self._files))
        ours = f"not internal and lower(database_name) in ({names})"
        key_of = "lower(concat_ws('.', database_name, schema_name, {}_name))".format
        rows = connection.query(
            f"select 'view', {key_of('view')}, sql from duckdb_views() where {ours}"
            f" union all select 'table', {key_of('table')}, sql from duckdb_tables() where {ours}"
            " union all select 'trigger', '', '' from duckdb_triggers()"
        )
        tables = {key: sql for kind, key, sql in rows.data if kind == "table"}
        relations: dict[str, str | None] = dict.fromkeys(tables)
        relations.update((key, sql) for kind, key, sql in rows.data if kind == "view")
        if generating := [key for key, sql in tables.items() if "GENERATED ALWAYS" in sql]:
            # A generated column is computed whenever it is read. The catalog gives it as a default.
            keys = ", ".join(map(text_literal, generating))
            computed = connection.query(
                f"select {key_of('table')} as key, 'select ' || string_agg(column_default, ', ')"
                f" from duckdb_columns() where key in ({keys}) group by key"
            )
            relations.update((key, query) for key, query in computed.data)
        has_triggers = any(kind == "trigger" for kind, _, _ in rows.data)
        collated = frozenset(key for key, sql in tables.items() if "COLLATE" in sql)
        return Listing(relations, {}, has_triggers, collated=collated)

    def callables(self, connection: Connection) -> Callables:
        return DuckDBCallables(connection, self._watched_databases, partial(self.reads, connection))

    def digest(self, connection: Connection, relation: Relation, max_rows: int) -> str | None:
        table = relation.render()
        shape = connection.query(f"select (select count(*) from {table}), * from {table} limit 1")
        row_count = shape.data[0][0] if shape.data else 0
        if row_count > max_rows or _AMBIGUOUS_AS_TEXT.search(" ".join(shape.types)):
            return None
        # DuckDB's own hash() gives some different values the same result, so their text is hashed.
        ((rows,),) = connection.query(
            "select bit_xor(md5_number(cast(row(*columns(*)) as varchar)))"
            f" from (select row_number() over (), * from {table})"
        ).data
        return sha256(repr((shape.columns[1:], shape.types, rows)).encode()).hexdigest()[:32]
