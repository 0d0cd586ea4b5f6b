"""How a snapshot tells that a row has changed. A strategy is a macro that gives dbt's dictionary."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any

from minidbt.adapters.base.conversions import has_offset_sql
from minidbt.context.node_context import NodeContext
from minidbt.context.run_context import RunContext
from minidbt.context.run_time_macros import fails_while_parsing
from minidbt.errors import ProjectError, did_you_mean
from minidbt.materialize.keys import any_row, column_named, key_parts, unknown_column
from minidbt.resources.config import DEFAULTS, as_list
from minidbt.resources.nodes import Json
from minidbt.templating.macros import builtins
from minidbt.templating.templates import MISSING

_HARD_DELETES = ("ignore", "invalidate", "new_record")
_TWO_NAMES = re.compile(r"\w+\s+\w+")


def get_snapshot_table_column_names(context: NodeContext) -> dict[str, str]:
    known = DEFAULTS["snapshot"]["snapshot_meta_column_names"]
    renamed = context.node.raw_config.get("snapshot_meta_column_names", {})
    for name in renamed.keys() - known:
        raise ProjectError(f"A snapshot has no meta column '{name}'.", hint=did_you_mean(name, known))
    names = {name: renamed.get(name) or name for name in known}
    taken = [str(name).lower() for name in names.values()]
    for name in taken:
        if taken.count(name) > 1:
            raise ProjectError(f"snapshot_meta_column_names gives two columns the name {name}.")
    return names


def snapshot_hard_deletes(context: NodeContext) -> str:
    config = context.node.raw_config
    mode = config.get("hard_deletes")
    invalidates = config.get("invalidate_hard_deletes")
    if mode and invalidates is not None:
        raise ProjectError("Set hard_deletes or invalidate_hard_deletes, not both.")
    if mode and mode not in _HARD_DELETES:
        raise ProjectError(
            f"hard_deletes cannot be '{mode}'.", hint=f"Use one of: {', '.join(_HARD_DELETES)}."
        )
    return str(mode or ("invalidate" if invalidates else "ignore"))


def strategy_dispatch(context: NodeContext, name: str) -> Callable[..., Json]:
    package, _, bare = name.rpartition(".")
    macro = f"snapshot_{bare}_strategy"
    if package:
        found = context.workspace.macros.in_package(package, macro)
        strategy = context.callable(found) if found else MISSING
    else:
        strategy = context.lookup(macro)
    if strategy is MISSING:
        hint = f"Use timestamp or check, or write a macro named {macro}."
        raise ProjectError(f"There is no snapshot strategy '{name}'.", hint=hint)
    return strategy


@fails_while_parsing
def snapshot_timestamp_strategy(
    context: RunContext,
    node: Json,
    snapshotted_rel: str,
    current_rel: str,
    model_config: Any,
    target_exists: bool,
) -> Json:
    names = get_snapshot_table_column_names(context)
    updated_at = context.node.raw_config["updated_at"]
    functions = context.adapter.functions
    old = f"{snapshotted_rel}.{names['dbt_valid_from']}"
    new = f"{current_rel}.{names['dbt_updated_at']}"
    rows = f"(\n{node['compiled_code']}\n)"
    newer = f"{old} < {new}"
    if _is_sortable_text(context, updated_at, rows):
        texts = (functions.cast(side, functions.type_string()) for side in (old, new))
        old, new = (functions.replace(text, "'T'", "' '") for text in texts)
        newer = f"{old} < {new}"
        if any_row(context, rows, has_offset_sql(updated_at)):  # the text goes back when summer time ends
            then, now = map(context.adapter.instant_sql, (old, new))
            newer = f"case when {then} <> {now} then {then} < {now} else {newer} end"
    # A row that came with no time has changed once it has one.
    return _strategy(context, updated_at, f"({newer} or ({old} is null and {new} is not null))")


def _is_sortable_text(context: RunContext, time: str, rows: str) -> bool:
    """False if it is not text. Text that starts with the day or the month would hide changes."""
    select = f"select {time} from {rows} as timed where ({time}) is not null"
    if not any(isinstance(value, str) for (value,) in context.connection.query(f"{select} limit 1").data):
        return False
    marks = (f"substr({time}, {place}, 1) in ('/', '.', '-', ' ')" for place in (2, 3, 4))
    unsorted = f"{select} and length({time}) >= 8 and ({' or '.join(marks)}) limit 1"
    for (value,) in context.connection.query(unsorted).data:
        raise ProjectError(
            f"{time} is text such as '{value}', which does not sort by time.",
            hint="The history is as it was. Cast it to a timestamp, or write it as YYYY-MM-DD.",
        )
    return True


def snapshot_check_strategy(
    context: NodeContext,
    node: Json,
    snapshotted_rel: str,
    current_rel: str,
    model_config: Any,
    target_exists: bool,
) -> Json:
    config = context.node.raw_config
    added, checked = context.call(
        "snapshot_check_all_get_existing_columns", node, target_exists, config["check_cols"]
    )
    pairs = [(f"{snapshotted_rel}.{column}", f"{current_rel}.{column}") for column in checked]
    differs = " or ".join(f"{old} <> {new} or ({old} is null) <> ({new} is null)" for old, new in pairs)
    updated_at = config.get("updated_at") or context.call("snapshot_get_time")
    return _strategy(context, updated_at, "true" if added or not pairs else f"({differs})")


@fails_while_parsing
def snapshot_check_all_get_existing_columns(
    context: RunContext, node: Json, target_exists: bool, check_cols_config: Any
) -> tuple[bool, list[str]]:
    """Whether a checked column is new, and those that are not."""
    adapter = context.adapter
    checked = _checked_columns(context, node["compiled_code"], check_cols_config)
    if not target_exists:
        return False, []
    stored = {
        adapter.stored_name(column.name) for column in adapter.columns(context.connection, context.this)
    }
    kept = [adapter.quote(name) for name in checked if adapter.stored_name(name) in stored]
    return len(kept) < len(checked), kept


def _checked_columns(context: RunContext, sql: str, check_cols: str | Sequence[str]) -> list[str]:
    """Only the query's own columns are stored. Anything else would look new, and so changed, on each run."""
    adapter = context.adapter
    columns = adapter.query_columns(context.connection, sql)
    if check_cols == "all":
        return [column.name for column in columns]
    for written in key_parts(check_cols):
        if written.lower() == "all":
            raise ProjectError("check_cols has 'all' in a list.", hint="Write check_cols: all, with no list.")
        if _TWO_NAMES.fullmatch(written):  # with the comma missing, the second is an alias of the first
            raise unknown_column("check_cols", written, columns)
    listed = f"select {', '.join(dict.fromkeys(check_cols))} from (\n{sql}\n) as checked"
    checked = [column.name for column in adapter.query_columns(context.connection, listed)]
    for name in checked:
        if column_named(name, columns) is None:
            raise unknown_column("check_cols", name, columns)
    return checked


def _strategy(context: NodeContext, updated_at: str, row_changed: str) -> Json:
    unique_key = context.node.raw_config["unique_key"]
    hard_deletes = snapshot_hard_deletes(context)
    hashed = key_parts(unique_key) if isinstance(unique_key, str) else as_list(unique_key)
    return {
        "unique_key": unique_key,
        "updated_at": updated_at,
        "row_changed": row_changed,
        "scd_id": context.call("snapshot_hash_arguments", [*hashed, updated_at]),
        "hard_deletes": hard_deletes,
        "invalidate_hard_deletes": hard_deletes == "invalidate",
    }


MACROS = builtins(
    get_snapshot_table_column_names, snapshot_hard_deletes, strategy_dispatch, snapshot_timestamp_strategy,
    snapshot_check_strategy, snapshot_check_all_get_existing_columns, dispatched=False,
)  # fmt: skip
