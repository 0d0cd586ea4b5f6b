"""The two edits that are made to a user's SQL, both without parsing it."""

from __future__ import annotations

from minidbt.sql.dialects import GENERIC, Syntax
from minidbt.sql.lexer import tokens, without_comments


def without_final_semicolon(sql: str, syntax: Syntax = GENERIC) -> str:
    """The query in a form that can stand in parentheses. Comments after the semicolon stay."""
    if ";" not in sql:
        return sql
    code = without_comments(sql, syntax).rstrip()
    while code.endswith(";"):
        sql = sql[: len(code) - 1] + sql[len(code) :]
        code = code[:-1].rstrip()
    return sql


def split_for_ctes(sql: str, syntax: Syntax = GENERIC) -> tuple[str, str]:
    """What goes before and after a list of CTEs to put them first in a query. No line is added."""
    end = 0
    for keyword, token in zip(("with", "recursive"), tokens(sql, syntax), strict=False):
        if token.text.lower() != keyword:
            break
        end = token.end
    if end:
        return f"{sql[:end]} ", f",{sql[end:]}"
    return "with ", f" {sql}"
