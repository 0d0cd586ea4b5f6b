"""Taking PostgreSQL's exclusive locks without harming readers.

A session that waits for an exclusive lock makes every later reader wait behind it, and if it holds
one lock while it waits for another, it can deadlock with a reader. The server looks for a deadlock
once a session has waited for `deadlock_timeout`. So an attempt takes all its locks in half that time,
or lets go of them all and is made again after a pause.
"""

from __future__ import annotations

import random
import time
from collections import Counter
from collections.abc import Sequence
from itertools import count

from minidbt.adapters.base.connection import Reply
from minidbt.adapters.base.server import WarehouseError
from minidbt.adapters.postgres.driver import DriverConnection
from minidbt.adapters.postgres.waits import Wait
from minidbt.sql.quoting import text_literal

_NOT_AVAILABLE = "55P03"
_DEADLOCK = "40P01"
_CANCELLED = "57014"
_BRIEF = "least(current_setting('deadlock_timeout')::interval / 2, interval '0.5 s')"
_LONGEST_TIMEOUT_SECONDS = 32
_LONGEST_PAUSE_SECONDS = 2.0
_SIGHTINGS_OF_A_DEADLOCK = 3  # another build's attempt also waits for us, but only for a moment

_ATTEMPT = """
declare
    usual text := current_setting('lock_timeout');
    deadline timestamptz := clock_timestamp() + {timeout};
    statement text;
begin
    foreach statement in array array[{statements}] loop
        perform set_config('lock_timeout',
            greatest(1, 1000 * extract(epoch from deadline - clock_timestamp()))::int::text, true);
        execute statement;
    end loop;
    perform set_config('lock_timeout', usual, true);
end
"""

# Give up if a reader of this relation is itself waiting for a lock. Late in a long attempt, it may be
# about to check for a deadlock, and the server would then cancel the reader and not us.
_NO_READER_WAITS = """
if exists (
    select from pg_locks waiting join pg_locks held using (pid)
    where not waiting.granted and held.granted and held.relation = to_regclass({name})
) then raise lock_not_available; end if;
"""


def lock_sql(name: str, schema: str) -> str:
    """A statement that takes the exclusive lock on one relation, and changes nothing.

    `lock table` would also lock all that a view reads, and it refuses a materialized view.
    """
    return f"alter table {name} set schema {schema}"


class Locking:
    """Runs statements that take exclusive locks, all or none, however long that takes.

    In a transaction, `rollback to minidbt_locks` undoes them and frees their locks.
    """

    def __init__(self, connection: DriverConnection) -> None:
        self._connection = connection
        self._wait = Wait(connection.backend.pid, connection.tell, is_brief=True)
        self._first_blockers: set[str | None] = set()  # the transactions that blocked us at the last turnover
        self._turnovers = 0  # how often all of the blockers have been replaced by others
        self._waiting_for_us: Counter[str | None] = Counter()

    def run(
        self,
        statements: Sequence[str],
        relations: Sequence[str] = (),
        before: Sequence[str] = (),
        after: Sequence[str] = (),
    ) -> Reply:
        """`relations` has the name that each statement locks. `before` and `after` have no time limit."""
        connection = self._connection
        wait = self._wait
        timeout = 0
        for attempt in count():
            wait.blockers = []
            wait.gave_way = False
            wait.give_way = connection.interrupt_now if timeout else None
            script = [*before, _attempt_sql(statements, relations, timeout), *after]
            if connection.can_save:
                script.insert(0, "savepoint minidbt_locks")
            try:
                return connection.execute_watched(";\n".join(script), wait)
            except WarehouseError as error:
                error.sql = ";\n".join(statements)
                error.sql_line = None
                if connection.can_save:
                    connection.execute("rollback to minidbt_locks; release minidbt_locks")
                gave_way = error.code == _CANCELLED and wait.gave_way
                if not (gave_way or error.code in (_NOT_AVAILABLE, _DEADLOCK)) or self._is_overdue():
                    raise
            wait.report()
            self._pause(attempt)
            self._refuse_deadlock()
            timeout = self._next_timeout()
        raise AssertionError

    def _is_overdue(self) -> bool:
        """A `lock_timeout` of the user's own limits all attempts together."""
        limit = "select extract(epoch from current_setting('lock_timeout')::interval)"
        [(seconds,)] = self._connection.query(limit).data
        return bool(0 < seconds <= time.monotonic() - self._wait.began)

    def _pause(self, attempt: int) -> None:
        longest = min(0.25 * (attempt + 1), _LONGEST_PAUSE_SECONDS)
        # Sleep in the server, which may end an idle session. The time is random, so that two builds
        # do not keep retrying at the same moment.
        self._connection.execute(f"select pg_sleep({random.uniform(longest / 2, longest):.3f})")

    def _refuse_deadlock(self) -> None:
        """Raise if a blocker keeps waiting for us. Our waits are too short for the server to notice."""
        sightings: Counter[str | None] = Counter()
        for blocker in self._wait.blockers:
            question = f"select pg_backend_pid() = any (pg_blocking_pids({blocker.pid}))"
            [(waits_for_us,)] = self._connection.query(question).data
            sightings[blocker.transaction] = self._waiting_for_us[blocker.transaction] + waits_for_us
            if sightings[blocker.transaction] >= _SIGHTINGS_OF_A_DEADLOCK:
                raise WarehouseError(f"Deadlock: this node and {blocker} wait for each other.", _DEADLOCK)
        self._waiting_for_us = sightings

    def _next_timeout(self) -> int:
        """In seconds, or 0 for a brief attempt.

        Waiting longer gains nothing against one long transaction. Against queries that keep overlapping,
        which shows in that the earlier blockers have all gone, it is the only way ever to get the lock.
        """
        blockers = {blocker.transaction for blocker in self._wait.blockers}
        if not blockers or blockers & self._first_blockers:
            return 0
        self._first_blockers = blockers
        self._turnovers += 1
        if self._turnovers < 3:
            return 0
        return min(1 << (self._turnovers - 3), _LONGEST_TIMEOUT_SECONDS)


def _attempt_sql(statements: Sequence[str], relations: Sequence[str], timeout: int) -> str:
    steps = list(statements)
    if timeout and relations:
        steps = []
        for name, statement in zip(relations, statements, strict=True):
            check = _NO_READER_WAITS.format(name=text_literal(name))
            steps += [f"do {text_literal(f'begin {check} end')}", statement]
    block = _ATTEMPT.format(
        timeout=f"interval '{timeout} s'" if timeout else _BRIEF,
        statements=", ".join(map(text_literal, steps)),
    )
    return f"do {text_literal(block)}"
