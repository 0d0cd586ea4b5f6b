"""Proof of what has not changed in DuckDB. While we write, its lock keeps every other client out."""

from __future__ import annotations

import re
from hashlib import sha256
from pathlib import Path
from typing import cast

import duckdb

from minidbt.adapters.connection import Connection
from minidbt.adapters.duckdb_connection import Writer
from minidbt.adapters.duckdb_profile import Profile
from minidbt.adapters.evidence import Callables, Evidence, Listing, Stamp, backdate, same_files, stamp_files
from minidbt.adapters.quoting import text_literal
from minidbt.adapters.relation import Relation
from minidbt.adapters.sql_reads import CLOCK, DUCKDB_LEXER, RANDOM, Name
from minidbt.adapters.sql_writes import Write

# DuckDB puts these in one class with every function that depends on the time zone.
_CLOCKS = (
    "now", "today", "age", "ago", "get_current_time", "get_current_timestamp", "transaction_timestamp",
    "current_localtime", "current_localtimestamp", "pg_conf_load_time", "pg_postmaster_start_time",
)  # fmt: skip
_SURROUNDINGS = ("getenv", "getvariable", "current_setting", "txid_current", "pg_get_viewdef", "pg_sleep")
_NAME_SETTINGS = re.compile(r"set (search_path|schema|file_search_path|home_directory)\b", re.IGNORECASE)
_AMBIGUOUS_AS_TEXT = re.compile(r"UNION|VARIANT|AGGREGATE")


class DuckDBEvidence(Evidence):
    lexer = DUCKDB_LEXER

    def __init__(self, profile: Profile, written_options: set[str]) -> None:
        self._default = profile.name.lower()
        attached = {a.name.lower(): a.file for a in profile.attachments}
        self._databases = {self._default, *attached}
        self._files = {
            name: file for name, file in (attached | {self._default: profile.file}).items() if file
        }
        self.file_folders = profile.search_folders
        self._watched: Stamp = {}
        if profile.file is None:
            self.obstacle = "the database is not a file on this machine"
        elif any(map(_NAME_SETTINGS.match, (*profile.settings, *(f"set {key}" for key in written_options)))):
            self.obstacle = "the profile changes where names are looked up"

    def engine_version(self) -> str:
        return duckdb.__version__

    def stamp(self) -> Stamp:
        return stamp_files(self._files.values(), ".wal")

    def watch(self, connection: Connection) -> Stamp:
        self._watched = self.stamp()
        return self._watched

    def release(self, connection: Connection) -> Stamp | None:
        sealed: list[Stamp] = []

        def seal() -> None:
            for file, text in self.stamp().items():
                if text != self._watched.get(file):
                    backdate(Path(file))
            sealed.append(self.stamp())

        cast(Writer, connection).close(seal)
        return sealed[0] if sealed and same_files(self._watched, sealed[0]) else None

    def take_writes(self, connection: Connection) -> list[Write]:
        return cast(Writer, connection).take_writes(self.lexer)

    def keys(self, name: Name, within: str | None = None) -> list[str]:
        if len(name) > 2:
            return [".".join(name)]
        homes = [(self._default, "main")]
        if within:
            database, schema = within.split(".")[:2]
            homes += [(database, schema), (database, "main")]
        if len(name) == 2:
            homes = [(database, name[0]) for database, _ in homes]
            homes += [(name[0], "main")] * (name[0] in self._databases)
        return list(dict.fromkeys(f"{database}.{schema}.{name[-1]}" for database, schema in homes))

    def listing(self, connection: Connection, key: str) -> Listing:
        names = ", ".join(map(text_literal, self._files))
        ours = f"not internal and lower(database_name) in ({names})"
        rows = connection.query(
            f"select database_name, schema_name, view_name, sql from duckdb_views() where {ours}"
            " union all select database_name, schema_name, table_name,"
            " case when regexp_matches(sql, 'GENERATED ALWAYS|COLLATE') then replace(sql, ' TABLE ', ' ') end"
            f" from duckdb_tables() where {ours}"
            " union all select '', '', '', null from duckdb_triggers()"
        )
        relations = {".".join(name).lower(): sql for *name, sql in rows.data}
        return Listing(relations, {}, has_triggers=".." in relations)

    def callables(self, connection: Connection) -> Callables:
        rows = connection.query(
            "select distinct function_name, macro_definition from duckdb_functions()"
            " where (not internal or stability = 'VOLATILE') and function_name <> 'error' order by all"
        )
        macros: dict[str, str] = {}
        doubts = dict.fromkeys(_CLOCKS, CLOCK) | {name: f"it calls {name}()" for name in _SURROUNDINGS}
        for name, definition in rows.data:
            if definition is not None:
                macros[name.lower()] = f"{macros.get(name.lower(), '')} ({definition})"
            else:
                doubts[name.lower()] = RANDOM if re.search("random|uuid", name) else f"it calls {name}()"
        return Callables(macros, doubts)

    def digest(self, connection: Connection, relation: Relation, max_rows: int) -> str | None:
        table = relation.render()
        shape = connection.query(f"select (select count(*) from {table}), * from {table} limit 1")
        if (shape.data and shape.data[0][0] > max_rows) or _AMBIGUOUS_AS_TEXT.search(" ".join(shape.types)):
            return None
        # DuckDB's own hash takes some different values for the same. Their text differs.
        ((rows,),) = connection.query(
            "select bit_xor(md5_number(cast(row(*columns(*)) as varchar)))"
            f" from (select row_number() over (), * from {table})"
        ).data
        return sha256(repr((shape.columns[1:], shape.types, rows)).encode()).hexdigest()[:32]
