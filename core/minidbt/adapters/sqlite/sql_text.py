"""SQL as SQLite's driver needs it: one statement at a time, and with no name that may pass for text."""

from __future__ import annotations

import sqlite3

from minidbt.sql.dialects import SQLITE
from minidbt.sql.lexer import enclosed_spans
from minidbt.sql.quoting import quoted, unquoted
from minidbt.sql.statements import split_statements


def whole_statements(sql: str) -> list[str]:
    """Each with its semicolon. SQLite says which of those end a statement, as a trigger's body has some."""
    if ";" not in sql:
        return [sql]
    statements = []
    start = None
    for piece in split_statements(sql, SQLITE):
        if start is None:
            start = piece.start
        text = sql[start : piece.start + len(piece.text) + 1]
        if sqlite3.complete_statement(text):
            statements.append(text)
            start = None
    if start is not None:
        statements.append(sql[start:])
    return statements


def with_backticks(sql: str) -> str:
    """SQLite takes a word in double quotes for text if no column has that name. In backticks it does not."""
    if '"' not in sql:
        return sql
    parts = []
    position = 0
    for _, start, end in enclosed_spans(sql, SQLITE):
        if sql[start] == '"':
            parts += [sql[position:start], quoted(unquoted(sql[start:end]), "`")]
            position = end
    return "".join([*parts, sql[position:]])
