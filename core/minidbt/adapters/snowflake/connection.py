"""A session on Snowflake."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from minidbt.adapters.base.server import ConnectionLost, OpenResult, ServerConnection, WarehouseError
from minidbt.errors import DatabaseError
from minidbt.sql.dialects import SNOWFLAKE
from minidbt.sql.statements import Statement

_SESSION_GONE = (250002, 390111, 390112, 390114)
_CHANGES_ROWS = ("insert", "update", "delete", "merge")
_OTHER_STATEMENTS = r"->>|\bas\s+procedure\b"  # chained ones, and anonymous procedures
# Sequences, and the functions that administer an account.
_WRITING_CALLS = r"\b(?:get)?nextval\b|\bsystem[$ ](?!typeof)\w+(?=\s*\()"
_OPENS_A_BLOCK = re.compile(r"\s*(declare\b|begin\s+(?!transaction|work|name)\w)")
# Statements that leave nothing in the session. Any other may: `use`, `set`, `call`, `create temp table`.
_LEAVES_NOTHING = re.compile(
    r"""[\s(]*(
        select | with | show | desc | describe | insert | update | delete | merge | truncate | copy
        | grant | revoke | comment | begin | commit | rollback
        | (alter | drop | create (\s+ or \s+ replace)?)
          (\s+ (transient | secure | dynamic | materialized))* \s+ (table | view | function)
    )\b""",
    re.VERBOSE,
)
# Everything after these words is users' data, which may hold any character.
_ROW_VALUES = re.compile(r"(Row Values:|Duplicate field key) .*", re.DOTALL)


class SnowflakeConnection(ServerConnection):
    syntax = SNOWFLAKE
    appends_comments = True  # its history leaves out a leading one
    hidden_writes = f"{ServerConnection.hidden_writes}|{_OTHER_STATEMENTS}|{_WRITING_CALLS}"

    def __init__(self, driver: Any, handle: Any, read_only: bool) -> None:
        super().__init__(read_only)
        self._driver = driver
        self._handle = handle
        self._busy = False
        self._session_changed = False

    def reset_session(self) -> bool:
        """Snowflake cannot reset a session. Signing in is slow, so one that is unchanged stays."""
        return not self._session_changed

    @contextmanager
    def setting(self, apply: str, restore: str | None) -> Iterator[None]:
        """Change the session for a while. That does not count as a change once `restore` has run."""
        self._send_setting(apply)
        try:
            yield
        finally:
            if restore:
                with suppress(DatabaseError), self.uninterrupted():
                    self._send_setting(restore)

    def _send_setting(self, sql: str) -> None:
        before = self._session_changed
        self.execute(sql)
        self._session_changed = before

    def close(self) -> None:
        with suppress(self._driver.Error):
            self._handle.close(retry=False)

    def _interrupt(self) -> None:
        if self._busy:
            with suppress(self._driver.Error):
                self._handle.cursor().execute(f"select system$cancel_all_queries({self._handle.session_id})")

    def _statements(self, sql: str) -> list[Statement]:
        statements = super()._statements(sql)
        # A scripting block is one statement, whatever semicolons it holds.
        if statements and _OPENS_A_BLOCK.match(statements[0].code):
            return [Statement(sql)]
        return statements

    @contextmanager
    def _run_statement(self, statement: Statement, page: int | None) -> Iterator[OpenResult]:
        if not _LEAVES_NOTHING.match(statement.code) or re.search(_OTHER_STATEMENTS, statement.code):
            self._session_changed = True
        self._busy = True
        try:
            with self._handle.cursor() as cursor:
                # The connector's retries carry the request's id, by which the server runs it only once.
                cursor.execute(statement.text)
                columns = cursor.description or ()
                affected = cursor.rowcount if statement.verb in _CHANGES_ROWS else None
                yield OpenResult(
                    [c.name for c in columns], [*map(self._type_name, columns)], cursor, affected
                )
        except self._driver.Error as error:
            message = _message(error)
            if isinstance(error, self._driver.OperationalError) or error.errno in _SESSION_GONE:
                raise ConnectionLost(message) from None
            place = re.search(r"\bline (\d+) at position", message)
            raise WarehouseError(message, error.errno, int(place[1]) if place else None) from None
        except OSError as error:  # the errors of the connector's HTTP library are these too
            raise ConnectionLost(error) from None
        finally:
            self._busy = False

    def _type_name(self, column: Any) -> str:
        name = self._driver.constants.FIELD_ID_TO_NAME[column.type_code]
        if name == "FIXED":
            return f"NUMBER({column.precision},{column.scale})"
        return str({"REAL": "FLOAT", "TEXT": "VARCHAR"}.get(name, name))


def _message(error: Any) -> str:
    return _ROW_VALUES.sub(r"\1 [redacted]", str(error.raw_msg or error))
