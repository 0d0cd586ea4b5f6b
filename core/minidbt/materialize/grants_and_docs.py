"""What is attached to a relation once it is built: grants, and descriptions as comments."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from minidbt.adapters.base.relation import Relation
from minidbt.context.node_context import NodeContext
from minidbt.context.run_context import RunContext
from minidbt.context.run_time_macros import while_parsing
from minidbt.errors import Problem
from minidbt.materialize.lifecycle import advise
from minidbt.resources.config import as_list
from minidbt.resources.nodes import Json
from minidbt.templating.macros import builtins


def should_revoke(context: NodeContext, existing_relation: Any, full_refresh_mode: bool = True) -> bool:
    """Only grants that carry over from an earlier build are revoked. A new relation's are its defaults."""
    if not existing_relation:
        return False
    return bool(context.call("copy_grants")) if full_refresh_mode else True


def copy_grants(context: NodeContext) -> bool:
    return context.adapter.copies_grants(context.this, context.node.raw_config)


@while_parsing(gives="")
def apply_grants(
    context: RunContext, relation: Relation, grant_config: Json | None, should_revoke: bool = True
) -> str:
    adapter = context.adapter
    if not grant_config:
        return ""
    if not adapter.supports_grants:
        advise(context, "IgnoredKey", f"{adapter.type} has no grants, so the config 'grants' does nothing.")
        return ""
    held = adapter.grants(context.connection, relation) if should_revoke else {}
    revoking = [adapter.revoke_sql(relation, *pair) for pair in _beyond(held, grant_config)]
    for sql in (*revoking, *(adapter.grant_sql(relation, *pair) for pair in _beyond(grant_config, held))):
        context.connection.execute(sql)
    return ""


def _beyond(grants: Mapping[str, Any], others: Mapping[str, Any]) -> list[tuple[str, str]]:
    def pairs(given: Mapping[str, Any]) -> dict[tuple[str, ...], tuple[str, str]]:
        listed = ((privilege, str(who)) for privilege, names in given.items() for who in as_list(names))
        return {tuple(part.strip('"`').lower() for part in pair): pair for pair in listed}

    known = pairs(others)
    return [pair for key, pair in pairs(grants).items() if key not in known]


@while_parsing(gives="")
def persist_docs(
    context: RunContext, relation: Relation, model: Json, for_relation: bool = True, for_columns: bool = True
) -> str:
    wanted = context.node.raw_config.get("persist_docs") or {}
    if for_relation and wanted.get("relation") and model.get("description"):
        _run(context, context.call("alter_relation_comment", relation, model["description"]))
    if for_columns and wanted.get("columns") and model.get("columns"):
        _run(context, context.call("alter_column_comment", relation, model["columns"]))
    return ""


def alter_relation_comment(context: NodeContext, relation: Relation, relation_comment: str) -> str:
    return context.adapter.comment_sql(relation, None, relation_comment) or ""


@while_parsing(gives="")
def alter_column_comment(context: RunContext, relation: Relation, column_dict: Mapping[str, Json]) -> str:
    adapter = context.adapter
    names = [column.name for column in context.call("get_columns_in_relation", relation)]
    stored = {name.lower(): name for name in names} | {name: name for name in names}
    statements = []
    absent = []
    for name, column in column_dict.items():
        if found := stored.get(name) or stored.get(name.lower()):
            if column.get("description"):
                statements.append(adapter.comment_sql(relation, found, column["description"]))
        elif "." not in name:  # a field within a column
            absent.append(name)
    if absent:
        message = f"These columns are described, but are not in the relation: {', '.join(absent)}."
        context.warn(Problem(message, context.node.file, name="JinjaLogWarning"))
    return ";\n".join(filter(None, statements))


def _run(context: RunContext, sql: Any) -> None:
    if str(sql).strip():
        context.connection.execute(str(sql))


MACROS = builtins(apply_grants, copy_grants, persist_docs, alter_relation_comment, alter_column_comment)
MACROS |= builtins(should_revoke, dispatched=False)
