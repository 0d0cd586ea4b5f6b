"""Telling apart the statements of a script."""

from __future__ import annotations

import re

from msgspec import Struct

from minidbt.sql.dialects import Syntax
from minidbt.sql.lexer import only_code

_FIRST_WORD = r"[\s(]*(\w*)"
_QUERIES = frozenset({"select", "with", "values", "table", "from"})


class Statement(Struct, frozen=True):
    text: str
    code: str = ""  # `only_code` of the text, in lower case; empty for a script that was not split
    start: int = 0  # within the script
    lines_before: int = 0

    @property
    def verb(self) -> str:
        word = re.match(_FIRST_WORD, self.code)
        return word[1] if word else ""

    @property
    def is_query(self) -> bool:
        return self.verb in _QUERIES


def split_statements(sql: str, syntax: Syntax) -> list[Statement]:
    """What stands between the semicolons, even those within a block. Comments alone are no statement."""
    statements = []
    start = 0
    lines_before = 0
    for code in only_code(sql, syntax).split(";"):
        text = sql[start : start + len(code)]
        if code.strip():
            statements.append(Statement(text, code.lower(), start, lines_before))
        start += len(code) + 1
        lines_before += text.count("\n")
    return statements
