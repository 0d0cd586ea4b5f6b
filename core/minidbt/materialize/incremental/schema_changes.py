"""`on_schema_change`: what an incremental table does when its query's columns are not its own."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from minidbt.adapters.base.column import Column
from minidbt.adapters.base.relation import Relation
from minidbt.context.node_context import NodeContext
from minidbt.context.run_context import RunContext
from minidbt.context.run_time_macros import while_parsing
from minidbt.errors import ProjectError, did_you_mean
from minidbt.materialize.contracts import with_declared_type
from minidbt.materialize.lifecycle import advise
from minidbt.materialize.widening import would_alter
from minidbt.resources.nodes import Json
from minidbt.templating.macros import builtins

_MODES = ("ignore", "fail", "append_new_columns", "sync_all_columns")


def incremental_validate_on_schema_change(
    context: NodeContext, on_schema_change: Any, default: str = "ignore"
) -> str:
    if on_schema_change in _MODES:
        return str(on_schema_change)
    if on_schema_change:
        hint = did_you_mean(str(on_schema_change), _MODES, 0.5) or f"Use one of: {', '.join(_MODES)}."
        raise ProjectError(f"on_schema_change cannot be '{on_schema_change}'.", hint=hint)
    return default


def diff_columns(
    context: NodeContext, source_columns: Sequence[Column], target_columns: Sequence[Column]
) -> list[Column]:
    present = {context.adapter.stored_name(column.name) for column in target_columns}
    return [column for column in source_columns if context.adapter.stored_name(column.name) not in present]


def diff_column_data_types(
    context: NodeContext, source_columns: Sequence[Column], target_columns: Sequence[Column]
) -> list[Json]:
    adapter = context.adapter
    stored = {adapter.stored_name(column.name): column for column in target_columns if adapter.typed_columns}
    return [
        {"column_name": old.name, "new_type": with_declared_type(context, new).sql_type}
        for new in source_columns
        if (old := stored.get(adapter.stored_name(new.name))) and _is_retyped(context, old, new)
    ]


def _is_retyped(context: NodeContext, old: Column, new: Column) -> bool:
    if context.node.has_contract:  # sizes come from the contract, and need not be the query's
        return not new.has_type_of(old)
    if old.is_string() and new.is_string():  # text is only ever lengthened
        return False
    return old.sql_type != new.sql_type


def check_for_schema_changes(
    context: NodeContext, source_relation: Relation, target_relation: Relation
) -> Json:
    new = context.call("get_columns_in_relation", source_relation)
    old = context.call("get_columns_in_relation", target_relation)
    changes = {
        "source_not_in_target": context.call("diff_columns", new, old),
        "target_not_in_source": context.call("diff_columns", old, new),
        "new_target_types": context.call("diff_column_data_types", new, old),
    }
    return changes | {"schema_changed": any(changes.values()), "source_columns": new, "target_columns": old}


@while_parsing(gives="")
def sync_column_schemas(
    context: RunContext, on_schema_change: str, target_relation: Relation, schema_changes_dict: Json
) -> str:
    changes = schema_changes_dict
    everything = on_schema_change == "sync_all_columns"
    stored = {column.name: column for column in changes["target_columns"]}
    retyped = []
    new_types = changes["new_target_types"] if everything else []
    for change in new_types:
        old = stored[change["column_name"]]
        new = context.adapter.column_class.from_description(old.name, change["new_type"])
        if would_alter(context, str(target_relation), old, new):
            advise(
                context,
                "ColumnTypeDiffers",
                f"{old.name} stays {old.sql_type}: as {new.sql_type}, stored values would change.",
                f"Cast it to {old.sql_type} in the query, or take the new type with --full-refresh.",
            )
        else:
            retyped.append(change)
    added = [with_declared_type(context, column) for column in changes["source_not_in_target"]]
    removed = changes["target_not_in_source"] if everything else []
    if added or removed:
        context.call("alter_relation_add_remove_columns", target_relation, added, removed)
    for change in retyped:
        context.call("alter_column_type", target_relation, change["column_name"], change["new_type"])
    return ""


@while_parsing(gives=[])
def process_schema_changes(
    context: RunContext, on_schema_change: str, source_relation: Relation, target_relation: Relation
) -> list[Column]:
    """The columns to write, or none if they are the table's."""
    if on_schema_change == "ignore":
        return []
    changes = context.call("check_for_schema_changes", source_relation, target_relation)
    if not changes["source_columns"]:
        raise ProjectError(f"The columns of {source_relation} cannot be read, so the table's are left alone.")
    if changes["schema_changed"] and on_schema_change == "fail":
        differences = [
            *(f"{column.name} is new" for column in changes["source_not_in_target"]),
            *(f"{column.name} is gone" for column in changes["target_not_in_source"]),
            *(f"{c['column_name']} is now {c['new_type']}" for c in changes["new_target_types"]),
        ]
        raise ProjectError(
            f"The query's columns are not the table's: {'; '.join(differences)}.",
            hint="Use --full-refresh, or set on_schema_change to append_new_columns or sync_all_columns.",
        )
    if changes["schema_changed"]:
        context.call("sync_column_schemas", on_schema_change, target_relation, changes)
    return list(changes["source_columns"])


MACROS = builtins(
    diff_column_data_types, check_for_schema_changes, sync_column_schemas, process_schema_changes
) | builtins(incremental_validate_on_schema_change, diff_columns, dispatched=False)
