"""How an incremental model's new rows join its table. The macros' arguments are dbt's."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from minidbt.adapters.base.changes import DEST, SOURCE
from minidbt.adapters.base.column import Column
from minidbt.adapters.base.relation import Relation
from minidbt.context.node_context import NodeContext
from minidbt.context.run_context import RunContext
from minidbt.context.run_time_macros import while_parsing
from minidbt.errors import ProjectError, did_you_mean
from minidbt.materialize.incremental.merge_checks import check_merge, merge_keys
from minidbt.materialize.incremental.schema_changes import diff_columns
from minidbt.materialize.keys import (
    any_null,
    any_row,
    any_value,
    column_named,
    key_parts,
    never_null,
    refuse_unknown_columns,
)
from minidbt.materialize.lifecycle import RowChanges
from minidbt.resources.config import as_list
from minidbt.resources.nodes import Json
from minidbt.templating.macros import builtins
from minidbt.templating.templates import MISSING

_BUILT_IN = ("append", "delete+insert", "merge", "insert_overwrite", "microbatch")


def incremental_strategy_macro(context: NodeContext, strategy: str | None) -> Callable[[Json], Any]:
    name = f"get_incremental_{(strategy or 'default').replace('+', '_')}_sql"
    macro: Callable[[Json], Any] = context.lookup(name)
    known = context.adapter.incremental_strategies
    if macro is MISSING or (
        strategy in _BUILT_IN and strategy not in known and not context.is_overridden(name)
    ):
        hint = f"It has {', '.join(known)}. A macro named {name} adds this one."
        raise ProjectError(
            f"There is no incremental strategy '{strategy}' on {context.adapter.type}.",
            hint=did_you_mean(str(strategy), known) or hint,
        )
    return macro


def merges(context: RunContext) -> bool:
    """Whether the node's strategy comes down to the built-in `merge`."""
    adapter = context.adapter
    config = context.node.raw_config
    strategy = config.get("incremental_strategy") or "default"
    if strategy in ("default", "microbatch"):
        if context.is_overridden(f"get_incremental_{strategy}_sql"):
            return False
        strategy = adapter.default_strategy if strategy == "default" else adapter.microbatch_strategy
    return strategy == "merge" and not context.is_overridden("get_incremental_merge_sql")


def get_incremental_default_sql(context: NodeContext, arg_dict: Json) -> Any:
    return incremental_strategy_macro(context, context.adapter.default_strategy)(arg_dict)


def get_incremental_append_sql(context: NodeContext, arg_dict: Json) -> Any:
    target, source, _, columns, _ = _arguments(arg_dict)
    return context.call("get_insert_into_sql", target, source, columns)


def get_incremental_delete_insert_sql(context: NodeContext, arg_dict: Json) -> Any:
    return context.call("get_delete_insert_merge_sql", *_arguments(arg_dict))


def get_incremental_merge_sql(context: NodeContext, arg_dict: Json) -> Any:
    if context.is_overridden("get_merge_sql"):  # the built-in one checks for itself
        _, source, unique_key, columns, _ = _arguments(arg_dict)
        _check_merge_source(context, source, merge_keys(context, unique_key), columns)
    return context.call("get_merge_sql", *_arguments(arg_dict))


def get_incremental_insert_overwrite_sql(context: NodeContext, arg_dict: Json) -> Any:
    target, source, _, columns, predicates = _arguments(arg_dict)
    return context.call("get_insert_overwrite_merge_sql", target, source, columns, predicates)


def get_incremental_microbatch_sql(context: NodeContext, arg_dict: Json) -> Any:
    adapter = context.adapter
    target, source, unique_key, columns, predicates = _arguments(arg_dict)
    if adapter.microbatch_strategy == "merge" and unique_key:
        return context.call("get_incremental_merge_sql", arg_dict)
    batch = context.lookup("model").get("batch")
    if not batch:
        raise ProjectError("The microbatch strategy was called outside a batch.")
    event_time = context.node.raw_config["event_time"]
    window = adapter.window_sql(event_time, batch["event_time_start"], batch["event_time_end"])
    # A row of another period would be added again by every batch.
    within = f"(select * from {source} where {window})"
    conditions = [window, *as_list(predicates)]
    return RowChanges(
        adapter.changes.delete_and_insert(str(target), within, _quoted(columns), (), conditions)
    )


def get_insert_into_sql(
    context: NodeContext, target_relation: Any, temp_relation: Any, dest_columns: Sequence[Column]
) -> str:
    return context.adapter.changes.insert(str(target_relation), str(temp_relation), _quoted(dest_columns))


def get_delete_insert_merge_sql(
    context: NodeContext,
    target: Any,
    source: Any,
    unique_key: Any,
    dest_columns: Sequence[Column],
    incremental_predicates: Any = None,
) -> str:
    keys = key_parts(unique_key)
    predicates = as_list(incremental_predicates or None) if keys else []
    given = _source_columns(context, source, keys)
    if _has_partly_null_keys(context, source, keys, given):
        predicates.append(any_value(keys))
        keys = [form for key in keys for form in never_null(context, key, column_named(key, dest_columns))]
    changes = context.adapter.changes
    columns = _quoted(dest_columns)
    return RowChanges(changes.delete_and_insert(str(target), str(source), columns, keys, predicates))


def get_merge_sql(
    context: NodeContext,
    target: Any,
    source: Any,
    unique_key: Any,
    dest_columns: Sequence[Column],
    incremental_predicates: Any = None,
) -> str:
    config = context.node.raw_config
    keys = merge_keys(context, unique_key)
    given = _check_merge_source(context, source, keys, dest_columns)
    pairs = [(f"{SOURCE}.{key}", f"{DEST}.{key}") for key in keys]
    conditions = as_list(incremental_predicates or None)
    if _has_partly_null_keys(context, source, keys, given):
        conditions.append(any_value([new for new, _ in pairs]))
        pairs = [
            (new_form, old_form)
            for key, sides in zip(keys, pairs, strict=True)
            for new_form, old_form in zip(
                *(never_null(context, side, column_named(key, dest_columns)) for side in sides), strict=True
            )
        ]
    on = " and ".join([*(f"{new} = {old}" for new, old in pairs), *(f"({c})" for c in conditions)])
    return context.adapter.changes.merge(
        str(target),
        str(source),
        _quoted(dest_columns),
        on if keys else "false",
        _assignments(context, dest_columns) if keys else {},
        _all_of(config.get("merge_update_condition")),
        _all_of(config.get("merge_insert_condition")),
    )


def get_insert_overwrite_merge_sql(
    context: NodeContext,
    target: Any,
    source: Any,
    dest_columns: Sequence[Column],
    predicates: Any = None,
    include_sql_header: bool = False,
) -> str:
    changes = context.adapter.changes
    config = context.node.raw_config
    return RowChanges(changes.insert_overwrite(str(target), str(source), _quoted(dest_columns), config))


def get_merge_update_columns(
    context: NodeContext,
    merge_update_columns: Any,
    merge_exclude_columns: Any,
    dest_columns: Sequence[Column],
) -> list[str]:
    if merge_update_columns and merge_exclude_columns:
        raise ProjectError("Set merge_update_columns or merge_exclude_columns, not both.")
    if merge_update_columns:
        return as_list(merge_update_columns)
    excluded = [column_named(name, dest_columns) for name in key_parts(merge_exclude_columns)]
    return _quoted([column for column in dest_columns if column not in excluded])


def _assignments(context: NodeContext, columns: Sequence[Column]) -> dict[str, str]:
    config = context.node.raw_config
    updated = context.call(
        "get_merge_update_columns",
        config.get("merge_update_columns"),
        config.get("merge_exclude_columns"),
        columns,
    )
    computed = config.get("merge_update_set_expressions") or {}
    taken = {name.strip('"`').lower() for name in computed}
    copied = {name: f"{SOURCE}.{name}" for name in updated if name.strip('"`').lower() not in taken}
    return copied | computed


@while_parsing(gives=[])
def _source_columns(context: RunContext, source: Any, keys: Sequence[str]) -> list[Column]:
    """Empty if there is no key to check, or if the new rows cannot be read yet.

    A project's own materialization may pass SQL that names what it has still to create.
    """
    if not keys:
        return []
    if isinstance(source, Relation):
        columns = context.adapter.columns(context.connection, source)
    elif _is_own_query(context, str(source)):
        columns = context.adapter.query_columns(context.connection, f"select * from {source} as new_rows")
    else:
        return []
    if columns:
        refuse_unknown_columns("unique_key", keys, columns)
    return columns


@while_parsing(gives=[])
def _check_merge_source(
    context: RunContext, source: Any, keys: Sequence[str], dest_columns: Sequence[Column]
) -> list[Column]:
    """Refuse new rows that a merge would mishandle. Gives their columns, as `_source_columns` does."""
    given = _source_columns(context, source, keys)
    if given:
        check_merge(context, source, keys, [*given, *diff_columns(context, dest_columns, given)])
    return given


def _is_own_query(context: RunContext, source: str) -> bool:
    sql = str(context.lookup("sql") or "").strip()
    source = source.strip()
    in_brackets = source.startswith("(") and source.endswith(")")
    return in_brackets and source[1:-1].strip() == sql and not context.node.raw_config.get("sql_header")


@while_parsing(gives=False)
def _has_partly_null_keys(
    context: RunContext, source: Any, keys: Sequence[str], columns: Sequence[Column]
) -> bool:
    """Asking also fails on a key that only the old table has, which would otherwise match every row."""
    if not columns or (len(keys) == 1 and column_named(keys[0], columns)):
        return False
    return any_row(context, source, f"{any_null(keys)} and {any_value(keys)}")


def _arguments(arg_dict: Json) -> list[Any]:
    names = ("target_relation", "temp_relation", "unique_key", "dest_columns", "incremental_predicates")
    return [arg_dict.get(name) for name in names]


def _quoted(columns: Sequence[Column]) -> list[str]:
    return [column.quoted for column in columns]


def _all_of(conditions: Any) -> str | None:
    return " and ".join(f"({condition})" for condition in as_list(conditions or None)) or None


MACROS = builtins(
    get_incremental_default_sql, get_incremental_append_sql, get_incremental_delete_insert_sql,
    get_incremental_merge_sql, get_incremental_insert_overwrite_sql, get_incremental_microbatch_sql,
    get_delete_insert_merge_sql, get_merge_sql, get_insert_overwrite_merge_sql, get_merge_update_columns,
) | builtins(incremental_strategy_macro, get_insert_into_sql, dispatched=False)  # fmt: skip
