"""Seeds. The table is made anew each time, so that it follows the file's columns and types."""

from __future__ import annotations

from minidbt.adapters.relation import Relation
from minidbt.context.node_context import NodeContext
from minidbt.context.statements import Response, store_result
from minidbt.materialize.lifecycle import rebuilding, replace_relation
from minidbt.resources.nodes import Json
from minidbt.templating.macros import builtins


def materialization_seed_default(context: NodeContext) -> Json:
    from minidbt.materialize.seed_file import read_seed

    node, adapter, config = context.node, context.adapter, context.node.config
    path = context.workspace.project.root / node.file
    table = read_seed(path, node.file, config.get("delimiter"), config.get("column_types", {}))
    for warning in table.warnings:
        context.warn(warning)
    types = table.sql_types(adapter.seed_types)
    quote = context.lookup("adapter").quote_seed_column
    definitions = [
        f"{quote(c, config.get('quote_columns'))} {t}" for c, t in zip(table.columns, types, strict=True)
    ]

    def create(relation: Relation) -> None:
        context.executed_sql = adapter.create_empty_table_sql(relation, definitions, config)
        context.connection.execute(context.executed_sql)
        adapter.insert_rows(context.connection, relation, types, table.rows)

    target = context.this.incorporate(type="table")
    with rebuilding(context, target):
        replace_relation(context, target, create, direct=False)
    store_result(context, "main", Response(f"INSERT {len(table.rows)}", "INSERT", len(table.rows)))
    return {"relations": [target]}


MACROS = builtins(materialization_seed_default, dispatched=False)
