"""Where a table cannot be dropped while a foreign key names it, the tables below it let go first."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext

from minidbt.context.macros.relations import should_full_refresh
from minidbt.context.node_context import NodeContext
from minidbt.resources.nodes import Node


def is_replaced_under_its_name(context: NodeContext) -> bool:
    """Keys hold on to a table's name there, so it is dropped first. A rollback brings it back."""
    return context.node.has_contract and context.adapter.transactional and context.adapter.replaces_in_place


def turn_to_rebuild(context: NodeContext) -> AbstractContextManager[object]:
    """Two parents of one table would each replace it, and their transactions conflict."""
    takes_turns = is_replaced_under_its_name(context) and _referrers(context, context.node)
    return context.invocation.one_at_a_time if takes_turns else nullcontext()


def release_referrers(context: NodeContext, node: Node, released: set[str]) -> None:
    """Those that this run is about to rebuild keep their rows, and get their constraints back then."""
    adapter, connection = context.adapter, context.connection
    for child in _referrers(context, node):
        table = context.existing(adapter.relation_of(child))
        if table and table.is_table and child.unique_id not in released:
            released.add(child.unique_id)
            release_referrers(context, child, released)
            copy = adapter.sibling(table, "__dbt_tmp")
            connection.execute(adapter.create_table_sql(copy, f"select * from {table}", {}))
            adapter.swap(connection, copy, table, table)


def _referrers(context: NodeContext, node: Node) -> list[Node]:
    manifest = context.workspace.manifest
    children = (manifest.nodes[unique_id] for unique_id in manifest.children.get(node.unique_id, ()))
    return [child for child in children if _has_foreign_key(child) and _will_be_rebuilt(context, child)]


def _has_foreign_key(node: Node) -> bool:
    return node.has_contract and any(each["type"] == "foreign_key" for each in node.constraints)


def _will_be_rebuilt(context: NodeContext, node: Node) -> bool:
    refreshed = should_full_refresh(context.for_node(node))
    replaced = node.materialized == "table" or (node.materialized == "incremental" and refreshed)
    return bool(replaced) and node.unique_id in context.invocation.selected
