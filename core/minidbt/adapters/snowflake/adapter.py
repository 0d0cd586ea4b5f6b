"""Snowflake, through its Python connector."""

from __future__ import annotations

import builtins
import re
from base64 import b64decode
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from minidbt.adapters.base.column import Column
from minidbt.adapters.base.connection import Connection
from minidbt.adapters.base.relation import Policy, Relation
from minidbt.adapters.base.scratch_names import is_scratch
from minidbt.adapters.base.server import ServerAdapter, WarehouseError, catalog_entries
from minidbt.adapters.snowflake.changes import SnowflakeChanges
from minidbt.adapters.snowflake.column import SnowflakeColumn
from minidbt.adapters.snowflake.configs import SnowflakeConfig
from minidbt.adapters.snowflake.connection import SnowflakeConnection
from minidbt.adapters.snowflake.functions import SnowflakeFunctions
from minidbt.errors import DatabaseError, ProjectError
from minidbt.resources.nodes import Json, Node, Seed
from minidbt.sql.dialects import SNOWFLAKE

if TYPE_CHECKING:
    from minidbt.adapters.base.user_functions import UserFunction

_INTERACTIVE = {
    "externalbrowser": "a browser",
    "oauth_authorization_code": "a browser",
    "username_password_mfa": "a second factor",
}
_MISSING = (2003, 2043)
_PAGE = 10_000  # the most rows that `show` gives
_PLAIN_NAME = re.compile(r"[A-Za-z_][\w$]*", re.ASCII)
_PROTECTIONS = ("row_access_policy", "table_tag")  # a tag can carry a masking policy


class Snowflake(ServerAdapter):
    type = "snowflake"
    dialect = "snowflake"
    syntax = SNOWFLAKE
    driver = "snowflake.connector"
    functions = SnowflakeFunctions()
    changes = SnowflakeChanges()
    column_class = SnowflakeColumn
    config_class = SnowflakeConfig
    default_quoting = Policy(False, False, False)
    quote_seed_columns = False
    metered = True
    # A project's macro for these gives the rows of `show`, and not the columns that other warehouses' do.
    methods_without_macros = frozenset({"list_schemas", "list_relations_without_caching"})
    knows_last_modified = True
    max_identifier_length = 255
    incremental_strategies = ("append", "merge", "delete+insert", "microbatch", "insert_overwrite")
    default_strategy = "merge"
    materialized_view_name = "dynamic_table"
    enforced_constraints = frozenset({"not_null"})
    unenforced_constraints = frozenset({"unique", "primary_key", "foreign_key"})
    supports_grants = True
    required = ("account", "database", "schema")
    refills_seeds = True
    decisive_keys = ("role",)
    public_settings = (
        "account", "user", "warehouse", "role", "authenticator", "query_tag", "client_session_keep_alive",
        "host", "port", "proxy_host", "proxy_port", "protocol", "connect_retries", "connect_timeout",
    )  # fmt: skip

    def _open(self, driver: Any, read_only: bool) -> Connection:
        options = self.given(
            "user", "password", "warehouse", "role", "host", "port", "protocol", "proxy_host", "proxy_port",
            "client_session_keep_alive", "insecure_mode", "authenticator", "token",
            "workload_identity_provider", "workload_identity_entra_resource",
        )  # fmt: skip
        account = str(self.settings["account"]).replace("_", "-")  # it becomes part of a host name
        if "password" in options:
            options["password"] = str(options["password"])
        if options.get("authenticator") == "oauth" and "oauth_client_id" in self.settings:
            options["token"] = self._access_token(account)
        if options.get("authenticator") == "jwt":
            options["authenticator"] = "oauth"
        if "workload_identity_provider" not in options:
            # Left on, the connector asks each cloud's metadata address where it is running.
            options["platform_detection_timeout_seconds"] = 0.0
        session = {
            key.upper(): value for key, value in self.given("query_tag", "s3_stage_vpce_dns_name").items()
        }
        session |= {"CLIENT_TELEMETRY_ENABLED": False, "CLIENT_OUT_OF_BAND_TELEMETRY_ENABLED": False}
        handle = driver.connect(
            account=account,
            database=self.database,
            schema=self.schema,
            private_key=self._private_key(),
            login_timeout=self.number("connect_timeout"),
            backoff_policy=lambda: _pauses(driver),
            session_parameters=session,
            autocommit=True,
            application="minidbt",
            # One sign-in in the browser, or one second factor, serves every later session.
            client_store_temporary_credential=True,
            client_request_mfa_token=True,
            **options,
        )
        return SnowflakeConnection(driver, handle, read_only)

    def interactive_sign_in(self) -> str | None:
        return _INTERACTIVE.get(str(self.settings.get("authenticator")).lower())

    def _worth_retrying(self, driver: Any, error: Exception) -> int:
        if self.settings.get("retry_all"):
            is_transient = isinstance(error, driver.Error)
        elif self.settings.get("retry_on_database_errors"):
            is_transient = isinstance(error, driver.DatabaseError)
        else:  # a wrong password is not tried twice, as that can lock the user out
            is_transient = isinstance(error, driver.InternalError | driver.OperationalError)
        if not is_transient:
            return 0
        return self.number("connect_retries", 1) or 0

    def _private_key(self) -> Any:
        text = self.settings.get("private_key")
        path = self.settings.get("private_key_path")
        if text and path:
            raise self.profile_error("Give 'private_key' or 'private_key_path', not both.")
        if not text and not path:
            return None
        from cryptography.hazmat.primitives import serialization

        passphrase = str(self.settings.get("private_key_passphrase", "")).encode() or None
        key = Path(path).expanduser().read_bytes() if path else str(text).encode()
        if b"-----BEGIN" in key:
            return serialization.load_pem_private_key(key, passphrase)
        return serialization.load_der_private_key(b64decode(key), passphrase)

    def _access_token(self, account: str) -> str:
        """With a client's id and secret, the profile's `token` is a refresh token."""
        import requests

        host = self.settings.get("host", f"{account}.snowflakecomputing.com")
        port = f":{self.settings['port']}" if "port" in self.settings else ""
        answer = requests.post(
            f"{self.settings.get('protocol', 'https')}://{host}{port}/oauth/token-request",
            auth=(self.setting("oauth_client_id"), self.setting("oauth_client_secret")),
            data={"grant_type": "refresh_token", "refresh_token": self.setting("token")},
            timeout=60,
        )
        if not answer.ok:
            raise DatabaseError(
                f"Snowflake refused the OAuth refresh token ({answer.status_code}). Sign in again."
            )
        return str(answer.json()["access_token"])

    @contextmanager
    def configured(self, connection: Connection, config: Json) -> Iterator[None]:
        session = SnowflakeConnection.of(connection)
        with ExitStack() as stack:
            if tag := SnowflakeConfig(config).query_tag:
                restore_tag = self._tag_sql(self.settings.get("query_tag"))
                stack.enter_context(session.setting(self._tag_sql(tag), restore_tag))
            if warehouse := SnowflakeConfig(config).snowflake_warehouse:
                [(before,)] = connection.query("select current_warehouse()").data
                restore_warehouse = f"use warehouse {self.quote(before)}" if before else None
                stack.enter_context(session.setting(f"use warehouse {warehouse}", restore_warehouse))
            yield

    def refuse_unsupported(self, node: Node) -> None:
        self._refuse_other_catalogs(node)
        if isinstance(node, Seed):
            self._refuse_configs(node, dict.fromkeys(_PROTECTIONS, "Apply it in a post-hook."))

    def _tag_sql(self, tag: str | None) -> str:
        return (
            f"alter session set query_tag = {self.literal(tag)}" if tag else "alter session unset query_tag"
        )

    def temporary_relation(self, beside: Relation, suffix: str = "__dbt_tmp") -> Relation:
        """A temporary table belongs to its session, but still needs a schema."""
        return self.sibling(beside, suffix)

    def _folded(self, name: str, quoted: bool) -> str:
        return name if quoted else name.upper()

    def literal(self, value: Any) -> str:
        return super().literal(value.replace("\\", "\\\\") if isinstance(value, str) else value)

    # Reading the catalog. `show` and `describe` need no running warehouse, so they cost nothing.

    def list_schemas(self, connection: Connection, database: str | None) -> list[str]:
        name = self.relation(database or self.database, None).render()
        return [row["name"] for row in self._show_all(connection, f"show terse schemas in database {name}")]

    def list_relations(self, connection: Connection, schema: Relation) -> list[Relation]:
        return [relation for relation, _ in self._listed(connection, schema)]

    def columns(self, connection: Connection, relation: Relation) -> list[Column]:
        rows = self._show(connection, f"describe table {relation.render()}")
        return [SnowflakeColumn.from_description(row["name"], row["type"]) for row in rows]

    def catalog(self, connection: Connection, schema: Relation) -> list[Json]:
        relations = self._listed(connection, schema)
        if not relations:
            return []
        name = self.literal(self.stored_name(str(schema.schema), schema.quote_policy.schema))
        columns = connection.query(
            f"select table_name, column_name, data_type, comment from {schema.information_schema('columns')} "
            f"where table_schema = {name} order by ordinal_position"
        )
        entries = catalog_entries([(relation, row.get("comment")) for relation, row in relations], columns)
        return [
            entry | {"owner": row.get("owner")} for entry, (_, row) in zip(entries, relations, strict=True)
        ]

    def last_modified(self, connection: Connection, relation: Relation) -> tuple[Any, Any] | None:
        quoted = relation.quote_policy
        schema = self.literal(self.stored_name(str(relation.schema), quoted.schema))
        name = self.literal(self.stored_name(str(relation.identifier), quoted.identifier))
        rows = connection.query(
            f"select last_altered, current_timestamp from {relation.information_schema('tables')} "
            f"where table_schema = {schema} and table_name = {name}"
        )
        return next(((altered, now) for altered, now in rows.data), None)

    def grants(self, connection: Connection, relation: Relation) -> dict[str, list[str]]:
        grants: dict[str, list[str]] = {}
        for row in self._show(connection, f"show grants on {relation.render()}"):
            if row["granted_to"] == "ROLE" and row["privilege"] != "OWNERSHIP":
                name = row["grantee_name"]
                plain = _PLAIN_NAME.fullmatch(name) and name == name.upper()
                grants.setdefault(row["privilege"].lower(), []).append(name if plain else self.quote(name))
        return grants

    def copies_grants(self, relation: Relation, config: Json) -> bool:
        return SnowflakeConfig(config).copy_grants

    def needs_one_statement(self, config: Json) -> bool:
        return bool(_copies(config) or _protections(config))

    def _listed(self, connection: Connection, schema: Relation) -> list[tuple[Relation, Json]]:
        """Each relation of the schema, with its row of `show objects`."""
        listed = []
        sql = f"show objects in schema {schema.without_identifier().render()}"
        for row in self._show_all(connection, sql):
            if row.get("is_dynamic") == "Y":
                kind = "materialized_view"
            elif row["kind"].endswith("VIEW"):
                kind = "view"
            else:
                kind = "table"
            path = row["database_name"], row["schema_name"], row["name"]
            listed.append((self.relation(*path, kind, Policy()), row))
        return listed

    def _show(self, connection: Connection, sql: str) -> list[Json]:
        try:
            rows = connection.query(sql)
        except WarehouseError as error:
            if error.code in _MISSING:
                return []
            raise
        return [dict(zip(map(str.lower, rows.columns), row, strict=True)) for row in rows.data]

    def _show_all(self, connection: Connection, sql: str) -> list[Json]:
        rows = page = self._show(connection, f"{sql} limit {_PAGE}")
        while len(page) == _PAGE:
            page = self._show(connection, f"{sql} limit {_PAGE} from {self.literal(page[-1]['name'])}")
            rows = rows + page
        return rows

    # Statements

    def user_function_class(self) -> builtins.type[UserFunction]:
        from minidbt.adapters.snowflake.user_functions import SnowflakeUserFunction

        return SnowflakeUserFunction

    def create_table_sql(self, relation: Relation, sql: str, config: Json, temporary: bool = False) -> str:
        if not temporary:
            return self.create_declared_table_sql(relation, "", sql, config)
        # A transient table gets the schema's future grants, so protected rows must not wait in one.
        # Other rows do, under a unique name, because the emulator has no temporary tables in a schema.
        is_transient = is_scratch(str(relation.identifier)) and not _protections(config)
        kind = "transient" if is_transient else "temporary"
        return f"create or replace {kind} table {relation.render()} as (\n{sql}\n)"

    def create_declared_table_sql(self, relation: Relation, columns: str, sql: str, config: Json) -> str:
        keys = ", ".join(SnowflakeConfig(config).cluster_by)
        # Rows that arrive sorted need no reclustering.
        query = f"select * from (\n{sql}\n) order by {keys}" if keys else f"\n{sql}\n"
        head = f"{_create_table(relation, config)} {columns}".rstrip()
        return f"{head}{_copies(config)}{_protections(config)} as ({query})"

    def create_empty_table_sql(self, relation: Relation, definitions: Sequence[str], config: Json) -> str:
        return f"{_create_table(relation, config)} ({', '.join(definitions)})"

    def create_view_sql(self, relation: Relation, sql: str, config: Json) -> str:
        kind = "secure view" if SnowflakeConfig(config).secure else "view"
        clauses = _copy_grants(config) + _protections(config)
        return f"create or replace {kind} {relation.render()}{clauses} as (\n{sql}\n)"

    def create_materialized_view_sql(self, relation: Relation, sql: str, config: Json) -> str:
        options = self._dynamic_options(config)
        own = SnowflakeConfig(config)
        if own.refresh_mode:
            options += f" refresh_mode = {own.refresh_mode}"
        if own.initialize:
            options += f" initialize = {own.initialize}"
        options += _protections(config) + _copy_grants(config)
        return f"create or replace dynamic table {relation.render()} {options} as (\n{sql}\n)"

    def refresh_sql(self, relation: Relation, config: Json) -> list[str]:
        """A dynamic table refreshes itself."""
        if SnowflakeConfig(config).on_configuration_change != "apply":
            return []
        return [f"alter dynamic table {relation.render()} set {self._dynamic_options(config)}"]

    def _dynamic_options(self, config: Json) -> str:
        lag = SnowflakeConfig(config).target_lag
        warehouse = SnowflakeConfig(config).snowflake_warehouse
        if not lag or not warehouse:
            raise ProjectError("A dynamic table needs the configs 'target_lag' and 'snowflake_warehouse'.")
        return f"target_lag = {self.literal(lag)} warehouse = {warehouse}"

    def after_create_sql(self, relation: Relation, config: Json) -> list[str]:
        keys = ", ".join(SnowflakeConfig(config).cluster_by)
        if not keys or relation.is_view:
            return []
        alter = f"alter {_kind(relation)} {relation.render()}"
        statements = [f"{alter} cluster by ({keys})"]
        if SnowflakeConfig(config).automatic_clustering:
            statements.append(f"{alter} resume recluster")
        return statements

    def clone_sql(self, source: Relation, target: Relation, config: Json) -> str:
        return f"{_create_table(target, config)} clone {source.render()}{_copies(config)}"

    def drop_sql(self, relation: Relation) -> str:
        return f"drop {_kind(relation)} if exists {relation.render()}"

    def rename_sql(self, relation: Relation, to: Relation) -> str:
        # A bare name would move it to the session's schema.
        return f"alter {_kind(relation)} {relation.render()} rename to {to.render()}"

    def comment_sql(self, relation: Relation, column: str | None, text: str) -> str | None:
        if relation.is_table:
            return super().comment_sql(relation, column, text)
        head = f"{_kind(relation)} {relation.render()}"
        if column is None:
            return f"comment on {head} is {self.literal(text)}"
        return f"alter {head} alter column {self.quote(column)} comment {self.literal(text)}"

    # Changes

    def publish(
        self, connection: Connection, built: Relation, target: Relation, old: Relation | None, config: Json
    ) -> None:
        if old and old.is_table and built.is_table and _copies(config):
            # Grants and tags would leave with the old table in a swap. A clone that replaces it takes them.
            connection.execute(self.clone_sql(built, target, config))
            self.drop(connection, built)
        else:
            self.swap(connection, built, target, old)

    def swap(self, connection: Connection, built: Relation, target: Relation, old: Relation | None) -> None:
        if old and old.is_table and built.is_table:
            try:
                connection.execute(f"alter table {built.render()} swap with {old.render()}")
            except WarehouseError:
                pass  # not every pair of tables can be swapped, and then nothing has changed
            else:
                self.drop(connection, built)
                return
        super().swap(connection, built, target, old)


def _pauses(driver: Any) -> Iterator[int]:
    """Seconds between tries of a request. It raises after the last, to limit the time spent retrying.

    The connector's own time limit would end long queries too.
    """
    yield from (0, 1, 2, 4, 8)
    raise driver.OperationalError("Snowflake does not answer.")


def _kind(relation: Relation) -> str:
    if relation.is_materialized_view:
        return "dynamic table"
    return "view" if relation.is_view else "table"


def _create_table(relation: Relation, config: Json) -> str:
    kind = "transient table" if SnowflakeConfig(config).transient else "table"
    return f"create or replace {kind} {relation.render()}"


def _copy_grants(config: Json) -> str:
    return " copy grants" if SnowflakeConfig(config).copy_grants else ""


def _copies(config: Json) -> str:
    """The clauses that keep a replaced table's grants and tags. A view can keep only grants."""
    copy_tags = " copy tags" if SnowflakeConfig(config).copy_tags else ""
    return _copy_grants(config) + copy_tags


def _protections(config: Json) -> str:
    clauses = ""
    if policy := SnowflakeConfig(config).row_access_policy:
        clauses += f" with row access policy {policy}"
    if tags := SnowflakeConfig(config).table_tag:
        clauses += f" with tag ({tags})"
    return clauses
