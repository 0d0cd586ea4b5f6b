"""Telling apart the statements of a script, and those that only read from the rest."""

from __future__ import annotations

import re
from dataclasses import dataclass

from minidbt.errors import DatabaseError

_FIRST_WORD = re.compile(r"[\s(]*(\w*)")
_QUERIES = frozenset({"select", "with", "values", "table", "from"})
_REPORTS = frozenset({"show", "describe", "desc", "explain"})
# For warehouses with no read-only mode, in case their grammar comes to allow a change within a query.
EMBEDDED_CHANGE = r"^\s*explain\s+analyze|\b(?:insert\s+into|delete\s+from|merge\s+into)\b"
_COMMENT_MARKS = re.compile(r"/\*|\*/")


@dataclass(frozen=True)
class Statement:
    text: str
    code: str  # in lower case, with strings and comments blanked
    lines_before: int

    @property
    def verb(self) -> str:
        word = _FIRST_WORD.match(self.code)
        return word[1] if word else ""

    @property
    def is_query(self) -> bool:
        return self.verb in _QUERIES


@dataclass(frozen=True)
class Syntax:
    """A dialect's tokens, as regular expressions."""

    quoted: str  # strings and quoted names
    line_comment: str = r"--[^\n\r]*"
    nested_comments: bool = False
    writes: str | None = None  # what lets a statement write although it starts like a query

    def split(self, sql: str) -> list[Statement]:
        """The statements, without their semicolons. Comments alone are no statement."""
        code = self._blanked(sql)
        statements, start, lines = [], 0, 0
        for part in code.split(";"):
            text = sql[start : start + len(part)]
            if part.strip():
                statements.append(Statement(text, part.lower(), lines))
            start += len(part) + 1
            lines += text.count("\n")
        return statements

    def refuse_writes(self, sql: str, statements: list[Statement]) -> None:
        for statement in statements:
            if not statement.is_query and statement.verb not in _REPORTS:
                word = statement.verb
            elif self.writes and (found := re.search(self.writes, statement.code, re.DOTALL)):
                word = " ".join(found[0].split())
            else:
                continue
            raise DatabaseError(
                f"This connection is read-only, and '{word}' could write.", sql, statement.lines_before + 1
            )

    def _blanked(self, sql: str) -> str:
        token = re.compile(rf"/\*|{self.line_comment}|{self.quoted}", re.DOTALL)
        parts, position = [], 0
        while found := token.search(sql, position):
            end = self._comment_end(sql, found.end()) if found[0] == "/*" else found.end()
            # A quoted name may be a function's, so its letters stay.
            blank = re.sub(r"\W", " ", found[0]) if found[0][0] == '"' else " " * (end - found.start())
            parts += [sql[position : found.start()], blank]
            position = end
        return "".join([*parts, sql[position:]])

    def _comment_end(self, sql: str, position: int) -> int:
        if not self.nested_comments:
            end = sql.find("*/", position)
            return len(sql) if end < 0 else end + 2
        depth = 1
        for mark in _COMMENT_MARKS.finditer(sql, position):
            depth += 1 if mark[0] == "/*" else -1
            if not depth:
                return mark.end()
        return len(sql)
