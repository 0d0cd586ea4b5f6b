"""What is attached to a relation once it is built: grants, and descriptions as comments."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from minidbt.adapters.base.relation import Relation
from minidbt.context.node_context import NodeContext
from minidbt.context.run_context import RunContext
from minidbt.context.run_time_macros import while_parsing
from minidbt.errors import ProjectError
from minidbt.materialize.keys import plain_name
from minidbt.materialize.lifecycle import warn
from minidbt.materialize.macro_results import columns_from
from minidbt.resources.config import as_list
from minidbt.resources.nodes import Json, code_config
from minidbt.templating.macros import builtins


def should_revoke(context: NodeContext, existing_relation: Any, full_refresh_mode: bool = True) -> bool:
    """Whether the relation may still have an earlier build's grants. A new one keeps its default grants."""
    if not existing_relation:
        return False
    return not full_refresh_mode or bool(context.call("copy_grants"))


def copy_grants(context: NodeContext) -> bool:
    return context.adapter.copies_grants(context.this, context.node.raw_config)


@while_parsing(gives="")
def apply_grants(
    context: RunContext, relation: Relation, grant_config: Json | None, should_revoke: bool = True
) -> str:
    """Grant what `grant_config` lists. With `should_revoke`, also revoke every grant that it does not."""
    adapter = context.adapter
    if not grant_config:
        return ""
    if not adapter.supports_grants:
        warn(context, "IgnoredKey", f"{adapter.type} has no grants, so the config 'grants' does nothing.")
        return ""
    held = adapter.grants(context.connection, relation) if should_revoke else {}
    revoking = [adapter.revoke_sql(relation, *grant) for grant in _difference(held, grant_config)]
    granting = [adapter.grant_sql(relation, *grant) for grant in _difference(grant_config, held)]
    for sql in revoking + granting:
        context.connection.execute(sql)
    return ""


def _difference(grants: Mapping[str, Any], others: Mapping[str, Any]) -> list[tuple[str, str]]:
    """Each (privilege, grantee) of `grants` that `others` lacks. Case and quotes do not count."""
    known = _by_plain_names(others)
    return [grant for key, grant in _by_plain_names(grants).items() if key not in known]


def _by_plain_names(grants: Mapping[str, Any]) -> dict[tuple[str, ...], tuple[str, str]]:
    """Each (privilege, grantee), keyed by the same pair in lower case and without quotes."""
    found = {}
    for privilege, grantees in grants.items():
        for grantee in as_list(grantees):
            grant = (privilege, str(grantee))
            found[tuple(map(plain_name, grant))] = grant
    return found


@while_parsing(gives="")
def persist_docs(
    context: RunContext, relation: Relation, model: Json, for_relation: bool = True, for_columns: bool = True
) -> str:
    wanted = code_config(context.node).persist_docs
    if for_relation and wanted.relation and model.get("description"):
        _execute_unless_blank(context, context.call("alter_relation_comment", relation, model["description"]))
    if for_columns and wanted.columns and model.get("columns"):
        described = model["columns"]
        if context.is_overridden("alter_column_comment"):  # the built-in one checks for itself
            names = [column.name for column in columns_from(context, "get_columns_in_relation", relation)]
            described = context.call("validate_doc_columns", relation, described, names)
        _execute_unless_blank(context, context.call("alter_column_comment", relation, described))
    return ""


def alter_relation_comment(context: NodeContext, relation: Relation, relation_comment: str) -> str:
    return context.adapter.comment_sql(relation, None, relation_comment) or ""


@while_parsing(gives="")
def alter_column_comment(context: RunContext, relation: Relation, column_dict: Mapping[str, Json]) -> str:
    """SQL that sets each described column's comment. Warns of those that the relation lacks."""
    names = [column.name for column in columns_from(context, "get_columns_in_relation", relation)]
    statements = []
    for name, stored_name in _stored_names(context, column_dict, names).items():
        if description := column_dict[name].get("description"):
            statements.append(context.adapter.comment_sql(relation, stored_name, description))
    return ";\n".join(filter(None, statements))


@while_parsing(gives={})
def validate_doc_columns(
    context: RunContext, relation: Relation, column_dict: Mapping[str, Json], existing_column_names: Any
) -> Json:
    """The described columns that the relation has. Warns of the others."""
    names = [str(name) for name in existing_column_names]
    return {name: column_dict[name] for name in _stored_names(context, column_dict, names)}


def _stored_names(context: RunContext, column_dict: Mapping[str, Json], names: list[str]) -> dict[str, str]:
    """From each described column to the one of `names` that it means. Warns of those that mean none.

    An exact match comes first. Failing that, case is ignored, unless the column has `quote: true`.
    """
    if not (isinstance(column_dict, dict) and all(map(_is_column_entry, column_dict.items()))):
        raise ProjectError(f"The columns to describe must be a mapping by name, not {column_dict!r:.80}.")
    by_lower_case = {name.lower(): name for name in names}
    found = {}
    absent = []
    for name, column in column_dict.items():
        if name in names:
            found[name] = name
        elif name.lower() in by_lower_case and not column.get("quote"):
            found[name] = by_lower_case[name.lower()]
        elif "." not in name:  # "a.b" describes a field of a struct
            absent.append(name)
    if absent:
        message = f"These columns are described, but are not in the relation: {', '.join(absent)}."
        warn(context, "JinjaLogWarning", message)
    return found


def _is_column_entry(entry: tuple[Any, Any]) -> bool:
    name, column = entry
    return isinstance(name, str) and isinstance(column, Mapping)


def _execute_unless_blank(context: RunContext, sql: Any) -> None:
    if str(sql).strip():
        context.connection.execute(str(sql))


MACROS = builtins(apply_grants, copy_grants, persist_docs, alter_relation_comment, alter_column_comment)
MACROS |= builtins(should_revoke, validate_doc_columns, dispatched=False)
