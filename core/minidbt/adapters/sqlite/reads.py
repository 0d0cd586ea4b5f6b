"""What a SQLite query reads and calls, found by having SQLite prepare it in an empty database.

SQLite names each table that it misses. That table is added without rows, and the query is prepared again.
The authorizer would not do for tables: it omits those that are only joined by `using`, and some views.
"""

from __future__ import annotations

import re
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing

from msgspec.structs import replace

from minidbt.adapters.base.sql_effects import Call, Name, Reads, unknown_reads
from minidbt.sql.quoting import quoted

_MISSING_TABLE = "no such table: "
_VIEW = "CREATE VIEW "  # how SQLite starts every definition that it stores
# An empty database has these too, so it would not miss them.
_SYSTEM_TABLES = re.compile(r"sqlite_(temp_)?(master|schema)|sqlite_(dbpage|stmt)|pragma_|dbstat", re.I)

ColumnsOf = Callable[[Name], Sequence[str]]


def query_reads(sql: str, columns_of: ColumnsOf) -> Reads:
    """`columns_of` gives the column names of a real table or view, or none if there is no such thing."""
    return _reads(sql, columns_of, None)


def view_reads(name: str, definition: str, columns_of: ColumnsOf) -> Reads:
    # Only a temporary view may name tables of any schema.
    temporary = f"create temp view {definition.removeprefix(_VIEW)}"
    return _reads(f"select * from temp.{quoted(name)}", columns_of, temporary)


def _reads(sql: str, columns_of: ColumnsOf, view: str | None) -> Reads:
    with closing(sqlite3.connect(":memory:", isolation_level=None, cached_statements=0)) as empty:
        empty.create_function("md5", 1, str)
        probe = _Probe(empty, columns_of)
        try:
            if view:
                empty.execute(view)
            probe.prepare(sql)
        except (sqlite3.Error, ValueError) as error:
            return replace(unknown_reads(str(error)), tables=tuple(probe.tables))
    rerun_reason = "it reads the catalog" if _SYSTEM_TABLES.search(view or sql) else None
    return Reads(tuple(probe.tables), tuple(probe.calls), rerun_reason=rerun_reason)


class _Probe:
    def __init__(self, empty: sqlite3.Connection, columns_of: ColumnsOf) -> None:
        self._empty = empty
        self._columns_of = columns_of
        self._schemas = {"main", "temp"}
        self.tables: list[Name] = []
        self.calls: dict[Call, None] = {}

    def prepare(self, sql: str) -> None:
        while missing := self._first_missing_table(sql):
            self._add_table(missing)

    def _first_missing_table(self, sql: str) -> Name | None:
        self._empty.set_authorizer(self._note_call)
        try:
            # As a subquery, it can be nothing but a query.
            self._empty.execute(f"explain select * from (\n{sql}\n)").close()
        except sqlite3.OperationalError as error:
            message = str(error)
            name = tuple(message.removeprefix(_MISSING_TABLE).split(".", 1))
            if not message.startswith(_MISSING_TABLE) or name in self.tables:
                raise
            return name
        finally:
            self._empty.set_authorizer(None)
        return None

    def _note_call(self, action: int, first: str | None, second: str | None, *_: str | None) -> int:
        if action == sqlite3.SQLITE_FUNCTION:
            self.calls[Call(str(second).lower())] = None
        return sqlite3.SQLITE_OK

    def _add_table(self, name: Name) -> None:
        self.tables.append(name)
        columns = ", ".join(map(quoted, self._columns_of(name)))
        if not columns:
            return  # it is missed again, which ends the search
        schema = name[0].lower() if len(name) > 1 else "temp"
        table = quoted(name[-1])
        if schema not in self._schemas:
            self._schemas.add(schema)
            self._empty.execute(f"attach ':memory:' as {quoted(schema)}")
        self._empty.execute(f"create table {quoted(schema)}.{table} ({columns})")
        if schema not in ("main", "temp"):
            # A plain mention of the name would find this table, where it really finds main's first.
            self._empty.execute(f"create temp view if not exists {table} as select * from main.{table}")
