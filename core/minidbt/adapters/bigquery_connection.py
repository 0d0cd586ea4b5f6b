"""Signing in to BigQuery, and running its jobs."""

from __future__ import annotations

import csv
import io
import json
import re
import time
from base64 import b64decode
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from minidbt.adapters.connection import Reply
from minidbt.adapters.server import ConnectionLost, ServerAdapter, ServerConnection, WarehouseError, fetched
from minidbt.adapters.statements import Statement, Syntax
from minidbt.errors import DatabaseError
from minidbt.resources.nodes import Json
from minidbt.resources.rows import Rows

_METHODS = ("oauth", "oauth-secrets", "service-account", "service-account-json")
_SCOPES = tuple(f"https://www.googleapis.com/auth/{name}" for name in ("bigquery", "cloud-platform", "drive"))
_TYPES = {"INTEGER": "INT64", "FLOAT": "FLOAT64"}
_THROTTLED = ("rateLimitExceeded", "jobRateLimitExceeded")


def credentials(adapter: ServerAdapter) -> Any:
    from google import auth
    from google.auth import impersonated_credentials
    from google.oauth2 import credentials as user_account
    from google.oauth2 import service_account

    method, scopes = adapter.settings["method"], list(adapter.settings.get("scopes", _SCOPES))
    if method == "oauth":
        found = auth.default(scopes)[0]
    elif method == "oauth-secrets":
        secrets = adapter.given("refresh_token", "client_id", "client_secret", "token_uri")
        found = user_account.Credentials(adapter.settings.get("token"), scopes=scopes, **secrets)
    elif method == "service-account":
        path = Path(adapter.setting("keyfile")).expanduser()
        found = service_account.Credentials.from_service_account_file(path, scopes=scopes)
    elif method == "service-account-json":
        key = adapter.setting("keyfile_json")
        if isinstance(key, str):
            key = json.loads(key if key.lstrip().startswith("{") else b64decode(key))
        # An environment variable holds the key's line breaks as two characters.
        key = key | {"private_key": key.get("private_key", "").replace("\\n", "\n")}
        found = service_account.Credentials.from_service_account_info(key, scopes=scopes)
    else:
        raise adapter.profile_error(f"has the method '{method}', which is none of {', '.join(_METHODS)}")
    if account := adapter.settings.get("impersonate_service_account"):
        return impersonated_credentials.Credentials(found, account, scopes)
    return found


def type_name(field: Any) -> str:
    """A field's type as DDL spells it."""
    name: str = _TYPES.get(field.field_type, field.field_type)
    if field.fields:
        name = "STRUCT<{}>".format(", ".join(f"`{inner.name}` {type_name(inner)}" for inner in field.fields))
    return f"ARRAY<{name}>" if field.mode == "REPEATED" else name


class BigQueryConnection(ServerConnection):
    syntax = Syntax(
        "|".join(rf"{mark}(?:(?!{mark})[^\\]|\\.)*+{mark}" for mark in ("'''", '"""', "'", '"', "`")),
        line_comment=r"(?:--|#)[^\n\r]*",
    )

    def __init__(self, adapter: ServerAdapter, driver: Any, client: Any, read_only: bool) -> None:
        super().__init__(read_only)
        self._adapter, self._driver, self._client = adapter, driver, client
        self._job: Any = None
        self.node_config: Json = {}
        # The client's own limit is ten minutes of silent retries.
        self._retry = driver.DEFAULT_RETRY.with_timeout(adapter.number("job_retry_deadline_seconds", 60))

    def close(self) -> None:
        self._client.close()

    @contextmanager
    def api(self, writes: bool = False) -> Iterator[Any]:
        """The client, with its errors made ours."""
        from google.api_core.exceptions import GoogleAPICallError, RetryError
        from google.auth.exceptions import GoogleAuthError

        if writes and self.read_only:
            raise DatabaseError("This connection is read-only.")
        try:
            yield self._client
        except GoogleAPICallError as error:
            detail = next((e for e in error.errors if isinstance(e, dict)), {})
            message = detail.get("message") or error.message
            place = re.search(r"\[(\d+):\d+\]", message)
            reason = "notFound" if error.code == 404 else detail.get("reason")
            raise WarehouseError(message, reason, int(place[1]) if place else None) from None
        except GoogleAuthError as error:
            raise DatabaseError(f"Could not sign in: {self._adapter.without_secrets(str(error))}") from None
        except (RetryError, OSError) as error:
            self.lost = True
            raise ConnectionLost(error) from None

    def dry_run(self, sql: str) -> Any:
        try:
            with self.api() as client:
                options = self._driver.QueryJobConfig(dry_run=True, use_query_cache=False)
                return client.query(sql, options, retry=self._retry, job_retry=None)
        except DatabaseError as error:
            error.sql = sql
            raise

    def load(self, table: Any, rows: Iterable[Sequence[str | None]]) -> None:
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(rows)
        if not text.tell():
            return
        options = self._driver.LoadJobConfig(
            source_format="CSV", schema=table.schema, allow_quoted_newlines=True, skip_leading_rows=0
        )
        data = text.getvalue().encode()
        self._finish(
            lambda c: c.load_table_from_file(io.BytesIO(data), table, size=len(data), job_config=options)
        )

    def copy(self, source: str, target: str) -> None:
        """Replace a table's rows and columns in one step."""
        options = self._driver.CopyJobConfig(write_disposition="WRITE_TRUNCATE")
        self._finish(lambda client: client.copy_table(source, target, job_config=options))

    def _finish(self, start: Callable[[Any], Any]) -> None:
        with self.api(writes=True) as client, self._watched(start(client)) as job:
            job.result()

    @contextmanager
    def _watched(self, job: Any) -> Iterator[Any]:
        self._job = job
        try:
            if self.cancelled and not self._shielded:
                self._interrupt()
            yield job
        finally:
            self._job = None

    def _interrupt(self) -> None:
        if job := self._job:
            with suppress(DatabaseError), self.api() as client:
                client.cancel_job(job.job_id, job.project, job.location, retry=None, timeout=5)

    def _statements(self, sql: str) -> list[Statement]:
        # A script's statements share variables, so it is sent whole.
        return [Statement(sql, "", 0)] if self.syntax.split(sql) else []

    def _run(self, statement: Statement, fetch: bool, limit: int | None) -> Reply:
        for attempt in range(self._adapter.number("job_retries", 1) or 0):
            try:
                return self._query(statement.text, fetch, limit)
            except WarehouseError as error:
                # Only a lone statement that was turned away is sure to have changed nothing.
                if error.code not in _THROTTLED or len(self.syntax.split(statement.text)) > 1:
                    raise
                time.sleep(2**attempt)
        return self._query(statement.text, fetch, limit)

    def _query(self, sql: str, fetch: bool, limit: int | None) -> Reply:
        with self.api() as client:
            # The client names the job, so a request that is repeated cannot start a second one.
            started = client.query(
                sql,
                self._job_options(),
                retry=self._retry,
                job_retry=None,
                timeout=self._adapter.number("job_creation_timeout_seconds"),
            )
            with self._watched(started) as job:
                most = None if limit is None or not fetch else limit + 1
                result = job.result(max_results=most, retry=self._retry, job_retry=None)
                if not fetch:
                    return Reply(Rows(), job.num_dml_affected_rows)
                names, types = [f.name for f in result.schema], map(type_name, result.schema)
                return Reply(fetched(names, types, lambda _: result, limit), job.num_dml_affected_rows)

    def _job_options(self) -> Any:
        def chosen(key: str) -> Any:
            return self.node_config.get(key) or self._adapter.settings.get(key)

        options = self._driver.QueryJobConfig(priority=str(chosen("priority") or "interactive").upper())
        try:
            if most := chosen("maximum_bytes_billed"):
                options.maximum_bytes_billed = int(most)
            if seconds := chosen("job_execution_timeout_seconds"):
                options.job_timeout_ms = int(seconds) * 1000
        except ValueError as error:
            raise DatabaseError(f"A job's limits must be whole numbers: {error}") from None
        if reservation := chosen("reservation"):
            options.reservation = reservation
        return options
