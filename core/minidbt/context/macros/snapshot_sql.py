"""The parts of a snapshot's queries, for projects that have their own versions of those queries."""

from __future__ import annotations

from typing import Any

from minidbt.context.node_context import NodeContext
from minidbt.resources.nodes import Json
from minidbt.templating.macros import builtins


def _key_columns(unique_key: Any) -> dict[str, str]:
    """Each part of the key, under the name that the staging query gives it."""
    if isinstance(unique_key, list):
        return {f"dbt_unique_key_{number}": key for number, key in enumerate(unique_key, 1)}
    return {"dbt_unique_key": unique_key}


def unique_key_fields(context: NodeContext, unique_key: Any) -> str:
    return ", ".join(f"{key} as {name}" for name, key in _key_columns(unique_key).items())


def unique_key_join_on(context: NodeContext, unique_key: Any, identifier: str, from_identifier: str) -> str:
    if not isinstance(unique_key, list):
        return f"{identifier}.dbt_unique_key = {from_identifier}.dbt_unique_key"
    matches = [
        str(context.call("equals", f"{identifier}.{name}", f"{from_identifier}.{name}"))
        for name in _key_columns(unique_key)
    ]
    return " and ".join(matches)


def unique_key_is_null(context: NodeContext, unique_key: Any, identifier: str) -> str:
    first, *_ = _key_columns(unique_key)
    return f"{identifier}.{first} is null"


def unique_key_is_not_null(context: NodeContext, unique_key: Any, identifier: str) -> str:
    first, *_ = _key_columns(unique_key)
    return f"{identifier}.{first} is not null"


def get_dbt_valid_to_current(context: NodeContext, strategy: Json, columns: Json) -> str:
    """The end of a current row. `nullif` gives the null the type of `updated_at`."""
    open_end = context.node.raw_config.get("dbt_valid_to_current") or "null"
    updated_at = strategy["updated_at"]
    return f"coalesce(nullif({updated_at}, {updated_at}), {open_end}) as {columns['dbt_valid_to']}"


def get_snapshot_get_time_data_type(context: NodeContext) -> str | None:
    return get_updated_at_column_data_type(
        context, f"select {context.call('snapshot_get_time')} as dbt_updated_at"
    )


def get_updated_at_column_data_type(context: NodeContext, snapshot_sql: str) -> str | None:
    for column in context.call("get_column_schema_from_query", snapshot_sql):
        if column.name.lower() == "dbt_updated_at":
            return str(column.dtype)
    return None


def check_time_data_types(context: NodeContext, sql: str) -> str:
    """Warn if deleted rows would be closed with a time of another type than `updated_at`."""
    if context.call("snapshot_hard_deletes") == "ignore":
        return ""
    updated_at = get_updated_at_column_data_type(context, sql)
    now = get_snapshot_get_time_data_type(context)
    if updated_at and now and updated_at != now:
        context.variable("exceptions").warn_snapshot_timestamp_data_types(now, updated_at)
    return ""


MACROS = builtins(
    unique_key_fields,
    unique_key_join_on,
    unique_key_is_null,
    unique_key_is_not_null,
    get_dbt_valid_to_current,
    get_snapshot_get_time_data_type,
    get_updated_at_column_data_type,
    check_time_data_types,
    dispatched=False,
)
