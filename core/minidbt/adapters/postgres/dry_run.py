"""Compiling on PostgreSQL."""

from __future__ import annotations

import re
from contextlib import suppress

from minidbt.adapters.base.connection import Reply, Standing
from minidbt.adapters.base.dry_run import DryRun, cannot_be_undone
from minidbt.adapters.base.relation import Relation
from minidbt.adapters.base.server import WarehouseError
from minidbt.adapters.postgres.connection import PostgresConnection
from minidbt.errors import DatabaseError
from minidbt.resources.rows import Rows
from minidbt.sql.statements import Statement, split_statements

_READ_ONLY = "25006"
_TRANSACTION = re.compile(r"\s*(begin|start|commit|end|abort|rollback(?!.*\bto\b))\b", re.DOTALL)
# The server itself refuses `vacuum`, `create database` and the like within a transaction.
_LASTING = re.compile(r"\s*(prepare\s+transaction|copy(?!\s[^(]*(\([^()]*\))?\s*\bfrom\s+(?!\s*program)))\b")
_LASTING_IN_A_BLOCK = re.compile(r"\b(copy(?=\s.*\bto\b)|nextval|setval)\b", re.IGNORECASE | re.DOTALL)
_CHANGES_ROWS = ("insert", "update", "delete", "merge", "execute")
_CREATES_FROM_A_QUERY = re.compile(
    r"\s*create\s+(\w+\s+){0,2}(table|materialized)\b.*?\bas\b[\s(]*(select|with|values|table)\b", re.DOTALL
)
_SEQUENCE_IN_A_PLAN = re.compile(r"\b(?:next|set)val\((?:'((?:[^']|'')+)')?")
_SEQUENCE = "select seqrelid::regclass::text, seqincrement from pg_sequence where seqrelid = to_regclass({})"


class PostgresDryRun(DryRun, PostgresConnection):
    @property
    def can_save(self) -> bool:
        return True

    def start_node(self, builds: Relation | None) -> Standing | None:
        self.ping()
        return None

    def _undo(self) -> None:
        with self.uninterrupted(), suppress(DatabaseError):
            if super().can_save:
                self._send_unchecked("rollback")

    def _send(self, sql: str, fetch: bool, limit: int | None) -> Reply:
        reply = Reply(Rows())
        for statement in split_statements(sql, self.syntax):
            try:
                with self.cancellable():
                    reply = self._run_undoable(statement, fetch, limit)
            except DatabaseError as error:
                error.sql = sql
                if error.sql_line:
                    error.sql_line += statement.lines_before
                raise
        return reply

    def _run_undoable(self, statement: Statement, fetch: bool, limit: int | None) -> Reply:
        if _TRANSACTION.match(statement.code):
            self._pretend(statement.verb)
            return Reply(Rows())
        self._refuse_what_lasts(statement)
        if not super().can_save:
            self._send_unchecked("begin")
        if statement.is_query or statement.verb == "explain":
            # The server tells whether it only reads, also within the functions that it calls.
            self._send_unchecked("savepoint minidbt_read; set local transaction_read_only = on")
            try:
                reply = super()._send(statement.text, fetch, limit)
            except WarehouseError as error:
                if error.code != _READ_ONLY or statement.verb == "explain":
                    raise
                if re.search(r"(next|set)val", error.message):
                    raise cannot_be_undone("a change of a sequence", statement.text) from None
                self._send_unchecked("rollback to minidbt_read")
            else:
                self._send_unchecked("release minidbt_read")
                return reply
        if (
            statement.is_query
            or statement.verb in _CHANGES_ROWS
            or _CREATES_FROM_A_QUERY.match(statement.code)
        ):
            self._protect_sequences(statement)
        return super()._send(statement.text, fetch, limit)

    def _refuse_what_lasts(self, statement: Statement) -> None:
        found = _LASTING.match(statement.code) or re.search(self.hidden_writes, statement.code)
        if statement.verb == "do":
            found = found or _LASTING_IN_A_BLOCK.search(statement.text)
        if found:
            raise cannot_be_undone(f"this '{' '.join(found[0].split())}'", statement.text)

    def _protect_sequences(self, statement: Statement) -> None:
        """A rollback does not take back a `nextval`, unless the sequence was altered in the transaction.

        The plan also shows those that the defaults of columns call.
        """
        plan = super()._send(f"explain (verbose) {statement.text}", True, None).rows.data
        for name in set(_SEQUENCE_IN_A_PLAN.findall("\n".join(line for (line,) in plan))):
            found = super()._send(_SEQUENCE.format(f"'{name}'"), True, None).rows.data if name else []
            if not found:
                raise cannot_be_undone("a change of a sequence", statement.text)
            [(sequence, increment)] = found
            self._send_unchecked(f"alter sequence {sequence} increment by {increment}")

    def _send_unchecked(self, sql: str) -> None:
        super()._send(sql, False, None)
