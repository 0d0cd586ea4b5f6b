"""Statements and transactions on PostgreSQL, through psycopg."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import Any, NamedTuple

from minidbt.adapters.base.connection import Connection, Reply
from minidbt.adapters.base.server import ConnectionLost, OpenResult, ServerConnection, WarehouseError
from minidbt.adapters.postgres.waits import Wait, WaitWatcher
from minidbt.resources.rows import Rows
from minidbt.sql.dialects import POSTGRES
from minidbt.sql.statements import Statement


class Backend(NamedTuple):
    """A session that has signed in."""

    driver: Any  # the module
    handle: Any  # its connection
    pid: int  # of the server's process
    role_sql: str  # gives the session the profile's role
    waits: WaitWatcher


class DriverConnection(ServerConnection):
    """Statements and transactions, with no knowledge of nodes. `PostgresConnection` adds that."""

    syntax = POSTGRES
    # These reach past a read-only transaction, to files and other sessions.
    hidden_writes = r"\b(?:lo_export|dblink\w*|pg_file_\w+|pg_terminate_backend)(?=\s*\()"

    def __init__(self, backend: Backend, read_only: bool) -> None:
        super().__init__(read_only)
        self.backend = backend
        self._driver = backend.driver
        self._handle = backend.handle
        self._is_showing = read_only
        self._wait: Wait | None = None
        self._has_set_config = False
        self.has_locked_views = False  # in this transaction
        self.news: list[str] = []  # to tell once this transaction is committed

    # Locks

    @property
    def can_save(self) -> bool:
        """Whether the server is in a transaction, however that was begun, and so takes a savepoint."""
        return bool(self._handle.info.transaction_status.name != "IDLE")

    def execute_watched(self, sql: str, wait: Wait) -> Reply:
        self._wait = wait
        try:
            return super().execute(sql, fetch=True)
        finally:
            self._wait = None

    def interrupt_now(self) -> None:
        """Stop the running statement, without cancelling the connection."""
        with self._interrupting:
            self._interrupt()

    def _watched(self) -> AbstractContextManager[None]:
        if self._wait is None and self.tell is None:
            return nullcontext()
        return self.backend.waits.watching(self._wait or Wait(self.backend.pid, self.tell))

    # Statements

    def query_to_show(self, sql: str, limit: int | None = None) -> Rows:
        self._is_showing = True
        try:
            return self.query(sql, limit)
        finally:
            self._is_showing = self.read_only

    def begin(self) -> None:
        if self.read_only or self.in_transaction:
            return
        Connection.begin(self)
        self.has_locked_views = False
        self.news = []

    def commit(self) -> None:
        # After an error that was passed over, `commit` would roll back and report success.
        if self.in_transaction and self._handle.info.transaction_status.name == "INERROR":
            raise WarehouseError("An earlier statement failed, so the transaction cannot be committed.")
        news = self.news if self.in_transaction else []
        self.news = []
        super().commit()
        if self.tell:
            for text in news:
                self.tell(text)

    def close(self) -> None:
        with self._interrupting:  # an interrupt reads the driver's handle
            self._handle.close()

    def copy(self, sql: str, rows: Iterable[Sequence[str | None]]) -> None:
        with (
            self.cancellable(),
            self._watched(),
            self._translated(sql),
            self._handle.cursor() as cursor,
            cursor.copy(sql) as stream,
        ):
            for row in rows:
                if self.cancelled:
                    raise WarehouseError("The load was cancelled.")
                stream.write_row(row)

    def _interrupt(self) -> None:
        with suppress(self._driver.Error):
            self._handle.cancel_safe(timeout=5)

    def _statements(self, sql: str) -> list[Statement]:
        return [Statement(sql)]  # the server splits scripts itself

    @contextmanager
    def _run_statement(self, statement: Statement, page: int | None) -> Iterator[OpenResult]:
        from minidbt.adapters.postgres.values import keep_values_whole

        is_lock_attempt = self._wait is not None  # our own set_config there ends with the transaction
        if not is_lock_attempt and "set_config" in statement.text.lower():
            self._has_set_config = True
        with self._watched(), self._translated(statement.text), self._handle.cursor() as cursor:
            keep_values_whole(cursor, as_text=self._is_showing)
            if not self.read_only:
                cursor.execute(statement.text)
                while cursor.nextset():
                    pass
                yield self._described(cursor, cursor)
                return
            try:
                yield self._run_read_only(cursor, statement, page if statement.is_query else None)
            finally:
                with suppress(self._driver.Error):
                    self._handle.rollback()

    def _run_read_only(self, cursor: Any, statement: Statement, page: int | None) -> OpenResult:
        """Each statement has a transaction of its own, so none can make it writable for the next."""

        def pages() -> Iterator[Any]:
            while rows := cursor.fetchall():
                yield from rows
                cursor.execute(f"fetch {page} from look")

        # With a cursor, the server works out and sends only the rows that are taken.
        sql = f"declare look no scroll cursor for {statement.text}" if page else statement.text
        # A pipeline takes one round trip, and refuses a second statement within a text.
        with self._translated(sql), self._handle.pipeline():
            self._handle.execute("begin read only")
            cursor.execute(sql)
            if page:
                cursor.execute(f"fetch {page} from look")
        return self._described(cursor, pages() if page else cursor)

    def _described(self, cursor: Any, rows: Iterable[Any]) -> OpenResult:
        affected = cursor.rowcount if cursor.rowcount >= 0 else None
        if (columns := cursor.description) is None:
            return OpenResult(rows_affected=affected, status=cursor.statusmessage)
        names = [column.name for column in columns]
        return OpenResult(names, [*map(self._type_name, columns)], rows, affected, cursor.statusmessage)

    def _type_name(self, column: Any) -> str:
        known = self._handle.adapters.types.get(column.type_code)
        if known is None:
            answer = self._handle.execute("select format_type(%s, null)", [column.type_code])
            return str(answer.fetchone()[0])
        _, parenthesis, rest = column.type_display.partition("(")
        size = (parenthesis + rest).removesuffix("[]")
        if known.name == "interval":  # the driver misreads the size of `interval day`
            size = ""
        name, with_, zone = known.regtype.partition(" with")  # as in timestamp(0) without time zone
        brackets = "[]" if column.type_code == known.array_oid else ""
        return f"{name}{size}{with_}{zone}{brackets}"

    @contextmanager
    def _translated(self, sql: str) -> Iterator[None]:
        """Turn the driver's errors into `WarehouseError` or `ConnectionLost`."""
        try:
            yield
        except self._driver.Error as error:
            if self._handle.closed:
                self.lost = True
                raise ConnectionLost(error) from None
            said = error.diag
            place = said.context if said.context and said.context.startswith("COPY") else None
            parts = (said.message_primary or str(error), said.message_detail, place, said.message_hint)
            position = int(said.statement_position or 0)
            line = sql.count("\n", 0, position - 1) + 1 if position else None
            raise WarehouseError("\n".join(filter(None, parts)), error.sqlstate, line) from None
