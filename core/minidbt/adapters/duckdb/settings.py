"""Keeping a node's `set` to that node. In DuckDB most options are global unless `session` is said."""

from __future__ import annotations

import re
import threading
from collections import Counter
from contextlib import closing, suppress

import duckdb
from duckdb import DuckDBPyConnection as Cursor

from minidbt.adapters.duckdb.tokens import tokens
from minidbt.sql.quoting import quoted, text_literal

_SETTING_VERBS = ("set", "reset", "pragma", "use")
_MAY_SET = re.compile(rf"\b({'|'.join(_SETTING_VERBS)})\b")


class GlobalSettings:
    """The values that nodes have displaced. Each comes back when the last node that set it has ended."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._usual: dict[str, object] = {}
        self._holders: Counter[str] = Counter()

    def hold(self, cursor: Cursor, name: str) -> None:
        """Call before a node sets the option, to note the value to go back to."""
        with self._lock:
            if not self._holders[name]:
                self._usual[name] = _value(cursor, name)
            self._holders[name] += 1

    def release(self, cursor: Cursor, name: str) -> None:
        with self._lock, suppress(duckdb.Error):  # a few, such as lock_configuration, cannot go back
            self._holders[name] -= 1
            usual = self._usual[name]
            if self._holders[name] or _value(cursor, name) == usual:
                return
            cursor.execute(f"reset global {quoted(name)}")  # first, as a size is shown rounded
            if _value(cursor, name) != usual:
                cursor.execute(f"set global {quoted(name)} = {text_literal(str(usual))}")


class NodeSettings:
    """The options that one connection's node has set."""

    def __init__(self, shared: GlobalSettings) -> None:
        self._shared = shared
        self._held: set[str] = set()
        self.any_made = False

    def confined(self, cursor: Cursor, sql: str) -> str:
        """The SQL, with each `set` made a `set session`, so that nodes on other threads are not affected.

        An option that can only be global, such as `threads`, is left so, and noted for `restore`.
        """
        lowered = sql.lower()
        # Most statements have none of the words, and looking for text is far quicker than the pattern.
        if not any(map(lowered.__contains__, _SETTING_VERBS)) or not _MAY_SET.search(lowered):
            return sql
        try:
            texts = [each.query for each in cursor.extract_statements(sql) if each.type.name == "SET"]
        except (duckdb.Error, ValueError):
            return sql  # running it will report the error
        position = 0
        for text in texts:
            self.any_made = True
            start = sql.find(text, position)
            if start >= 0:
                with closing(cursor.cursor()) as scratch:
                    new = self._confined_statement(scratch, text)
                sql = sql[:start] + new + sql[start + len(text) :]
                position = start + len(new)
        return sql

    def restore(self, cursor: Cursor) -> None:
        """Release the global options that the node has set."""
        while self._held:
            with closing(cursor.cursor()) as scratch:
                self._shared.release(scratch, self._held.pop())

    def _confined_statement(self, scratch: Cursor, text: str) -> str:
        words = list(tokens(text))
        verb, *rest = (word.strip('"').lower() for _, word in words)
        if verb == "use" or rest[0] in ("session", "local", "variable", "schema", "time"):
            return text
        name = rest[1] if rest[0] == "global" else rest[0]
        if rest[0] != "global" and _has_session_value(scratch, name):
            data = text.encode()
            start = words[0][0]
            opening = b"reset session" if verb == "reset" else b"set session"
            return (data[:start] + opening + data[start + len(verb) :]).decode()
        if name not in self._held:
            with suppress(duckdb.Error):  # there is no such option
                self._shared.hold(scratch, name)
                self._held.add(name)
        return text


def _has_session_value(scratch: Cursor, name: str) -> bool:
    try:
        scratch.execute(f"reset session {quoted(name)}")
    except duckdb.Error:
        return False
    return True


def _value(cursor: Cursor, name: str) -> object:
    [(value,)] = cursor.execute(f"select current_setting({text_literal(name)})").fetchall()
    return value
