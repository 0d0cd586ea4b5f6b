"""How templates run SQL and read the answer: `statement`, `run_query` and `load_result`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from jinja2 import Undefined

from minidbt.context.activity import MAIN
from minidbt.context.node_context import NodeContext
from minidbt.context.parse_context import ParseContext
from minidbt.context.results import Response, StoredResult, as_table, response_to
from minidbt.context.run_context import RunContext
from minidbt.context.run_time_macros import while_parsing
from minidbt.errors import TemplateError
from minidbt.resources.rows import Rows
from minidbt.templating.macros import builtins


@while_parsing(gives="")
def statement(
    context: RunContext,
    name: str | None = None,
    fetch_result: bool = False,
    auto_begin: bool = True,
    language: str = "sql",
    caller: Callable[[], str] = str,
) -> str:
    if language != "sql":
        raise TemplateError(f"A statement block cannot run {language}.")
    sql = str(caller())
    if name == MAIN:
        context.activity.note_main_statement(sql)
    reply = context.send(sql, auto_begin, fetch_result)
    if name:
        context.activity.store(name, StoredResult(context, response_to(reply), reply.rows))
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
    if name == MAIN:
        _note_main_statement(context, sql)
    if name:
        store_raw_result(context, name, message, code, rows_affected, res)
    return ""


@while_parsing(gives=None)
def _note_main_statement(context: RunContext, sql: str) -> None:
    context.activity.note_main_statement(sql)


@while_parsing(
    gives=Undefined(hint="run_query() gives nothing while parsing. Read it inside {% if execute %}.")
)
def run_query(context: RunContext, sql: str) -> Any:
    return as_table(context, context.send(str(sql), fetch=True).rows)


def load_result(context: RunContext, name: str) -> StoredResult | None:
    return context.activity.load(name)


def store_result(context: RunContext, name: str, response: Any, agate_table: Any = None) -> str:
    context.activity.store(name, StoredResult(context, response, Rows(), agate_table))
    return ""


def parse_time_load_result(context: ParseContext, name: str) -> Any:
    return context.capture.stored.get(name)


def parse_time_store_result(context: ParseContext, name: str, response: Any, agate_table: Any = None) -> str:
    context.capture.stored[name] = StoredResult(context, response, Rows(), agate_table)
    return ""


def store_raw_result(
    context: NodeContext,
    name: str,
    message: str | None = None,
    code: str | None = None,
    rows_affected: int | None = None,
    agate_table: Any = None,
) -> str:
    # Looked up by name, since parsing and running each have their own `store_result`.
    context.builtin("store_result")(name, Response(message or "OK", code, rows_affected), agate_table)
    return ""


MACROS = builtins(statement, noop_statement, run_query, dispatched=False)
