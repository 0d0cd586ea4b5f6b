"""The selector language of `--select` and `--exclude`, as a tree."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from minidbt.errors import UsageError
from minidbt.resources.request import IndirectSelection

ANY_DEPTH = -1

_CRITERION = re.compile(
    r"(?P<at>@)?(?:(?P<up>[0-9]{0,9})\+)?(?:(?P<method>[\w.]+):)?(?P<value>.*?)(?:\+(?P<down>[0-9]{0,9}))?",
    re.DOTALL,
)


class Criterion(Struct, frozen=True):
    """One method and value, with the relatives that come along."""

    text: str
    method: str  # with its arguments: "config.materialized"
    value: str
    parents: int = 0  # how many generations, or ANY_DEPTH
    children: int = 0
    childrens_parents: bool = False
    indirect: IndirectSelection | None = None  # None follows the flag

    def __post_init__(self) -> None:
        if self.childrens_parents and self.children:
            raise UsageError(
                f"The selector '{self.text}' has both '@' before it and '+' after it.",
                hint="'@' already includes all children, so leave out the '+'.",
            )


class Combination(Struct, frozen=True):
    operator: Literal["union", "intersection", "difference"]
    parts: tuple[Criterion | Combination, ...]
    text: str | None = None  # set for a word of the command line, which is expected to match something
    rechecks_tests: bool = False  # may bring in tests whose parents came from different parts


Expression = Criterion | Combination


def parse_arguments(arguments: Iterable[str]) -> Combination:
    """Spaces make a union, and commas an intersection."""
    parts = []
    for word in " ".join(arguments).split():
        criteria = tuple(map(parse_criterion, word.split(",")))
        parts.append(Combination("intersection", criteria, text=word, rechecks_tests=True))
    return Combination("union", tuple(parts), rechecks_tests=True)


def parse_criterion(text: str) -> Criterion:
    """From one criterion with its graph operators, such as `2+tag:nightly+`."""
    match = _CRITERION.fullmatch(text)
    assert match  # the value takes whatever the operators leave
    value = match["value"]
    return Criterion(
        text,
        method=match["method"] or _implied_method(value),
        value=value,
        parents=_depth(match["up"]),
        children=_depth(match["down"]),
        childrens_parents=bool(match["at"]),
    )


def _implied_method(value: str) -> str:
    if "/" in value or "\\" in value:
        return "path"
    return "file" if value.lower().endswith((".sql", ".py", ".csv")) else "fqn"


def _depth(digits: str | None) -> int:
    if digits is None:
        return 0
    return int(digits) if digits else ANY_DEPTH
