"""What a warehouse must be able to prove before anything built in it is reused."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from minidbt.adapters.base.connection import Connection
from minidbt.adapters.base.relation import Relation
from minidbt.adapters.base.sql_effects import CLOCK, RANDOM, Call, Name, Reads, Write

Stamp = dict[str, str]  # for each of the warehouse's files, a text that any write to it changes


class Listing(Struct, frozen=True):
    """The tables and views that the warehouse's catalog has."""

    # From each one's key to the query that is evaluated when it is read: a view's, or that of a table's
    # generated columns. None for a plain table.
    relations: dict[str, str | None]
    rerun_reasons: dict[str, str]  # by key, why its rows can change with no write that we would see
    has_triggers: bool = False  # whose writes `take_writes` does not show
    schemas: frozenset[str] | None = None  # those that it covers, if not all
    collated: frozenset[str] = frozenset()  # the tables that declare a collation

    def covers(self, key: str) -> bool:
        return self.schemas is None or key.partition(".")[0] in self.schemas


class Callables(ABC):
    """The functions that a query can call. One is stable only if the engine says so."""

    def __init__(self) -> None:
        self.macros: dict[str, list[str]] = {}  # made in the database: a query for each overload

    @abstractmethod
    def rerun_reason_for(self, call: Call) -> str | None:
        """Why it may answer differently each time, apart from what a macro of that name does."""

    def knows(self, name: str) -> bool:
        """Whether a scalar function, built in or not, may have this name, which is in lower case."""
        return True

    def rerun_reason_for_macro(self, name: str, arguments: int) -> str | None:
        """Why such a call may do more than the macro's queries show."""
        return None


def rerun_reason_for_function(name: str) -> str:
    """The reason to give for a call of a function whose result can change."""
    if "random" in name or "uuid" in name:
        return RANDOM
    if name in ("now", "today") or name.endswith(("_date", "time", "timestamp")):
        return CLOCK
    return f"it calls {name}()"


class Evidence(ABC):
    """What reuse asks of a warehouse: whether anyone wrote since the last run, and what SQL reads and writes.

    A run calls `watch` on its first connection and `release` on that one at its end. The next run reuses
    nodes only if `stamp` still equals what `release` gave.
    A relation's key is its full name in lower case, joined by dots.
    """

    obstacle: str | None = None  # why this target can have no reuse at all
    file_folders: tuple[Path, ...] = ()  # where a relative path in a query is looked for

    @abstractmethod
    def engine_version(self) -> str: ...

    @abstractmethod
    def stamp(self) -> Stamp:
        """The state of the warehouse's files now. It needs no connection."""

    @abstractmethod
    def watch(self, connection: Connection) -> Stamp:
        """The stamp as of now, when `connection` is the only writer and has not written yet."""

    def undisturbed(self, connection: Connection) -> bool:
        """Whether nobody else has written since `watch`."""
        return True

    @abstractmethod
    def release(self, connection: Connection) -> Stamp | None:
        """Close the last writer, and give the stamp that our own writes left. None if that is unsure."""

    @abstractmethod
    def take_writes(self, connection: Connection) -> list[Write]:
        """What a writer's statements may have changed since this was last asked."""

    @abstractmethod
    def writes_in(self, connection: Connection, sql: str) -> list[Write]:
        """What statements would change, without running them."""

    def watches(self, key: str) -> bool:
        """Whether the stamp covers the place of that relation."""
        return True

    def file_named(self, name: Name) -> str | None:
        """The data file that the engine reads if no table has this name."""
        return None

    @abstractmethod
    def keys(self, name: Name, within: str | None = None) -> list[str]:
        """The relations that a name may mean, in a statement or `within` the view with that key."""

    def key(self, relation: Relation) -> str:
        database = relation.database if relation.include_policy.database else None
        parts = (database, relation.schema, relation.identifier)
        return ".".join(filter(None, parts)).lower()

    @abstractmethod
    def reads(self, connection: Connection, sql: str) -> Reads:
        """What a query reads and calls. `connection` is `watch`'s. Several threads may call this at once."""

    @abstractmethod
    def definition_reads(self, connection: Connection, key: str, definition: str) -> Reads:
        """What a relation's definition reads, as `Listing.relations` gives it."""

    @abstractmethod
    def listing(self, connection: Connection, key: str) -> Listing:
        """A listing of the catalog that covers at least this key's schema."""

    @abstractmethod
    def callables(self, connection: Connection) -> Callables: ...

    @abstractmethod
    def digest(self, connection: Connection, relation: Relation, max_rows: int) -> str | None:
        """Equal only for tables with the same columns, and the same rows in the same order."""


def stamp_files(files: Iterable[Path], log_suffix: str) -> Stamp:
    """By `stat` alone: opening a file would drop the locks that this process has on it."""
    stamp = {}
    for file in files:
        with suppress(OSError):
            status = file.stat()
            stamp[str(file)] = f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        with suppress(OSError):
            log = Path(f"{file.resolve()}{log_suffix}").stat()
            if log.st_size:
                stamp[str(file)] = f"{stamp.get(str(file))} {log.st_size} {log.st_mtime_ns}"
    return stamp


def backdate(file: Path) -> None:
    """Set the file's time a microsecond back, so that any later write changes it.

    File times are coarse, and a write straight after ours could otherwise get the same one.
    """
    with suppress(OSError):
        status = file.stat()
        os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns - 1000))


def same_files(before: Stamp, after: Stamp) -> bool:
    """Whether no file was replaced or removed, whatever was written to it."""
    return all(_inode(after.get(file, "")) == _inode(text) for file, text in before.items())


def _inode(file_stamp: str) -> str:
    return file_stamp.partition(" ")[0]
