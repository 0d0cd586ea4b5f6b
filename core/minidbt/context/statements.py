"""How templates run SQL and read the answer: `statement`, `run_query` and `load_result`."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any

from jinja2 import Undefined
from msgspec import Struct

from minidbt.context.node_context import NodeContext
from minidbt.errors import TemplateError
from minidbt.events import Logged
from minidbt.resources.rows import Rows
from minidbt.templating.macros import builtins


class Response(Struct):
    message: str = "OK"
    code: str | None = None
    rows_affected: int | None = None

    def __str__(self) -> str:
        return self.message

    def to_dict(self, omit_none: bool = False) -> dict[str, Any]:
        values = {"_message": self.message, "code": self.code, "rows_affected": self.rows_affected}
        return {key: value for key, value in values.items() if value is not None or not omit_none}


class StoredResult:
    """The table is made only if it is asked for, which spares most runs the import of agate."""

    def __init__(self, context: NodeContext, response: Any, rows: Rows, table: Any = None) -> None:
        self._context, self._rows, self._table = context, rows, table
        self.response = response

    @cached_property
    def table(self) -> Any:
        return as_table(self._context, self._rows) if self._table is None else self._table

    @cached_property
    def data(self) -> list[tuple[Any, ...]]:
        return [row.values() for row in self.table.rows]

    def get(self, key: str, default: Any = None) -> Any:
        return getattr(self, key) if key in ("table", "data", "response") else default


def stored_rows(result: StoredResult) -> Rows:
    table = result._table
    return (
        result._rows
        if table is None
        else Rows(tuple(table.column_names), (), [tuple(row) for row in table.rows])
    )


def as_table(context: NodeContext, rows: Rows) -> Any:
    from minidbt.context import result_tables

    emit, unique_id = context.invocation.emit, context.node.unique_id
    return result_tables.as_table(rows, lambda text: emit(Logged(text, "print", unique_id)))


def statement(
    context: NodeContext,
    name: str | None = None,
    fetch_result: bool = False,
    auto_begin: bool = True,
    language: str = "sql",
    caller: Callable[[], str] = str,
) -> str:
    if context.capture:
        return ""
    if language != "sql":
        raise TemplateError(f"A statement block cannot run {language}.")
    sql = str(caller())
    if name == "main":
        context.executed_sql = sql
    reply = context.send(sql, auto_begin, fetch_result)
    if name:
        context.results[name] = StoredResult(context, Response(rows_affected=reply.rows_affected), reply.rows)
    return ""


def noop_statement(
    context: NodeContext,
    name: str | None = None,
    message: str | None = None,
    code: str | None = None,
    rows_affected: int | None = None,
    res: Any = None,
    caller: Callable[[], str] = str,
) -> str:
    sql = str(caller())
    if name == "main":
        context.executed_sql = sql
    return store_raw_result(context, name, message, code, rows_affected, res) if name else ""


def run_query(context: NodeContext, sql: str) -> Any:
    if context.capture:
        return Undefined(hint="run_query() gives nothing while parsing. Read it inside {% if execute %}.")
    return as_table(context, context.send(str(sql), fetch=True).rows)


def load_result(context: NodeContext, name: str) -> Any:
    return context.results.get(name)


def store_result(context: NodeContext, name: str, response: Any, agate_table: Any = None) -> str:
    context.results[name] = StoredResult(context, response, Rows(), agate_table)
    return ""


def store_raw_result(
    context: NodeContext,
    name: str,
    message: str | None = None,
    code: str | None = None,
    rows_affected: int | None = None,
    agate_table: Any = None,
) -> str:
    return store_result(context, name, Response(message or "OK", code, rows_affected), agate_table)


MACROS = builtins(statement, noop_statement, run_query, dispatched=False)
