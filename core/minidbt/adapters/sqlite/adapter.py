"""SQLite, with the profile and the behaviour of dbt-sqlite."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import ClassVar

from minidbt.adapters.base.column import Column
from minidbt.adapters.base.connection import Connection
from minidbt.adapters.base.embedded import MEMORY, EmbeddedAdapter
from minidbt.adapters.base.evidence import Evidence
from minidbt.adapters.base.relation import Policy, Relation
from minidbt.adapters.base.sql_effects import Name, in_lower_case
from minidbt.adapters.sqlite.changes import SQLiteChanges
from minidbt.adapters.sqlite.connection import SQLiteConnection
from minidbt.adapters.sqlite.evidence import SQLiteEvidence
from minidbt.adapters.sqlite.functions import SQLiteFunctions
from minidbt.adapters.sqlite.reads import query_reads
from minidbt.adapters.sqlite.sql_text import whole_statements, with_backticks
from minidbt.errors import DatabaseError, ProjectError
from minidbt.resources.nodes import Json
from minidbt.resources.project import Target
from minidbt.sql.clauses import split_at_name
from minidbt.sql.dialects import SQLITE


class SQLite(EmbeddedAdapter):
    type = "sqlite"
    dialect = "sqlite"
    syntax = SQLITE
    functions = SQLiteFunctions()
    changes = SQLiteChanges()
    default_quoting = Policy(database=False, schema=False)
    include_policy = Policy(database=False)
    replaces_in_place = False
    max_threads = 1
    typed_columns = False
    incremental_strategies = ("append", "delete+insert", "microbatch")
    seed_types: ClassVar[Mapping[str, str]] = {
        "integer": "INT", "bigint": "INT", "float": "REAL", "boolean": "INT",
        "date": "TEXT", "timestamp": "TEXT", "text": "TEXT", "decimal": "TEXT",
    }  # fmt: skip
    decisive_keys = ("schema", "schema_directory")
    public_settings = ("schemas_and_paths", "schema_directory")
    profile_keys = (*public_settings, "extensions")

    def __init__(self, target: Target, root: Path, quoting: Mapping[str, bool] | None = None) -> None:
        super().__init__(target, root, quoting)
        self.database = self.profile_value("database", "database")
        self.schema = self.profile_value("schema", "main")
        paths = self.profile_value("schemas_and_paths", dict[str, str]())
        if not paths.get("main"):
            raise self.profile_error(
                "'schemas_and_paths' must name the file of 'main'.", "For example: {main: warehouse.db}"
            )
        self.files: dict[str, Path | str] = {}  # by schema: a path, or the URI of a database in memory
        for schema, path in paths.items():
            if path == MEMORY:
                self.files[schema.lower()] = f"file:/{os.urandom(8).hex()}?vfs=memdb"
            else:
                self.files[schema.lower()] = self.local_path(str(path))
        main = self.files["main"]
        folder = self.profile_value("schema_directory", "")
        # A relative folder starts where the main file's path does: "." exists from anywhere.
        written_main = str(paths["main"])
        start = self.root.absolute()
        if main == self.working_folder / written_main and not Path(written_main).is_absolute():
            start = self.working_folder
        if folder:
            self.folder = start / Path(folder).expanduser()
        elif isinstance(main, Path):
            self.folder = main.parent
        else:
            self.folder = start
        self._extensions = [str(name) for name in self.profile_value("extensions", list[str]())]
        self._keeper: SQLiteConnection | None = None

    def connect(self, read_only: bool = False) -> Connection:
        in_memory = {schema: uri for schema, uri in self.files.items() if isinstance(uri, str)}
        if in_memory and self._keeper is None:  # a database in memory goes with its last connection
            self._keeper = SQLiteConnection({"main": MEMORY} | in_memory, self.folder, (), read_only=True)
        return SQLiteConnection(self.files, self.folder, self._located_extensions(), read_only)

    def dry_run_connection(self, reader: Connection) -> Connection:
        from minidbt.adapters.sqlite.dry_run import SQLiteDryRun

        with closing(reader):
            return SQLiteDryRun(self.files, self.folder, self._located_extensions(), read_only=False)

    def _located_extensions(self) -> list[str]:
        """The extensions' paths. A name that is no local file is left for SQLite to look for."""
        located = []
        for name in self._extensions:
            path = self.local_path(name)
            located.append(str(path) if path.exists() else name)
        return located

    def evidence(self) -> Evidence:
        return SQLiteEvidence(self.files, self.folder)

    def referenced_name(self, relation: Relation) -> str:
        return relation.include(schema=False).render()

    def names_only(self, sql: str) -> str:
        return with_backticks(sql)

    def index_on(self, index: Relation, table: Relation) -> str:
        return f"{index.render()} on {self.referenced_name(table)}"

    def instant_sql(self, text: str) -> str:
        return f"julianday({text})"

    def window_sql(self, column: str, start: datetime, end: datetime) -> str:
        first, last = (f"'{moment:%Y-%m-%d %H:%M:%S}'" for moment in (start, end))
        return f"datetime({column}) >= {first} and datetime({column}) < {last}"

    # Reading the catalog

    def list_schemas(self, connection: Connection, database: str | None) -> list[str]:
        others = (file.stem for file in sorted(self.folder.glob("*.db")) if file not in self.files.values())
        return list(dict.fromkeys([*SQLiteConnection.of(connection).files, *others]))

    def list_relations(self, connection: Connection, schema: Relation) -> list[Relation]:
        if not SQLiteConnection.of(connection).reach(str(schema.schema)):
            return []
        rows = connection.query(f"select name, type from {self._listing(schema)}")
        return [self.relation(schema.database, schema.schema, name, kind) for name, kind in rows.data]

    def _listing(self, schema: Relation) -> str:
        table = f"{self.quote(schema.schema or 'temp')}.sqlite_master"
        return f"{table} where type in ('table', 'view') and name not glob 'sqlite_*'"

    def columns(self, connection: Connection, relation: Relation) -> list[Column]:
        if relation.schema and not SQLiteConnection.of(connection).reach(relation.schema):
            return []
        schema = f"{self.quote(relation.schema)}." if relation.schema else ""
        try:
            name = self.quote(str(relation.without_own_quotes().identifier))
            rows = connection.query(f"pragma {schema}table_xinfo({name})")
        except DatabaseError as error:
            if error.message.startswith("no such"):  # a view whose table is gone
                return []
            raise
        # A row is (cid, name, type, notnull, default, pk, hidden). 1 marks a virtual table's hidden column.
        return [Column(row[1], row[2]) for row in rows.data if row[6] != 1]

    def query_columns(self, connection: Connection, sql: str) -> list[Column]:
        # Only a view tells the declared types, and making one bypasses the authorizer.
        # So the plain query goes first, to be checked by that, and to attach the files that it reads.
        wrapped = f"select * from (\n{sql}\n) limit 0"
        connection.query(wrapped)
        with SQLiteConnection.of(connection).unguarded():
            connection.execute(f"create temp view __minidbt_columns as {wrapped}")
            try:
                return self.columns(connection, self.relation(None, "temp", "__minidbt_columns"))
            finally:
                connection.execute("drop view temp.__minidbt_columns")

    def tables_named(self, connection: Connection, sql: str) -> set[Name]:
        reads = query_reads(sql, SQLiteConnection.of(connection).column_names)
        names = set(map(in_lower_case, reads.tables))
        return names if reads.complete else names | super().tables_named(connection, sql)

    def search_path(self, connection: Connection) -> list[Relation]:
        return [self.relation(self.database, schema) for schema in SQLiteConnection.of(connection).files]

    # Statements

    def create_table_sql(self, relation: Relation, sql: str, config: Json, temporary: bool = False) -> str:
        query = _one_query(sql)
        if temporary:
            return f"create temporary table {relation.include(schema=False).render()} as\n{query}\n"
        return f"create table {relation.render()} as\n{query}\n"

    def create_view_sql(self, relation: Relation, sql: str, config: Json) -> str:
        return f"create view {relation.render()} as\n{_one_query(sql)}\n"

    def retype_column_sql(self, relation: Relation, name: str, sql_type: str) -> str:
        spare = f"{name}__dbt_alter"
        statements = [
            self.add_column_sql(relation, spare, sql_type),
            f"update {relation.render()} set {self.quote(spare)} = {self.quote(name)}",
            self.drop_column_sql(relation, name),
            f"alter table {relation.render()} rename column {self.quote(spare)} to {self.quote(name)}",
        ]
        return "; ".join(statements)

    def comment_sql(self, relation: Relation, column: str | None, text: str) -> str | None:
        return None

    def create_schema(self, connection: Connection, schema: Relation) -> None:
        if not SQLiteConnection.of(connection).reach(str(schema.schema), create=True):
            raise DatabaseError(f"'{schema.schema}' cannot be a schema: on SQLite it is a file's name.")

    def drop_schema(self, connection: Connection, schema: Relation) -> None:
        for relation in self.list_relations(connection, schema):
            connection.execute(self.drop_sql(relation))

    def swap(self, connection: Connection, built: Relation, target: Relation, old: Relation | None) -> None:
        with connection.atomically():
            if not built.is_view:
                super().swap(connection, built, target, old)
                return
            # SQLite cannot rename a view.
            where = f"{self._listing(built)} and lower(name) = lower({self.literal(built.identifier)})"
            found = connection.query(f"select sql from {where} and type = 'view'").data
            if not found:  # a project's own macro gave the SQL that should have created it
                raise DatabaseError(f"The view {built} was not created, so it cannot become {target}.")
            ((definition,),) = found
            for relation in filter(None, (old, built)):
                connection.execute(self.drop_sql(relation))
            _, after_name = split_at_name(definition, "view", self.syntax)
            connection.execute(f"create view {target.render()}{after_name}")

    def insert_rows(
        self,
        connection: Connection,
        relation: Relation,
        types: Sequence[str],
        rows: Iterable[Sequence[str | None]],
    ) -> None:
        # A column's affinity converts the text, but for booleans.
        values = []
        for number, sql_type in enumerate(types, 1):
            cell = f"?{number}"
            if re.match("int|bool", sql_type, re.IGNORECASE):
                cell = f"case lower({cell}) when 'true' then 1 when 'false' then 0 else {cell} end"
            values.append(cell)
        marks = ", ".join(values)
        with connection.atomically():
            SQLiteConnection.of(connection).insert_many(
                f"insert into {relation.render()} values ({marks})", rows
            )


def _one_query(sql: str) -> str:
    """No brackets may enclose it here, so a second statement would be run."""
    if len(whole_statements(sql)) > 1:
        raise ProjectError("A model must be one query, but this has more after a semicolon.")
    return sql
