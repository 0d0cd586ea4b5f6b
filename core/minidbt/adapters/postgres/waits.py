"""Finding out whom a PostgreSQL statement is waiting for. Only a second connection can ask."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

_TICK_SECONDS = 0.1
_SILENT_SECONDS = 1.0  # a shorter wait is not mentioned
_NAMELESS_SECONDS = 5.0  # after this, a wait is mentioned even if no holder has been found
_RETELL_SECONDS = 10.0  # the least time between two messages about one wait
_LINGER_SECONDS = 2.0  # how long the watcher keeps its thread and connection when idle
_MOST_NAMED = 3

# Never the text of a query: another session's may hold a password.
_BLOCKERS = """
with lock as (select * from pg_locks)
select blocker.pid, a.usename, a.application_name, a.state,
    extract(epoch from clock_timestamp() - coalesce(a.xact_start, a.state_change))::int,
    (select min(virtualtransaction) from lock where pid = blocker.pid),
    exists (select from lock where pid = blocker.pid and not granted),
    (select min(coalesce(relation::regclass::text, locktype)) from lock where pid = {pid} and not granted)
from (select distinct unnest(pg_blocking_pids({pid}))) as blocker (pid)
left join pg_stat_activity a on a.pid = blocker.pid
order by 5 desc nulls last
"""
_LOCKS_ON_ROWS = ("transactionid", "tuple")


class Blocker(NamedTuple):
    """The server hides the state and the age of another role's session."""

    pid: int
    user: str | None
    application: str | None
    state: str | None
    seconds: int | None
    transaction: str | None
    is_waiting: bool  # for a lock itself
    wanted: str | None  # the relation that we wait for, or else the type of the lock

    def __str__(self) -> str:
        if not self.pid:
            return "a prepared transaction"
        facts = [f"user {self.user or 'unknown'}"]
        if self.application:
            facts.append(f"application {self.application}")
        facts.append(self.state or "state hidden")
        if self.seconds is not None:
            facts.append(f"since {self.seconds} s ago")
        return f"pid {self.pid} ({', '.join(facts)})"


@dataclass(eq=False)
class Wait:
    """One statement that may come to wait, through all of its attempts."""

    pid: int
    tell: Callable[[str], None] | None
    is_brief: bool = False  # it gives up by itself, so it has to be looked at often
    give_way: Callable[[], None] | None = None  # called if a blocker waits for a lock too
    gave_way: bool = False
    blockers: list[Blocker] = field(default_factory=list)  # as last seen
    began: float = field(default_factory=time.monotonic)
    looked_at: float = field(default_factory=time.monotonic)
    _told: set[int] | None = None
    _told_at: float = 0.0

    def report(self) -> None:
        """Tell the user of a wait that has lasted, and again later if another session comes to block it."""
        now = time.monotonic()
        pids = {blocker.pid for blocker in self.blockers}
        silent_for = _SILENT_SECONDS if pids else _NAMELESS_SECONDS
        if self.tell is None or now - self.began < silent_for:
            return
        if self._told is None or (pids - self._told and now - self._told_at > _RETELL_SECONDS):
            self._told = pids
            self._told_at = now
            self.tell(_described(self.blockers))


class WaitWatcher:
    """One for each adapter. It has a thread while statements run, and a connection while one is slow."""

    def __init__(self, connect: Callable[[], Any]) -> None:
        self._connect = connect
        self._waits: set[Wait] = set()
        self._lock = threading.Lock()
        self._has_thread = False

    @contextmanager
    def watching(self, wait: Wait) -> Iterator[None]:
        with self._lock:
            self._waits.add(wait)
            if not self._has_thread:
                self._has_thread = True
                threading.Thread(target=self._watch, name="locks", daemon=True).start()
        try:
            yield
        finally:
            with self._lock:
                self._waits.remove(wait)

    def _watch(self) -> None:
        handle = None
        needed_at = time.monotonic()
        while (due := self._due(needed_at)) is not None:
            for wait in due:
                try:
                    handle = handle or self._connect()
                    self._look(handle, wait)
                except Exception:  # the server may be full or gone, which the statement will find out itself
                    _close(handle)
                    handle = None
                needed_at = wait.looked_at = time.monotonic()
            if time.monotonic() - needed_at > _LINGER_SECONDS:
                _close(handle)
                handle = None
        _close(handle)

    def _due(self, needed_at: float) -> list[Wait] | None:
        """Those to look at after the next tick. None if the thread is to end."""
        threading.Event().wait(_TICK_SECONDS)  # time.sleep fails when libfaketime sets the clock
        now = time.monotonic()
        with self._lock:
            if not self._waits and now - needed_at > _LINGER_SECONDS:
                self._has_thread = False
                return None
            return [
                wait
                for wait in self._waits
                if now - wait.looked_at >= (_TICK_SECONDS if wait.is_brief else _SILENT_SECONDS)
            ]

    def _look(self, handle: Any, wait: Wait) -> None:
        blockers = [Blocker(*row) for row in handle.execute(_BLOCKERS.format(pid=wait.pid))]
        with self._lock:  # so that nothing is told of, or done to, a statement that has ended
            if not blockers or wait not in self._waits:
                return
            wait.blockers = blockers
            wait.report()
            if wait.give_way and any(blocker.is_waiting for blocker in blockers):
                wait.gave_way = True
                wait.give_way()


def _close(handle: Any) -> None:
    if handle:
        with suppress(Exception):
            handle.close()


def _described(blockers: list[Blocker]) -> str:
    if not blockers:
        return "Waiting for a lock. Who holds it could not be found out."
    wanted = blockers[0].wanted
    if wanted == "advisory":
        what = "another build to finish with it. The lock is"
    elif wanted in _LOCKS_ON_ROWS:
        what = "a lock on rows,"
    elif wanted in (None, "object", "virtualxid"):
        what = "a lock,"
    else:
        what = f"a lock on {wanted},"
    holders = ", ".join(map(str, blockers[:_MOST_NAMED]))
    if len(blockers) > _MOST_NAMED:
        holders += f" and {len(blockers) - _MOST_NAMED} more"
    return f"Waiting for {what} held by {holders}."
