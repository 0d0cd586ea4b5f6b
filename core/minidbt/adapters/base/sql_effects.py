"""What a statement reads, calls and writes, as its engine reports it."""

from __future__ import annotations

from typing import Literal, NamedTuple

from msgspec import Struct

Name = tuple[str, ...]  # the parts of a dotted name, without their quotes

CLOCK = "it reads the clock"
RANDOM = "it uses random values"


class Call(NamedTuple):
    name: str  # in lower case, without its schema
    arguments: int = 0
    gives_table: bool = False


class Reads(Struct, frozen=True, array_like=True, gc=False):
    """What a query names itself. Views and macros are not expanded, and CTEs are not tables."""

    tables: tuple[Name, ...] = ()
    calls: tuple[Call, ...] = ()
    files: tuple[str, ...] = ()  # paths and patterns
    rerun_reason: str | None = None  # why it may give other rows although none of these changed
    complete: bool = True  # if not, the engine could not tell, and it may read anything


def unknown_reads(why: str) -> Reads:
    return Reads(rerun_reason=f"the engine cannot tell what it reads ({why})", complete=False)


WriteKind = Literal[
    "rows",  # of a table that stays what it is
    "relation",  # made, replaced, altered or dropped
    "temporary",  # a relation that hides others of its name
    "function",
    "comment",  # on the relation or one of its columns
    "index",  # one was dropped, from a table that is not known
    "file",
    "extension",
    "database",  # anything in it
    "session",  # how later queries behave, or anything at all
]


class Write(NamedTuple):
    kind: WriteKind
    name: Name = ()


def in_lower_case(name: Name) -> Name:
    return tuple(part.lower() for part in name)
