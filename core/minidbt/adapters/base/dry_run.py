"""A connection for compiling: a template may write and read that back, and the warehouse keeps none of it."""

from __future__ import annotations

from abc import abstractmethod

from minidbt.adapters.base.connection import Connection
from minidbt.errors import DatabaseError


class DryRun(Connection):
    """All of a node's statements are in one real transaction, which is never committed.

    `in_transaction` only follows the template's own `begin` and `commit`, which are never sent.
    A subclass refuses what a rollback would not undo.
    """

    @abstractmethod
    def _undo(self) -> None:
        """Roll the real transaction back, if there is one. It never fails."""

    def begin(self) -> None:
        self.in_transaction = True

    def commit(self) -> None:
        self.in_transaction = False

    def rollback(self) -> None:
        if self.in_transaction:
            self.in_transaction = False
            self._undo()

    def end_node(self) -> None:
        self.in_transaction = False
        self._undo()

    def _pretend(self, verb: str) -> None:
        """Apply a statement that begins or ends a transaction to `in_transaction`, without sending it."""
        if verb in ("begin", "start"):
            self.begin()
        elif verb in ("commit", "end"):
            self.commit()
        else:
            self.rollback()


def cannot_be_undone(what: str, sql: str) -> DatabaseError:
    return DatabaseError(
        f"Compiling leaves the warehouse as it was, and {what} could not be undone.",
        sql,
        hint="Send it from a hook, or only when flags.WHICH is 'run' or 'build'.",
    )
