"""Dropping a DuckDB table and making it again, since nothing else lifts its foreign keys."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from minidbt.adapters.base.adapter import Adapter
from minidbt.adapters.base.connection import Connection
from minidbt.adapters.base.relation import Relation
from minidbt.errors import DatabaseError
from minidbt.sql.clauses import split_at_name
from minidbt.sql.dialects import DUCKDB


class _ForeignKey(NamedTuple):
    text: str  # as it stands in the table's definition
    columns: list[str]
    parent: str
    parent_columns: list[str]


@contextmanager
def set_aside(adapter: Adapter, connection: Connection, table: Relation, where: str) -> Iterator[list[str]]:
    """`where` picks the table's rows in the catalog. See `Adapter.set_aside`."""
    ((definition, comment),) = connection.query(
        f"select sql, comment from duckdb_tables() where {where}"
    ).data
    indexes = connection.query(f"select sql from duckdb_indexes() where {where}").data
    comments = connection.query(f"select column_name, comment from duckdb_columns() where {where}").data
    keys = connection.query(
        "select constraint_text, constraint_column_names, referenced_table, referenced_column_names"
        f" from duckdb_constraints() where {where} and constraint_type = 'FOREIGN KEY'"
    ).data
    copy = adapter.sibling(table, "__dbt_aside")
    connection.execute(f"create table {copy} as select * from {table}")
    adapter.drop(connection, table)
    lost: list[str] = []
    yield lost

    for key in map(_ForeignKey._make, keys):
        if not _holds(adapter, connection, copy, key):
            definition = definition.replace(f", {key.text}", "", 1)
            lost.append(key.text)
    connection.execute(with_full_name(definition, table))
    connection.execute(f"insert into {table} select * from {copy}")
    for (index,) in indexes:
        connection.execute(with_full_name(index, table))
    adapter.drop(connection, copy)
    for column, text in [(None, comment), *comments]:
        if text:
            connection.execute(str(adapter.comment_sql(table, column, text)))


def with_full_name(definition: str, table: Relation) -> str:
    """The catalog's statement for a table or an index names no database, and would act on the default."""
    is_index = definition.startswith(("CREATE INDEX", "CREATE UNIQUE INDEX"))
    before, after = split_at_name(definition, "on" if is_index else "table", DUCKDB)
    return f"{before}{table} {after.lstrip()}"


def _holds(adapter: Adapter, connection: Connection, rows: Relation, key: _ForeignKey) -> bool:
    """Whether the parent, which may be new, still has such a key and all of the rows' values in it."""
    parent = rows.replace_path(identifier=key.parent).quote(identifier=True)
    columns = ", ".join(map(adapter.quote, key.columns))
    parent_columns = ", ".join(map(adapter.quote, key.parent_columns))
    probe = adapter.sibling(rows, "_trial")
    types = {column.name: column.sql_type for column in adapter.columns(connection, rows)}
    definitions = ", ".join(f"{adapter.quote(name)} {types[name]}" for name in key.columns)
    try:  # an error in binding leaves the transaction open
        connection.execute(f"create table {probe} ({definitions}, {key.text})")
    except DatabaseError:
        return False
    adapter.drop(connection, probe)
    filled = " and ".join(f"{adapter.quote(name)} is not null" for name in key.columns)
    orphans = f"select {columns} from {rows} where {filled} except select {parent_columns} from {parent}"
    return not connection.query(f"{orphans} limit 1").data
