"""A snapshot's queries. Its table, and the ids of its versions, are the same as dbt's."""

from __future__ import annotations

from collections.abc import Sequence

from minidbt.adapters.base.changes import DEST, SOURCE
from minidbt.adapters.base.column import Column
from minidbt.adapters.base.relation import Relation
from minidbt.context.node_context import NodeContext
from minidbt.context.run_context import RunContext
from minidbt.context.run_time_macros import fails_while_parsing
from minidbt.materialize.keys import any_null, any_row, column_named, key_parts, never_null
from minidbt.materialize.lifecycle import RowChanges
from minidbt.materialize.snapshots.strategies import get_snapshot_table_column_names
from minidbt.resources.nodes import Json
from minidbt.templating.macros import builtins

# Strategies' conditions name the two sides so.
OLD = "snapshotted_data"
NEW = "source_data"
CHANGE = "dbt_change_type"


def hard_deletes_of(strategy: Json) -> str:
    return str(
        strategy.get("hard_deletes")
        or ("invalidate" if strategy.get("invalidate_hard_deletes") else "ignore")
    )


def meta_columns(context: NodeContext, strategy: Json) -> dict[str, str]:
    """From each meta column's name to its value in a new version."""
    names = get_snapshot_table_column_names(context)
    changed_at = strategy["updated_at"]
    open_end = context.node.raw_config.get("dbt_valid_to_current") or "null"
    values = {
        "dbt_scd_id": strategy["scd_id"],
        "dbt_updated_at": changed_at,
        "dbt_valid_from": changed_at,
        "dbt_valid_to": f"coalesce(nullif({changed_at}, {changed_at}), {open_end})",  # typed like the start
    }
    if hard_deletes_of(strategy) == "new_record":
        values["dbt_is_deleted"] = "'False'"
    return {names[key]: value for key, value in values.items()}


def build_snapshot_table(context: NodeContext, strategy: Json, sql: str) -> str:
    return _with_columns(meta_columns(context, strategy), f"(\n{sql}\n) as snapshot_query")


@fails_while_parsing
def snapshot_staging_table(
    context: RunContext, strategy: Json, source_sql: str, target_relation: Relation
) -> str:
    """A row for each version to add, and one with the id and the end of each version to close."""
    adapter = context.adapter
    names = get_snapshot_table_column_names(context)
    source = f"(\n{source_sql}\n)"
    meta = meta_columns(context, strategy)
    given = adapter.query_columns(context.connection, source_sql)
    keys = _comparable_keys(context, strategy, source, target_relation)
    paired = " and ".join(f"{OLD}.{name} = {NEW}.{name}" for name in keys)
    marked = keys | {"dbt_present": "1"}
    changed = f"coalesce({strategy['row_changed']}, false)"
    alive = "true"
    if (mode := hard_deletes_of(strategy)) == "new_record":
        alive = f"coalesce({OLD}.{names['dbt_is_deleted']}, '') <> 'True'"
        changed = f"({changed} or not ({alive}))"
    columns = [*(column.quoted for column in given), *meta]
    identity = [names["dbt_scd_id"], *(column.quoted for column in _key_columns(context, given))]

    def select(change: str, side: str, copied: Sequence[str], values: dict[str, str], rest: str) -> str:
        values = {name: f"{side}.{name}" for name in copied} | values
        cells = ", ".join(f"{values.get(name, 'null')} as {name}" for name in columns)
        return f"select '{change}' as {CHANGE}, {cells}\nfrom {rest}"

    end = names["dbt_valid_to"]
    unmatched = f"{NEW} left join {OLD} on {paired} and not {changed} where {OLD}.dbt_present is null"
    selects = [
        select("insert", NEW, columns, {}, unmatched),
        select(
            "update",
            OLD,
            identity,
            {end: f"{NEW}.{names['dbt_valid_from']}"},
            f"{NEW} join {OLD} on {paired} where {changed}",
        ),
    ]
    if mode != "ignore":
        now = context.call("snapshot_get_time")
        gone = f"{OLD} left join {NEW} on {paired} where {NEW}.dbt_present is null and {alive}"
        selects.append(select("delete", OLD, identity, {end: now}, gone))
        if mode == "new_record":
            version = context.call("snapshot_hash_arguments", [f"{OLD}.{names['dbt_scd_id']}", now])
            marker = {names["dbt_scd_id"]: version, names["dbt_is_deleted"]: "'True'"}
            marker |= {names["dbt_updated_at"]: now, names["dbt_valid_from"]: now}
            selects.append(select("insert", OLD, columns, marker, gone))
    return (
        f"with {NEW} as (\n{_with_columns(meta | marked, f'{source} as snapshot_query')}\n),\n"
        f"{OLD} as (\n{_with_columns(marked, str(target_relation))} where {_is_open(context, end)}\n)\n"
    ) + "\nunion all\n".join(selects)


def snapshot_merge_sql(
    context: NodeContext, target: Relation, source: Relation, insert_cols: Sequence[str]
) -> str:
    names = get_snapshot_table_column_names(context)
    version = names["dbt_scd_id"]
    end = names["dbt_valid_to"]
    closes = f"{SOURCE}.{CHANGE} <> 'insert'"
    # Ids alone are not enough: ('a|b', 'c') and ('a', 'b|c') hash alike, as do null and ''.
    same_key = [
        "({0} = {1} or ({0} is null and {1} is null))".format(f"{DEST}.{c.quoted}", f"{SOURCE}.{c.quoted}")
        for c in _key_columns(context, context.call("get_columns_in_relation", source))
        if not context.is_overridden("snapshot_staging_table")
    ]
    on = " and ".join([f"{DEST}.{version} = {SOURCE}.{version}", closes, *same_key])
    return RowChanges(
        context.adapter.changes.update_and_insert(
            str(target),
            str(source),
            insert_cols,
            on,
            {end: f"{SOURCE}.{end}"},
            _is_open(context, f"{DEST}.{end}"),
            f"{SOURCE}.{CHANGE} = 'insert'",
        )
    )


def _comparable_keys(context: RunContext, strategy: Json, source: str, target: Relation) -> dict[str, str]:
    keys = key_parts(strategy["unique_key"])
    if any_row(context, source, any_null(keys)):  # which would never find its last version
        stored = context.adapter.columns(context.connection, target)
        keys = [form for key in keys for form in never_null(context, key, column_named(key, stored))]
    return {f"dbt_unique_key_{number}": key for number, key in enumerate(keys, 1)}


def _key_columns(context: NodeContext, columns: Sequence[Column]) -> list[Column]:
    found = (column_named(key, columns) for key in key_parts(context.node.raw_config.get("unique_key")))
    return [column for column in found if column]


def _is_open(context: NodeContext, end: str) -> str:
    open_end = context.node.raw_config.get("dbt_valid_to_current")
    return f"({end} is null or {end} = {open_end})" if open_end else f"{end} is null"


def _with_columns(added: dict[str, str], table: str) -> str:
    return f"select *, {', '.join(f'{value} as {name}' for name, value in added.items())}\nfrom {table}"


MACROS = builtins(build_snapshot_table, snapshot_staging_table, snapshot_merge_sql)
