"""A session on PostgreSQL."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from hashlib import blake2b
from typing import TYPE_CHECKING, Any

from minidbt.adapters.base.connection import Connection, Reply, Standing
from minidbt.adapters.base.relation import Relation
from minidbt.adapters.base.server import Answer, ConnectionLost, ServerConnection, WarehouseError
from minidbt.adapters.postgres.dependents import Replacement
from minidbt.adapters.postgres.locks import Locking
from minidbt.adapters.postgres.waits import Wait
from minidbt.errors import DatabaseError
from minidbt.resources.rows import Rows
from minidbt.sql.dialects import POSTGRES
from minidbt.sql.statements import Statement, split_statements

if TYPE_CHECKING:
    from minidbt.adapters.postgres.adapter import Postgres

KINDS = {"r": "table", "p": "table", "f": "external", "v": "view", "m": "materialized_view"}
_LOCKS_OUT_READERS = re.compile(
    r"\s*(truncate|refresh|(alter|drop)\s+(table|view|materialized|index))\b(?!.*\bconcurrently\b)",
    re.IGNORECASE | re.DOTALL,
)
_HAS_IDLE_TIMEOUT = 140000  # from this version of the server on


class PostgresConnection(ServerConnection):
    syntax = POSTGRES
    # These reach past a read-only transaction, to files and other sessions.
    hidden_writes = r"\b(?:lo_export|dblink\w*|pg_file_\w+|pg_terminate_backend)(?=\s*\()"

    def __init__(self, adapter: Postgres, driver: Any, handle: Any, pid: int, read_only: bool) -> None:
        super().__init__(read_only)
        self._adapter, self._driver, self._handle, self.pid = adapter, driver, handle, pid
        self._is_showing = read_only
        # A pooler makes up the id that it announces. It may give each transaction to another session.
        self._is_pooled = pid != handle.info.backend_pid
        self._builds: Relation | None = None  # which no other build may touch until `end_node`
        self._wait: Wait | None = None
        self._has_set_config = False
        self.has_locked_views = False  # in this transaction
        self.news: list[str] = []  # to tell once this transaction is committed

    # Nodes

    def ping(self) -> None:
        self.execute("select")

    def start_node(self, builds: Relation | None) -> Standing | None:
        if self.read_only:
            self.ping()
            return None
        # A function that an earlier node's query called may have changed any of this.
        statements = ["reset all", "discard temp", self._adapter.role_sql()]
        if builds is None:
            self.execute("; ".join(statements))
            return None
        self._builds = builds
        look = f"select relkind from pg_class c where {self._adapter.is_relation_sql(builds)}"
        if self._is_pooled:
            with self.transaction():
                found = self.query(look).data
        else:
            statements.append(f"select pg_advisory_lock({self._lock_key(builds)})")
            if self._handle.info.server_version >= _HAS_IDLE_TIMEOUT:
                statements.append("set idle_session_timeout = 0")  # the lock would end with the session
            # In a transaction of its own, so that at any isolation level the look sees what we waited for.
            found = self.query(f"begin; {'; '.join(statements)}; commit; {look}").data
        return Standing(KINDS.get(found[0][0]) if found else None)

    def end_node(self) -> None:
        builds, self._builds = self._builds, None
        if self._handle.info.transaction_status.name != "IDLE":
            self.lost = True  # a statement's own `begin` was left open, and must not take in the next node
        elif builds and not self._is_pooled:
            try:
                with self.uninterrupted():
                    self.execute("select pg_advisory_unlock_all(); reset all")
            except DatabaseError:
                self.lost = True
        if self.lost:
            self.close()

    def may_keep_state(self, template_sql: Sequence[str]) -> bool:
        # Any query can call a function that sets something. `reset` leaves a custom setting empty, not unset.
        return bool(template_sql) or self._has_set_config

    def for_dry_runs(self) -> Connection:
        from minidbt.adapters.postgres.dry_run import PostgresDryRun

        return PostgresDryRun(self._adapter, self._driver, self._handle, self.pid, read_only=False)

    def _lock_key(self, relation: Relation) -> int:
        stored_name, quoted = self._adapter.stored_name, relation.quote_policy
        schema = stored_name(str(relation.schema), quoted.schema)
        name = stored_name(str(relation.identifier), quoted.identifier)
        return int.from_bytes(blake2b(f"minidbt {schema}.{name}".encode(), digest_size=7).digest())

    # Locks

    @property
    def can_save(self) -> bool:
        """Whether the server is in a transaction, however that was begun, and so takes a savepoint."""
        return bool(self._handle.info.transaction_status.name != "IDLE")

    def execute(self, sql: str, fetch: bool = False, limit: int | None = None) -> Reply:
        if self.read_only or not _LOCKS_OUT_READERS.match(sql):
            return super().execute(sql, fetch, limit)
        statements = split_statements(sql, self.syntax)
        if not all(_LOCKS_OUT_READERS.match(statement.code) for statement in statements):
            return super().execute(sql, fetch, limit)
        builds = self._builds
        alters_own_table = builds and sql.lstrip().startswith(f"alter table {builds.render()}")
        if builds and alters_own_table and self.in_transaction and not self.has_locked_views:
            # A later statement may have to move the views, and their locks must come before the table's.
            Replacement(self._adapter, self, builds).lock()
        return Locking(self).run([statement.text for statement in statements])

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
        return self._adapter.waits.watching(self._wait or Wait(self.pid, self.tell))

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
        self.has_locked_views, self.news = False, []
        if self._builds and self._is_pooled:
            self.execute(f"select pg_advisory_xact_lock({self._lock_key(self._builds)})")

    def commit(self) -> None:
        # After an error that was passed over, `commit` would roll back and report success.
        if self.in_transaction and self._handle.info.transaction_status.name == "INERROR":
            raise WarehouseError("An earlier statement failed, so the transaction cannot be committed.")
        news, self.news = self.news if self.in_transaction else [], []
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
    def _answer(self, statement: Statement, page: int | None) -> Iterator[Answer]:
        from minidbt.adapters.postgres.values import keep_values_whole

        is_lock_attempt = self._wait is not None  # whose set_config ends with it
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
                yield self._look(cursor, statement, page if statement.is_query else None)
            finally:
                with suppress(self._driver.Error):
                    self._handle.rollback()

    def _look(self, cursor: Any, statement: Statement, page: int | None) -> Answer:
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

    def _described(self, cursor: Any, rows: Iterable[Any]) -> Answer:
        affected = cursor.rowcount if cursor.rowcount >= 0 else None
        if (columns := cursor.description) is None:
            return Answer(rows_affected=affected)
        return Answer([column.name for column in columns], [*map(self._type_name, columns)], rows, affected)

    def _type_name(self, column: Any) -> str:
        known = self._handle.adapters.types.get(column.type_code)
        if known is None:
            answer = self._handle.execute("select format_type(%s, null)", [column.type_code])
            return str(answer.fetchone()[0])
        size = "".join(column.type_display.partition("(")[1:]).removesuffix("[]")
        sized = "" if known.name == "interval" else size  # the driver misreads that of `interval day`
        name, with_, zone = known.regtype.partition(" with")  # as in timestamp(0) without time zone
        return f"{name}{sized}{with_}{zone}{'[]' if column.type_code == known.array_oid else ''}"

    @contextmanager
    def _translated(self, sql: str) -> Iterator[None]:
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
