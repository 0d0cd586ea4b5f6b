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
    """From the key of each table and view to its definition, or None if it holds all of its values."""

    relations: dict[str, str | None]
    rerun_reasons: dict[str, str]  # why some of them can change unseen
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

    def rerun_reason_for_macro(self, name: str, arguments: int) -> str | None:
        """Why such a call may do more than the macro's queries show."""
        return None


def rerun_reason_for_function(name: str) -> str:
    """The words for a function that is not stable."""
    if "random" in name or "uuid" in name:
        return RANDOM
    if name in ("now", "today") or name.endswith(("_date", "time", "timestamp")):
        return CLOCK
    return f"it calls {name}()"


class Evidence(ABC):
    """A relation's key is its full name in lower case, joined by dots."""

    obstacle: str | None = None  # why this target can have no reuse at all
    file_folders: tuple[Path, ...] = ()  # where a relative path in a query is looked for

    @abstractmethod
    def engine_version(self) -> str: ...

    @abstractmethod
    def stamp(self) -> Stamp:
        """Needs no connection."""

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
        parts = relation.database if relation.include_policy.database else None, relation.schema
        return ".".join(filter(None, (*parts, relation.identifier))).lower()

    @abstractmethod
    def reads(self, connection: Connection, sql: str) -> Reads:
        """`connection` is the one given to `watch`. Worker threads may call this at the same time."""

    @abstractmethod
    def definition_reads(self, connection: Connection, key: str, definition: str) -> Reads:
        """For a definition from a `Listing`."""

    @abstractmethod
    def listing(self, connection: Connection, key: str) -> Listing:
        """One that covers at least this key."""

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
            stamp[str(file)] = "{0.st_ino} {0.st_size} {0.st_mtime_ns} {0.st_ctime_ns}".format(file.stat())
        with suppress(OSError):
            log = Path(f"{file.resolve()}{log_suffix}").stat()
            if log.st_size:
                stamp[str(file)] = f"{stamp.get(str(file))} {log.st_size} {log.st_mtime_ns}"
    return stamp


def backdate(file: Path) -> None:
    """File times move in ticks. One tick back, ours differs from that of a write straight after it."""
    with suppress(OSError):
        status = file.stat()
        os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns - 1000))


def same_files(before: Stamp, after: Stamp) -> bool:
    """Whether no file was replaced or removed, whatever was written to it."""
    return all(after.get(file, "").split()[:1] == text.split()[:1] for file, text in before.items())
