"""BigQuery, through Google's client."""

from __future__ import annotations

import builtins
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, date, datetime, time
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from minidbt.adapters.base.adapter import sql_kind
from minidbt.adapters.base.column import Column
from minidbt.adapters.base.connection import Connection, Reply
from minidbt.adapters.base.relation import Relation
from minidbt.adapters.base.server import ServerAdapter, WarehouseError, grouped_grants
from minidbt.adapters.bigquery.changes import BigQueryChanges
from minidbt.adapters.bigquery.column import BigQueryColumn, type_name
from minidbt.adapters.bigquery.configs import BigQueryConfig
from minidbt.adapters.bigquery.connection import BigQueryConnection, credentials
from minidbt.adapters.bigquery.functions import BigQueryFunctions
from minidbt.adapters.bigquery.partitions import Partitioning
from minidbt.errors import ProjectError
from minidbt.resources.nodes import Json, Node
from minidbt.resources.project import Target, stand_in
from minidbt.sql.dialects import BIGQUERY

if TYPE_CHECKING:
    from minidbt.adapters.base.user_functions import UserFunction

_KINDS = {"VIEW": "view", "MATERIALIZED_VIEW": "materialized_view", "EXTERNAL": "external"}
_TABLE_OPTIONS = ("kms_key_name", "enable_change_history")
_MATERIALIZED_VIEW_OPTIONS = ("kms_key_name", "enable_refresh", "refresh_interval_minutes", "max_staleness")
_PARTITION_OPTIONS = ("require_partition_filter", "partition_expiration_days")


class BigQuery(ServerAdapter):
    type = "bigquery"
    dialect = "bigquery"
    syntax = BIGQUERY
    driver = "google.cloud.bigquery"
    functions = BigQueryFunctions()
    changes = BigQueryChanges()
    column_class = BigQueryColumn
    config_class = BigQueryConfig
    quote_character = "`"
    metered = True
    # dbt-bigquery has these in Python.
    methods_without_macros = frozenset({
        "list_schemas", "check_schema_exists", "list_relations_without_caching", "get_columns_in_relation",
        "drop_schema", "drop_relation", "rename_relation", "truncate_relation",
    })  # fmt: skip
    drop_sql_macros = ()
    knows_last_modified = True
    max_identifier_length = 1024
    incremental_strategies = ("merge", "insert_overwrite", "microbatch")
    default_strategy = "merge"
    materialized_view_name = "materialized_view"
    enforced_constraints = frozenset({"not_null"})
    supports_grants = True
    seed_types: ClassVar[Mapping[str, str]] = {
        "integer": "int64", "bigint": "int64", "float": "float64", "boolean": "bool",
        "date": "date", "timestamp": "datetime", "text": "string", "decimal": "bignumeric",
    }  # fmt: skip
    aliases: ClassVar[Mapping[str, str]] = {
        "project": "database", "dataset": "schema", "retries": "job_retries",
        "timeout_seconds": "job_execution_timeout_seconds",
    }  # fmt: skip
    required = ("method", "schema")
    instant_type = "timestamp"
    decisive_keys = ("impersonate_service_account",)
    public_settings = (
        "method", "execution_project", "location", "priority", "maximum_bytes_billed",
        "impersonate_service_account", "job_retries", "job_execution_timeout_seconds",
    )  # fmt: skip

    def __init__(self, target: Target, root: Path, quoting: Mapping[str, bool] | None = None) -> None:
        super().__init__(target, root, quoting)
        if self.database is None:
            self.database = self._gcloud_project()
        if self.database is None:
            lacking = self.profile_error("'project' is missing, and gcloud gives none.").problem
            self.target = replace(target, fault=self.obstacle() or lacking)
            self.database = stand_in("project")

    def _gcloud_project(self) -> str | None:
        """As in dbt, it serves when the profile names no project."""
        if self.obstacle():
            return None
        self.import_driver()
        from google import auth

        try:
            project: str | None = auth.default()[1]
        except auth.exceptions.GoogleAuthError:
            return None
        return project

    @cached_property
    def _credentials(self) -> Any:
        return credentials(self)

    def _open(self, driver: Any, read_only: bool) -> Connection:
        settings = self.settings
        client = driver.Client(
            settings.get("execution_project", self.database),
            self._credentials,
            location=settings.get("location"),
            client_options={
                "api_endpoint": settings.get("api_endpoint"),
                "quota_project_id": settings.get("quota_project"),
            },
        )
        return BigQueryConnection(self, driver, client, read_only)

    def _probe(self, connection: Connection) -> None:
        BigQueryConnection.of(connection).probe()

    @contextmanager
    def configured(self, connection: Connection, config: Json) -> Iterator[None]:
        jobs = BigQueryConnection.of(connection)
        before = jobs.node_config
        jobs.node_config = BigQueryConfig(config)
        try:
            yield
        finally:
            jobs.node_config = before

    def refuse_unsupported(self, node: Node) -> None:
        self._refuse_other_catalogs(node)
        self._refuse_configs(node, {"grant_access_to": "Build the authorized view with dbt."})
        tagged = [column.name for column in node.columns.values() if column.extra.get("policy_tags")]
        if tagged:
            raise ProjectError(
                f"'policy_tags' is not supported on bigquery, so {', '.join(tagged)} would be unprotected.",
                hint=f"Build this {node.kind} with dbt.",
            )

    def target_values(self) -> Json:
        return super().target_values() | {"project": self.database, "dataset": self.schema}

    def _folded(self, name: str, quoted: bool) -> str:
        return name

    def quote(self, identifier: str) -> str:
        return "`{}`".format(identifier.replace("\\", "\\\\").replace("`", "\\`"))

    def literal(self, value: Any) -> str:
        if isinstance(value, str):
            escaped = value.replace("\\", "\\\\").replace("\n", "\\n").replace("\r", "\\r")
            return super().literal(escaped)
        if isinstance(value, datetime):
            sql_type = "timestamp" if value.tzinfo else "datetime"
            return f"{sql_type} {super().literal(value)}"
        if isinstance(value, date | time):
            sql_type = "date" if isinstance(value, date) else "time"
            return f"{sql_type} {super().literal(value)}"
        if isinstance(value, Decimal):
            sql_type = "numeric" if value == round(value, 9) else "bignumeric"
            return f"{sql_type} '{value:f}'"
        if isinstance(value, bytes):
            return f"from_hex('{value.hex()}')"
        return super().literal(value)

    # Reading the catalog. The API's lists and dry runs are free, where INFORMATION_SCHEMA is billed.

    def list_schemas(self, connection: Connection, database: str | None) -> list[str]:
        datasets = BigQueryConnection.of(connection).ask(
            "list_datasets", database or self.database, include_all=True
        )
        return [dataset.dataset_id for dataset in datasets]

    def list_relations(self, connection: Connection, schema: Relation) -> list[Relation]:
        tables = _found(connection, "list_tables", self._id(schema.without_identifier()), page_size=1000)
        return [
            self.relation(
                schema.database, schema.schema, table.table_id, _KINDS.get(table.table_type, "table")
            )
            for table in tables or ()
        ]

    def columns(self, connection: Connection, relation: Relation) -> list[Column]:
        table = self._table(connection, relation)
        return [BigQueryColumn.of_field(described) for described in table.schema] if table else []

    def query_columns(self, connection: Connection, sql: str) -> list[Column]:
        return [
            BigQueryColumn.of_field(described)
            for described in BigQueryConnection.of(connection).dry_run(sql).schema or ()
        ]

    def last_modified(self, connection: Connection, relation: Relation) -> tuple[Any, Any] | None:
        if "*" in str(relation.identifier):
            raise ProjectError(
                f"{relation.render()} stands for several tables, so it has no time of its last change.",
                hint="Give the source a loaded_at_field or a loaded_at_query.",
            )
        table = self._table(connection, relation)
        return (table.modified, datetime.now(UTC)) if table else None

    def estimate_bytes(self, connection: Connection, sql: str) -> int | None:
        estimate: int | None = BigQueryConnection.of(connection).dry_run(sql).total_bytes_processed
        return estimate

    def catalog(self, connection: Connection, schema: Relation) -> list[Json]:
        return [
            {
                "relation": relation,
                "comment": table.description,
                "columns": [(f.name, type_name(f), f.description) for f in table.schema],
            }
            for relation in self.list_relations(connection, schema)
            if (table := self._table(connection, relation))
        ]

    def grants(self, connection: Connection, relation: Relation) -> dict[str, list[str]]:
        relation = relation.without_own_quotes()
        dataset_id = self._id(relation.without_identifier())
        location = BigQueryConnection.of(connection).ask("get_dataset", dataset_id).location
        region = f"{self.quote(str(relation.database))}.{self.quote(f'region-{location}')}"
        rows = connection.query(
            f"select privilege_type, grantee from {region}.INFORMATION_SCHEMA.OBJECT_PRIVILEGES "
            f"where object_schema = {self.literal(relation.schema)} "
            f"and object_name = {self.literal(relation.identifier)} "
            "and not ends_with(grantee, concat(':', session_user()))"
        )
        return grouped_grants(rows, fold=False)

    def copies_grants(self, relation: Relation, config: Json) -> bool:
        return True

    def can_replace(self, connection: Connection, old: Relation, kind: str, config: Json) -> bool:
        """BigQuery refuses to replace a table with one that is partitioned or clustered otherwise."""
        if old.type != kind:
            return False
        table = None if old.is_view else self._table(connection, old)
        wanted = BigQueryConfig(config).partition_by
        clustering = [name.lower() for name in BigQueryConfig(config).cluster_by]
        partitioning = wanted.spec if wanted else None
        return table is None or _layout(table) == (partitioning, clustering)

    def _table(self, connection: Connection, relation: Relation) -> Any:
        return _found(connection, "get_table", self._id(relation))

    def _id(self, relation: Relation) -> str:
        relation = relation.without_own_quotes()
        return ".".join(
            filter(None, (relation.database or self.database, relation.schema, relation.identifier))
        )

    # Statements

    def user_function_class(self) -> builtins.type[UserFunction]:
        from minidbt.adapters.bigquery.user_functions import BigQueryUserFunction

        return BigQueryUserFunction

    def create_table_sql(self, relation: Relation, sql: str, config: Json, temporary: bool = False) -> str:
        clauses = self._clauses(_staging_config(config) if temporary else config)
        create = f"create or replace table {relation.render()}{clauses} as (\n{sql}\n)"
        if not temporary or "_dbt_max_partition" not in sql:
            return create
        partitioning = BigQueryConfig(config).partition_by
        if not partitioning:
            return create
        # An incremental model may read this variable: the newest partition of the model's own table.
        table = relation.replace_path(identifier=str(relation.identifier).rpartition("__dbt_")[0])
        field = partitioning.field
        newest = f"select max({field}) from {table.render()} where {field} is not null"
        return f"declare _dbt_max_partition {partitioning.data_type} default ({newest});\n{create}"

    def create_empty_table_sql(self, relation: Relation, definitions: Sequence[str], config: Json) -> str:
        return super().create_empty_table_sql(relation, definitions, config) + self._clauses(config)

    def create_view_sql(self, relation: Relation, sql: str, config: Json) -> str:
        return f"create or replace view {relation.render()}{self._options(config, ())} as\n{sql}\n"

    def create_materialized_view_sql(self, relation: Relation, sql: str, config: Json) -> str:
        clauses = self._clauses(config, _MATERIALIZED_VIEW_OPTIONS)
        return f"create or replace materialized view {relation.render()}{clauses} as\n{sql}\n"

    def refresh_sql(self, relation: Relation, config: Json) -> list[str]:
        return [f"call bq.refresh_materialized_view({self.literal(self._id(relation))})"]

    def clone_sql(self, source: Relation, target: Relation, config: Json) -> str | None:
        return f"create or replace table {target.render()} clone {source.render()}"

    def comment_sql(self, relation: Relation, column: str | None, text: str) -> str | None:
        if column and relation.is_materialized_view:
            return None
        part = f" alter column {self.quote(column)}" if column else ""
        longest = 1024 if column else 16384  # BigQuery refuses a longer description
        option = f"description = {self.literal(text[:longest])}"
        return f"alter {sql_kind(relation)} {relation.render()}{part} set options ({option})"

    def window_sql(self, column: str, start: datetime, end: datetime) -> str:
        return super().window_sql(f"cast({column} as timestamp)", start, end)

    def grant_sql(self, relation: Relation, privilege: str, grantee: str) -> str:
        return f"grant {self._privilege_on(relation, privilege)} to {self.literal(grantee)}"

    def revoke_sql(self, relation: Relation, privilege: str, grantee: str) -> str:
        return f"revoke {self._privilege_on(relation, privilege)} from {self.literal(grantee)}"

    def _privilege_on(self, relation: Relation, privilege: str) -> str:
        return f"{self.quote(privilege)} on {sql_kind(relation)} {relation.render()}"

    def _clauses(self, config: Json, keys: Sequence[str] = _TABLE_OPTIONS) -> str:
        clauses = ""
        if partitioning := BigQueryConfig(config).partition_by:
            clauses = f" partition by {partitioning.definition}"
            keys = (*keys, *_PARTITION_OPTIONS)
        if clustering := BigQueryConfig(config).cluster_by:
            clauses += f" cluster by {', '.join(clustering)}"
        return clauses + self._options(config, keys)

    def _options(self, config: Json, keys: Sequence[str]) -> str:
        own = BigQueryConfig(config)
        options = {}
        for key in keys:
            value = getattr(own, key)
            if value is not None:
                options[key] = value if key == "max_staleness" else self.literal(value)
        if (hours := own.hours_to_expiration) is not None:
            options["expiration_timestamp"] = f"timestamp_add(current_timestamp(), interval {hours} hour)"
        for name, pairs in (("labels", own.labels), ("tags", own.resource_tags)):
            if pairs:
                items = (f"({self.literal(key)}, {self.literal(str(value))})" for key, value in pairs.items())
                options[name] = f"[{', '.join(items)}]"
        settings = ", ".join(f"{name} = {value}" for name, value in options.items())
        return f" options ({settings})" if settings else ""

    # Changes

    def create_schema(self, connection: Connection, schema: Relation) -> None:
        dataset = self.import_driver().Dataset(self._id(schema.without_identifier()))
        if "location" in self.settings:
            dataset.location = self.settings["location"]
        # Asking to create one takes a right that reading and writing it do not.
        if _found(connection, "get_dataset", dataset) is None:
            BigQueryConnection.of(connection).change("create_dataset", dataset, exists_ok=True)

    def drop_schema(self, connection: Connection, schema: Relation) -> None:
        BigQueryConnection.of(connection).change(
            "delete_dataset", self._id(schema.without_identifier()), delete_contents=True, not_found_ok=True
        )

    def run_together(self, connection: Connection, statements: Sequence[str]) -> Reply:
        if len(statements) == 1:
            return connection.execute(statements[0])
        return connection.execute(";\n".join(["begin transaction", *statements, "commit transaction"]))

    def swap(self, connection: Connection, built: Relation, target: Relation, old: Relation | None) -> None:
        if old and old.is_table and built.is_table:
            layouts = [_layout(self._table(connection, table)) for table in (target, built)]
            if layouts[0] == layouts[1]:
                old = None  # a copy overwrites a table of the same layout at once, so it needs no backup
        super().swap(connection, built, target, old)

    def _move(self, connection: Connection, relation: Relation, to: Relation) -> None:
        """Views cannot be renamed, nor can every table. A copy is free."""
        if relation.is_table:
            BigQueryConnection.of(connection).copy(self._id(relation), self._id(to))
        else:
            definition = self._table(connection, relation).to_api_repr()
            definition["tableReference"] = definition["tableReference"] | {"tableId": to.identifier}
            for key in ("id", "etag", "selfLink", "schema"):
                definition.pop(key, None)
            BigQueryConnection.of(connection).change(
                "create_table", self.import_driver().Table.from_api_repr(definition)
            )
        self.drop(connection, relation)

    def insert_rows(
        self,
        connection: Connection,
        relation: Relation,
        types: Sequence[str],
        rows: Iterable[Sequence[str | None]],
    ) -> None:
        BigQueryConnection.of(connection).load(self._table(connection, relation), rows)


def _staging_config(config: Json) -> Json:
    """Staged rows are protected like the node's own, and expire if a killed run leaves them behind."""
    protections = {key: config.get(key) for key in ("kms_key_name", "resource_tags")}
    return protections | {"hours_to_expiration": 12}


def _layout(table: Any) -> tuple[object, list[str]]:
    return Partitioning.spec_of_table(table), [name.lower() for name in table.clustering_fields or ()]


def _found(connection: Connection, method: str, what: Any, **options: Any) -> Any:
    """Call a method of the client that looks something up. None if there is no such thing."""
    try:
        return BigQueryConnection.of(connection).ask(method, what, **options)
    except WarehouseError as error:
        if error.code != "notFound":
            raise
        return None
