"""Data tests: count the failing rows, and store them if asked."""

from __future__ import annotations

from typing import Any

from minidbt.adapters.base.relation import Relation
from minidbt.context.activity import MAIN
from minidbt.context.node_context import NodeContext
from minidbt.context.results import Response, StoredResult, stored_rows
from minidbt.context.run_context import RunContext
from minidbt.context.run_time_macros import fails_while_parsing
from minidbt.errors import TemplateError
from minidbt.materialize.lifecycle import replace_relation
from minidbt.materialize.outcome import Outcome
from minidbt.resources.config import with_defaults
from minidbt.resources.nodes import Json
from minidbt.resources.rows import Rows
from minidbt.templating.macros import builtins

SHOWN_ROWS = 5


def get_test_sql(
    context: NodeContext, main_sql: str, fail_calc: str, warn_if: str, error_if: str, limit: Any = None
) -> str:
    return (
        f"select {fail_calc} as failures, {fail_calc} {warn_if} as should_warn,\n"
        f"       {fail_calc} {error_if} as should_error\n"
        f"from (\n{_limited(main_sql, limit)}\n) dbt_internal_test"
    )


@fails_while_parsing
def materialization_test_default(context: RunContext) -> Json:
    config = with_defaults(context.node)
    sql = context.lookup("sql")
    limit = config["limit"]
    relations = []
    if context.call("should_store_failures"):
        relations.append(
            _store(
                context, _limited(sql, limit), "view" if config["store_failures_as"] == "view" else "table"
            )
        )
        sql = f"select * from {relations[0]}"
        limit = None
    counting = context.call(
        "get_test_sql", sql, config["fail_calc"], config["warn_if"], config["error_if"], limit
    )
    context.activity.note_main_statement(counting)
    context.activity.store(MAIN, StoredResult(context, Response(), context.connection.query(counting)))
    return {"relations": relations}


def verdict(context: RunContext, sql: str) -> Outcome:
    """The outcome of a test whose materialization has run."""
    result = context.activity.results.get(MAIN)
    counted = stored_rows(result).data if result else ()
    if len(counted) != 1 or len(counted[0]) != 3:
        raise TemplateError(
            "A test must give one row of failures, should_warn and should_error.", hint="Check its fail_calc."
        )
    failures, should_warn, should_error = counted[0]
    try:
        failures = int(failures or 0)
    except (TypeError, ValueError):
        raise TemplateError(f"The test's fail_calc gave {failures!r}, which is not a number.") from None
    config = with_defaults(context.node)
    failed = str(config["severity"]).lower() == "error" and bool(should_error)
    if not (failed or should_warn):
        return Outcome("pass", failures=0)
    word, threshold = ("fail", config["error_if"]) if failed else ("warn", config["warn_if"])
    message = f"Got {failures} result{'s' * (failures != 1)}, configured to {word} if {threshold}"
    return Outcome("fail" if failed else "warn", message, failures, rows=_first_rows(context, sql))


def _first_rows(context: RunContext, sql: str) -> Rows | None:
    if context.adapter.metered:
        return None
    rows = context.connection.query_to_show(sql, SHOWN_ROWS)
    return Rows(rows.columns, rows.types, rows.data, rows.truncated, sql)


def _store(context: RunContext, sql: str, kind: str) -> Relation:
    target = context.this.incorporate(type=kind)
    macro, arguments = (
        ("get_create_view_as_sql", ()) if kind == "view" else ("get_create_table_as_sql", (False,))
    )

    def create(relation: Relation) -> None:
        context.connection.execute(context.call(macro, *arguments, relation, sql))

    with context.connection.transaction():
        replace_relation(context, target, create, direct=False)
    context.invocation.relations.add(context.adapter, target)
    return target


def _limited(sql: str, limit: Any) -> str:
    return sql if limit is None else f"select * from (\n{sql}\n) as limited limit {limit}"


MACROS = builtins(get_test_sql) | builtins(materialization_test_default, dispatched=False)
