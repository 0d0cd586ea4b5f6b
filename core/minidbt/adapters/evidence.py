"""What a warehouse must be able to prove before anything built in it is reused."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from msgspec import Struct

from minidbt.adapters.connection import Connection
from minidbt.adapters.relation import Relation
from minidbt.adapters.sql_reads import Lexer, Name, Reads, scan_reads
from minidbt.adapters.sql_writes import Write

Stamp = dict[str, str]  # for each of the warehouse's files, a text that any write to it changes


class Listing(Struct, frozen=True):
    """From the key of each table and view to the query behind it, or None if it holds its own rows."""

    relations: dict[str, str | None]
    doubts: dict[str, str]  # why some of them can change unseen
    has_triggers: bool
    schemas: frozenset[str] | None = None  # those that it covers, if not all

    def covers(self, key: str) -> bool:
        return self.schemas is None or key.partition(".")[0] in self.schemas


class Callables(Struct, frozen=True):
    macros: dict[str, str]  # the SQL of those that were made in the database
    doubts: dict[str, str]  # functions that may answer differently each time, and why


class Evidence(ABC):
    """A relation's key is its full name in lower case, joined by dots."""

    lexer: ClassVar[Lexer]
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
    def keys(self, name: Name, within: str | None = None) -> list[str]:
        """The relations that a name may mean, in a statement or `within` the view with that key."""

    def key(self, relation: Relation) -> str:
        parts = relation.database if relation.include_policy.database else None, relation.schema
        return ".".join(filter(None, (*parts, relation.identifier))).lower()

    def reads(self, sql: str) -> Reads:
        return scan_reads(self.lexer, sql)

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
