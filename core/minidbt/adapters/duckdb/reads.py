"""What a DuckDB query reads and calls, from the syntax tree that DuckDB's own parser gives."""

from __future__ import annotations

import re
import threading
from typing import Any

import duckdb
import msgspec
from msgspec.structs import replace

from minidbt.adapters.base.sql_effects import CLOCK, RANDOM, Call, Name, Reads, unknown_reads
from minidbt.sql.quoting import text_literal

FILE_READERS = frozenset({
    "read_csv", "read_csv_auto", "read_json", "read_json_auto", "read_json_objects", "read_json_objects_auto",
    "read_ndjson", "read_ndjson_auto", "read_ndjson_objects", "read_parquet", "parquet_scan", "read_xlsx",
})  # fmt: skip
# The parser takes these for columns. They become calls when no column has the name.
_CLOCK_COLUMNS = frozenset(
    {"current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"}
)
# Parts of a query that read nothing but what is within them. Any other kind is a reason to rerun.
_PLAIN_PARTS = frozenset({
    "SELECT_NODE", "SET_OPERATION_NODE", "JOIN", "SUBQUERY", "EMPTY", "EXPRESSION_LIST", "PIVOT",
    "ORDER_MODIFIER", "LIMIT_MODIFIER", "LIMIT_PERCENT_MODIFIER", "DISTINCT_MODIFIER",
    "ORDER_DEFAULT", "ASCENDING", "DESCENDING",
})  # fmt: skip
_SERIALIZE = """
select system.main.json_serialize_sql(
    {}::varchar, skip_null := true, skip_empty := true, skip_default := true
)
"""
_FULL_NAME = re.compile(r'"(\w+)"\."(\w+)"\."(\w+)"')
_PLACEHOLDER = "?"

_Tree = dict[str, Any]
_Scope = frozenset[bytes]


class QueryParser:
    """Parses each shape of query once. A shape is the SQL with placeholders for its full table names.

    Most tests differ only in the relation that they name, so they share a shape.

    Safe for threads. Its cursors close with the one that it is given.
    """

    def __init__(self, cursor: duckdb.DuckDBPyConnection) -> None:
        self._parent = cursor
        self._cursors: dict[int, duckdb.DuckDBPyConnection] = {}
        self._by_shape: dict[str, Reads] = {}

    def reads(self, sql: str) -> Reads:
        names: dict[Name, Name] = {}

        def placeholder_for(found: re.Match[str]) -> str:
            number = str(len(names))
            names[_PLACEHOLDER, _PLACEHOLDER, number] = found.groups()
            return f'"{_PLACEHOLDER}"."{_PLACEHOLDER}"."{number}"'

        shape = _FULL_NAME.sub(placeholder_for, sql)
        if shape not in self._by_shape:
            self._by_shape[shape] = self._parse(shape)
        reads = self._by_shape[shape]
        # The shape stands for the query only if the parser took every replaced text for a table's name.
        if f'"{_PLACEHOLDER}"' in sql or not names.keys() <= set(reads.tables):
            return self._parse(sql)
        return replace(reads, tables=tuple(names.get(table, table) for table in reads.tables))

    def _parse(self, sql: str) -> Reads:
        return _reads(self._cursor(), f"execute syntax_tree({text_literal(sql)})")

    def _cursor(self) -> duckdb.DuckDBPyConnection:
        thread = threading.get_ident()
        if thread not in self._cursors:
            # Prepared, a call takes little over half the time.
            prepare = f"prepare syntax_tree as {_SERIALIZE.format('?')}"
            self._cursors[thread] = self._parent.cursor().execute(prepare)
        return self._cursors[thread]


def parse_reads(cursor: duckdb.DuckDBPyConnection, sql: str) -> Reads:
    """What one query reads, without the cache of `QueryParser`."""
    return _reads(cursor, _SERIALIZE.format(text_literal(sql)))


def _reads(cursor: duckdb.DuckDBPyConnection, serializing: str) -> Reads:
    walk = _Walk()
    try:
        ((text,),) = cursor.execute(serializing).fetchall()
        tree = msgspec.json.decode(text)
        if tree["error"]:  # also for a pivot that does not list its values
            return unknown_reads("it is not a plain query")
        walk.visit_all(tree.get("statements", []), frozenset())
    except (duckdb.Error, ValueError, RecursionError):
        return unknown_reads("it could not be parsed")
    return Reads(tuple(walk.tables), tuple(walk.calls), tuple(walk.files), walk.rerun_reason)


class _Walk:
    """Visits every part of the tree, so that nothing depends on knowing where an expression can stand."""

    def __init__(self) -> None:
        # Dictionaries, to keep the query's own order.
        self.tables: dict[Name, None] = {}
        self.calls: dict[Call, None] = {}
        self.files: dict[str, None] = {}
        self.rerun_reason: str | None = None

    def visit_all(self, values: Any, ctes: _Scope) -> None:
        for value in values:
            if type(value) is list:
                self.visit_all(value, ctes)
            elif type(value) is dict:
                expression = value.get("class")
                if expression == "COLUMN_REF":
                    self._note_columns(value["column_names"])
                elif expression is None and "type" in value:
                    self._visit_clause(value, ctes)
                elif expression != "CONSTANT":
                    if "function_name" in value:
                        self._note_call(value, gives_table=False)
                    self.visit_all(value.values(), ctes)

    def _visit_clause(self, part: _Tree, ctes: _Scope) -> None:
        kind = part["type"]
        if "cte_map" in part:
            # A CTE can name only those before it. In its own body, its name means a table.
            for cte in part.pop("cte_map").get("map", ()):
                self.visit_all(cte["value"].values(), ctes)
                ctes = ctes | {_folded(cte["key"])}
        if part.pop("sample", None):
            self.rerun_reason = RANDOM
        if kind == "BASE_TABLE":
            name = tuple(part.pop("qualified_name")["path"])
            if len(name) > 1 or _folded(name[0]) not in ctes:
                self.tables[name] = None
        elif kind == "TABLE_FUNCTION":
            function = part.pop("function")
            self._note_call(function, gives_table=True)
            self.visit_all(function.values(), ctes)
        elif kind == "RECURSIVE_CTE_NODE":
            self.visit_all([part.pop("right")], ctes | {_folded(part["cte_name"])})
        elif kind == "SHOW_REF":
            self.rerun_reason = "it reads the catalog"
        elif isinstance(kind, str) and kind not in _PLAIN_PARTS:
            writes = kind.endswith("_QUERY_NODE")
            self.rerun_reason = "it writes" if writes else f"it has a part that is not understood ({kind})"
        self.visit_all(part.values(), ctes)

    def _note_columns(self, names: list[str]) -> None:
        for name in names:
            if name.lower() in _CLOCK_COLUMNS:
                self.rerun_reason = CLOCK

    def _note_call(self, function: _Tree, gives_table: bool) -> None:
        name = function["function_name"].lower()
        arguments = function.get("arguments", [])
        self.calls[Call(name, len(arguments), gives_table)] = None
        # `current_date.year()` is parsed as a function in the schema `current_date`.
        self._note_columns(function.pop("qualified_name", {}).get("path", []))
        if gives_table and name in FILE_READERS:
            paths = _texts(arguments[0]["expression"]) if arguments else None
            if paths is None:
                self.rerun_reason = "it reads files whose names it computes"
            else:
                self.files.update(dict.fromkeys(paths))
            if "rejects" in repr(arguments[1:]).lower():
                self.rerun_reason = "it stores rejected rows"
        elif gives_table and name == "query_table" and arguments:
            for table in _texts(arguments[0]["expression"]) or ():
                self.tables[tuple(table.split("."))] = None


def _texts(expression: _Tree) -> list[str] | None:
    """The value of a string or a list of strings. None for any other expression."""
    items = [expression]
    if expression.get("function_name") == "list_value":
        items = [argument["expression"] for argument in expression.get("arguments", ())]
    literals = [item.get("literal", {}) for item in items]
    if all(literal.get("kind") == "STRING" for literal in literals):
        return [literal.get("text", "") for literal in literals]
    return None


def _folded(name: str) -> bytes:
    """DuckDB ignores the case of ASCII letters only, and so does `bytes.lower`."""
    return name.encode().lower()
