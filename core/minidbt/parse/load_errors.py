"""The errors that one load finds, and the parts of the project that they kept it from reading.

An error leaves a gap: a model that has no node, a source that is not declared. What then looks wrong
elsewhere, such as a `ref` to that model, may be right, and is not reported. Which names an unread text
declares cannot be known, so every word in it counts as one.
"""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable
from typing import Literal

from minidbt.errors import Cancelled, MinidbtError, Problem
from minidbt.resources.nodes import Macro

# What was not read: a code file's node, YAML entries, macros, doc blocks, a unit test's fixture, or the
# second of two declarations of one name.
GapKind = Literal["node", "properties", "macro", "docs", "fixture", "duplicate"]

_WORD = re.compile(r"\w+")
_COMPUTED_NAME = r"""\bname['"]?\s*:\s*['"]?[\w-]*\{[{%]"""
_MACRO_OPENING = re.compile(r"%[-+]?\s*(?:macro|test|data_test)\s+(\w+)")


class LoadErrors:
    """A gap is only ever noted after an error, so it cannot turn a load that fails into one that passes."""

    def __init__(self) -> None:
        self.found: list[MinidbtError] = []  # in the order found, which is the same on every load
        self._reported: set[Hashable] = set()
        self._gaps: dict[GapKind, list[set[str] | None]] = {}  # the words of each; None stands for any word
        self._unread_macros: set[str] = set()  # those that the gaps of macro files open
        self._lost_macros: set[str] = set()

    @property
    def problems(self) -> tuple[Problem, ...]:
        return tuple(error.problem for error in self.found)

    def report(self, error: MinidbtError, template: str | None = None) -> None:
        """Keep the error, unless it is a repeat. `template` is the code that was being rendered, if any."""
        if isinstance(error, Cancelled):
            raise error
        if template is not None and self.needs_lost_macro(f"{template} {error.message}"):
            return
        identity: Hashable = error.problem
        if error.shared_cause:
            identity = error.shared_cause, error.message.partition("\n")[0]
        if identity not in self._reported:
            self._reported.add(identity)
            self.found.append(error)

    def raise_if_any(self) -> None:
        """Raise the first error, with the others as its `further_problems`."""
        if self.found:
            first = self.found[0]
            first.further_problems = self.problems[1:]
            raise first

    def note_gap(self, kind: GapKind, text: str | None) -> None:
        """This text was not read. None if not even the text is known."""
        words = None
        if text is not None and not re.search(_COMPUTED_NAME, text):
            words = set(_WORD.findall(text))
        self._gaps.setdefault(kind, []).append(words)
        if kind == "macro" and text:
            self._unread_macros.update(_MACRO_OPENING.findall(text))

    def may_be_in_gap(self, kind: GapKind, *names: str) -> bool:
        """Whether one unread text of that kind has all of these names."""
        if kind not in self._gaps:
            return False
        wanted = set(_WORD.findall(" ".join(names)))
        return any(words is None or wanted <= words for words in self._gaps[kind])

    def may_be_disabled(self, name: str) -> bool:
        """Whether an unread YAML entry may set `enabled` for the node of that name."""
        return self.may_be_in_gap("properties", name, "enabled")

    def note_lost_macros(self, known: Iterable[Macro]) -> None:
        """Once the macros are read: note those that are only in gaps, and all that may call them."""
        if not self._unread_macros:
            return
        words_by_name: dict[str, set[str]] = {}
        for macro in known:
            words_by_name.setdefault(macro.name, set()).update(_WORD.findall(macro.source))
        found = self._unread_macros - words_by_name.keys()
        while found:
            # `adapter.dispatch` names a macro without its prefix, and YAML a test without `test_`.
            self._lost_macros |= found
            self._lost_macros |= {name.rpartition("__")[2].removeprefix("test_") for name in found}
            callers = {name for name, words in words_by_name.items() if words & self._lost_macros}
            found = callers - self._lost_macros

    def needs_lost_macro(self, text: str) -> bool:
        """Whether the text names a macro that could not be read, or one that may call it."""
        if None in self._gaps.get("macro", ()):
            return True
        return bool(self._lost_macros) and not self._lost_macros.isdisjoint(_WORD.findall(text))
