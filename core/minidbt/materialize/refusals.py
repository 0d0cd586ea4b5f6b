"""What is refused before a node is built, whatever its materialization."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from minidbt.adapters.sql_reads import DUCKDB_LEXER, scan_reads
from minidbt.context.node_context import NodeContext
from minidbt.context.workspace import Workspace
from minidbt.errors import ProjectError
from minidbt.resources.nodes import Node

_UNSUPPORTED_CONFIGS = {
    "plugin": "Write the file without it, and hand it on in a later step.",
    "glue_register": "Register the table in a later step.",
    "merge_clauses": "Use merge_update_condition and its kin, or write a strategy macro.",
}
_RENAME = "Give it another name, alias or schema. To read its own table, use {{ this }}."
_SEARCHED_SCHEMAS = ("main", "public")  # where warehouses look for a table that is named without one
_Place = tuple[str, ...]


def refuse_unsupported_configs(node: Node) -> None:
    for key, hint in _UNSUPPORTED_CONFIGS.items():
        if node.config.get(key):
            raise ProjectError(f"The config '{key}' is not supported.", hint=hint)


def refuse_to_replace_input(context: NodeContext) -> None:
    """A source may name a node's table, but then it cannot be what that node is made from."""
    workspace, node = context.workspace, context.node
    if namesakes := _sources_by_place(workspace).get(_place(workspace, node)):
        for source in sources_behind(context):
            if source.unique_id in namesakes:
                raise ProjectError(
                    f"'{node.label}' would replace {node.relation_name}, the source {source.label} "
                    "that it is made from.",
                    hint=_RENAME,
                )


def refuse_to_replace_named_table(context: NodeContext, sql: str) -> None:
    """The same mistake without a source: `orders.sql` selects from plain `orders`."""
    node = context.node
    name, schema = node.alias.lower(), node.schema.lower()
    if node.materialized not in ("table", "view", "external") or node.language != "sql":
        return
    # `{{ this }}` is read on purpose.
    if name not in sql.lower() or str(node.relation_name) in sql or not context.existing(context.this):
        return
    own = {(schema, name), ((node.database or "").lower(), schema, name)}
    if schema in _SEARCHED_SCHEMAS and not _may_mean_another(context, name):
        own.add((name,))
    if own & scan_reads(DUCKDB_LEXER, sql).tables:
        raise ProjectError(
            f"'{node.label}' would replace {node.relation_name}, which it is made from.", hint=_RENAME
        )


def _may_mean_another(context: NodeContext, name: str) -> bool:
    """Whether the node makes a temporary table of that name first, or changes where names are looked up."""
    config = context.node.config
    hooks = (hook["sql"] for hook in config.get("pre-hook", []))
    before = " ".join([str(config.get("sql_header") or ""), *hooks, *context.template_sql]).lower()
    temporary = rf'temp(orary)?\s+(table|view)\s+(if\s+not\s+exists\s+)?"?{re.escape(name)}\b'
    return bool(re.search(rf"{temporary}|\bset\s+(search_path|schema)\b", before))


def sources_behind(context: NodeContext) -> Iterator[Node]:
    nodes = context.workspace.manifest.nodes
    waiting, seen = [context.node], set[str]()
    while waiting:
        node = waiting.pop()
        if node.kind == "source":
            yield node
        waiting += [nodes[parent] for parent in node.parents if parent not in seen]
        seen.update(node.parents)


@lru_cache(maxsize=1)
def _sources_by_place(workspace: Workspace) -> dict[_Place, set[str]]:
    places: dict[_Place, set[str]] = {}
    for node in workspace.manifest.nodes.values():
        if node.kind == "source":
            places.setdefault(_place(workspace, node), set()).add(node.unique_id)
    return places


def _place(workspace: Workspace, node: Node) -> _Place:
    adapter = workspace.adapter
    relation = adapter.relation_of(node)
    if relation.external:
        return (relation.external,)
    quoted = relation.quote_policy
    database = (relation.database or adapter.database or "") if relation.include_policy.database else ""
    parts = ((database, quoted.database), (node.schema, quoted.schema), (node.alias, quoted.identifier))
    return tuple(adapter.stored_name(*part) for part in parts)
