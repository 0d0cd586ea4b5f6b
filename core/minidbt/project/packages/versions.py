"""Semantic versions, and ranges of them as packages.yml writes them."""

from __future__ import annotations

import operator
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

_PATTERN = re.compile(
    r"\s*(>=|<=|>|<|==?)?\s*v?(\d+)(?:\.(\d+))?(?:\.(\d+))?(?:-?([0-9A-Za-z][\w.-]*))?(?:\+\S+)?\s*"
)
_TESTS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}


class Version(NamedTuple):
    """Tuples of these sort as the versions do."""

    numbers: tuple[int, ...]
    released: bool
    label: tuple[tuple[bool, int, str], ...]  # a prerelease's parts: whether it is a word, number, word


class Bound(NamedTuple):
    sign: str
    version: Version

    def allows(self, version: Version) -> bool:
        return bool(_TESTS.get(self.sign, operator.eq)(version, self.version))


def parse_bound(text: str) -> Bound | None:
    """A bound such as `>=1.3.0`, or an exact version. None if the text is neither."""
    found = _PATTERN.fullmatch(text)
    # An exact version needs all three numbers: YAML reads an unquoted 1.10 as 1.1.
    if not found or (found[4] is None and found[1] not in _TESTS):
        return None
    parts = re.findall(r"\d+|[A-Za-z]+", found[5] or "")
    label = tuple((False, int(part), "") if part.isdigit() else (True, 0, part) for part in parts)
    numbers = tuple(int(number or 0) for number in found.group(2, 3, 4))
    return Bound(found[1] or "=", Version(numbers, not label, label))


def range_texts(written: Any) -> list[str]:
    """One text for each bound of a version, a list of them, or several with commas between."""
    if written is None:
        return []
    items = written if isinstance(written, list) else [written]
    return [text.strip() for item in items for text in str(item).split(",")]


def within(version: Version, texts: Iterable[str]) -> bool:
    return all(bound.allows(version) for bound in map(parse_bound, texts) if bound)
