"""A session on PostgreSQL, which serves one node after another."""

from __future__ import annotations

import re
from collections.abc import Sequence
from hashlib import blake2b

from minidbt.adapters.base.adapter import Adapter
from minidbt.adapters.base.connection import Reply, Standing
from minidbt.adapters.base.relation import Relation
from minidbt.adapters.postgres.catalog import KINDS, is_relation_sql
from minidbt.adapters.postgres.dependents import Replacement
from minidbt.adapters.postgres.driver import Backend, DriverConnection
from minidbt.adapters.postgres.locks import Locking
from minidbt.errors import DatabaseError
from minidbt.sql.statements import split_statements

_LOCKS_OUT_READERS = re.compile(
    r"\s*(truncate|refresh|(alter|drop)\s+(table|view|materialized|index))\b(?!.*\bconcurrently\b)",
    re.IGNORECASE | re.DOTALL,
)
_HAS_IDLE_TIMEOUT = 140000  # from this version of the server on


class PostgresConnection(DriverConnection):
    """Keeps other builds from a node's relation, and takes exclusive locks without harming readers."""

    def __init__(self, adapter: Adapter, backend: Backend, read_only: bool) -> None:
        super().__init__(backend, read_only)
        self._adapter = adapter
        # A pooler makes up the id that it announces. It may give each transaction to another session.
        self._is_pooled = backend.pid != backend.handle.info.backend_pid
        self._builds: Relation | None = None  # which no other build may touch until `end_node`

    # Nodes

    def ping(self) -> None:
        self.execute("select")

    def start_node(self, builds: Relation | None) -> Standing | None:
        if self.read_only:
            self.ping()
            return None
        # A function that an earlier node's query called may have changed any of this.
        statements = ["reset all", "discard temp", self.backend.role_sql]
        if builds is None:
            self.execute("; ".join(statements))
            return None
        self._builds = builds
        kind_sql = f"select relkind from pg_class c where {is_relation_sql(self._adapter, builds)}"
        if self._is_pooled:
            with self.transaction():
                found = self.query(kind_sql).data
        else:
            statements.append(f"select pg_advisory_lock({self._lock_key(builds)})")
            if self._handle.info.server_version >= _HAS_IDLE_TIMEOUT:
                statements.append("set idle_session_timeout = 0")  # the lock would end with the session
            # The lock gets a transaction of its own. At any isolation level, the query after it then sees
            # what the build that we waited for has committed.
            found = self.query(f"begin; {'; '.join(statements)}; commit; {kind_sql}").data
        return Standing(KINDS.get(found[0][0]) if found else None)

    def end_node(self) -> None:
        builds, self._builds = self._builds, None
        if self._handle.info.transaction_status.name != "IDLE":
            self.lost = True  # a template left its own `begin` open, which the next node must not inherit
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

    def _lock_key(self, relation: Relation) -> int:
        stored_name = self._adapter.stored_name
        quoted = relation.quote_policy
        schema = stored_name(str(relation.schema), quoted.schema)
        name = stored_name(str(relation.identifier), quoted.identifier)
        return int.from_bytes(blake2b(f"minidbt {schema}.{name}".encode(), digest_size=7).digest())

    # Locks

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

    def begin(self) -> None:
        if self.read_only or self.in_transaction:
            return
        super().begin()
        if self._builds and self._is_pooled:
            self.execute(f"select pg_advisory_xact_lock({self._lock_key(self._builds)})")
