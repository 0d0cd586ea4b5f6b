"""Views and tables."""

from __future__ import annotations

from minidbt.adapters.relation import Relation
from minidbt.context.node_context import NodeContext
from minidbt.materialize.lifecycle import rebuilding, replace_relation, run_main
from minidbt.resources.nodes import Json
from minidbt.templating.macros import builtins


def create_table_as(
    context: NodeContext, temporary: bool, relation: Relation, compiled_code: str, language: str = "sql"
) -> str:
    return _with_header(
        context,
        context.adapter.create_table_sql(relation, compiled_code, context.node.config, bool(temporary)),
    )


def get_create_table_as_sql(context: NodeContext, temporary: bool, relation: Relation, sql: str) -> str:
    return str(context.call("create_table_as", temporary, relation, sql))


def create_view_as(context: NodeContext, relation: Relation, sql: str) -> str:
    return _with_header(context, context.adapter.create_view_sql(relation, sql, context.node.config))


def get_create_view_as_sql(context: NodeContext, relation: Relation, sql: str) -> str:
    return str(context.call("create_view_as", relation, sql))


def materialization_table_default(context: NodeContext) -> Json:
    target, sql = context.this.incorporate(type="table"), context.lookup("sql")

    def create(relation: Relation) -> None:
        run_main(context, context.call("get_create_table_as_sql", False, relation, sql))

    direct = not any(map(context.is_overridden, ("get_create_table_as_sql", "create_table_as")))
    with rebuilding(context, target):
        replace_relation(context, target, create, direct)
    return {"relations": [target]}


def materialization_view_default(context: NodeContext) -> Json:
    target, sql = context.this.incorporate(type="view"), context.lookup("sql")

    def create(relation: Relation) -> None:
        run_main(context, context.call("get_create_view_as_sql", relation, sql))

    direct = not any(map(context.is_overridden, ("get_create_view_as_sql", "create_view_as")))
    with rebuilding(context, target):
        replace_relation(context, target, create, direct)
    return {"relations": [target]}


def _with_header(context: NodeContext, sql: str) -> str:
    header = context.node.config.get("sql_header")
    return f"{header}\n{sql}" if header else sql


MACROS = builtins(
    create_table_as, get_create_table_as_sql, create_view_as, get_create_view_as_sql
) | builtins(materialization_table_default, materialization_view_default, dispatched=False)
