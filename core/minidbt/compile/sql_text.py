"""The two edits that are made to a user's SQL, both without parsing it."""

from __future__ import annotations

import re

_COMMENT = r"--[^\n]*+|/\*.*?\*/"
_LEADING_WITH = re.compile(rf"(?:\s|{_COMMENT})*+with\b(?:(?:\s|{_COMMENT})*+recursive\b)?", re.I | re.S)
_MAY_END_IN_SEMICOLON = re.compile(rf";(?:\s|{_COMMENT})*+\Z", re.S)
_TOKEN = re.compile(rf"""{_COMMENT}|('[^']*+'|"[^"]*+"|\$\$.*?\$\$|\w++|\S)""", re.S)


def without_final_semicolon(sql: str) -> str:
    if ";" not in sql or not _MAY_END_IN_SEMICOLON.search(sql):
        return sql
    for token in reversed([token for token in _TOKEN.finditer(sql) if token[1]]):
        if token[1] != ";":
            break
        sql = sql[: token.start()] + sql[token.end() :]
    return sql


def split_for_ctes(sql: str) -> tuple[str, str]:
    """What goes before and after a list of CTEs to put them first in a query. No line is added."""
    if leading := _LEADING_WITH.match(sql):
        return f"{leading[0]} ", f",{sql[leading.end() :]}"
    return "with ", f" {sql}"
