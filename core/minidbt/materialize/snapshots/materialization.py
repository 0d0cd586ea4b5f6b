"""Snapshots. The query runs once, and its rows are checked before the history is touched."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from minidbt.adapters.base.relation import Relation
from minidbt.context.node_context import NodeContext
from minidbt.context.run_context import RunContext
from minidbt.context.run_time_macros import fails_while_parsing
from minidbt.errors import ProjectError
from minidbt.materialize.configs import config_as
from minidbt.materialize.incremental.schema_changes import diff_columns
from minidbt.materialize.keys import (
    any_null,
    any_row,
    column_named,
    key_parts,
    plain_name,
    refuse_unknown_columns,
    repeated_key,
)
from minidbt.materialize.lifecycle import dropped_on_failure, rebuilding, run_main, warn
from minidbt.materialize.macro_results import wrong_result
from minidbt.materialize.models import replace_table
from minidbt.materialize.snapshots.queries import CHANGE, NEW, OLD, hard_deletes_of, meta_columns
from minidbt.materialize.snapshots.strategies import get_snapshot_table_column_names, strategy_of
from minidbt.materialize.staging import stage, staged, staging_relation
from minidbt.materialize.widening import lengthen_text_columns, widen_columns
from minidbt.resources.node_configs import SnapshotConfig
from minidbt.resources.nodes import Json
from minidbt.templating.macros import builtins

_STRATEGY_KEYS = {"unique_key", "updated_at", "row_changed", "scd_id"}


@fails_while_parsing
def materialization_snapshot_default(context: RunContext) -> Json:
    target = context.this.incorporate(type="table")
    sql = context.lookup("sql")
    old = context.existing(target)
    if old and not old.is_table:
        raise ProjectError(f"{target} is a {old.type}, and a snapshot needs a table.", hint="Drop it first.")
    strategy_macro = strategy_of(context)
    if context.request.empty:
        sql = f"select * from (\n{sql}\n) as dry_run where false limit 0"
    with rebuilding(context, target), staged(context, sql) as rows, context.connection.names_only():
        query = f"select * from {rows}"
        model = context.variable("model") | {"compiled_code": query, "compiled_sql": query}
        target_exists = old is not None
        strategy = strategy_macro(model, OLD, NEW, model["config"], target_exists)
        if not (isinstance(strategy, dict) and _STRATEGY_KEYS.issubset(strategy)):
            raise ProjectError(
                "A snapshot strategy must return unique_key, updated_at, row_changed and scd_id."
            )
        _check_rows(context, rows, strategy)
        if old is None:
            replace_table(context, target, str(context.call("build_snapshot_table", strategy, query)))
        else:
            _refuse_other_table(context, target, strategy)
            if not context.request.empty:  # under --empty every row would look deleted
                _fit_columns(context, target, rows, strategy)
                _record_changes(context, target, rows, strategy)
    return {"relations": [target]}


def _check_rows(context: RunContext, rows: Relation, strategy: Json) -> None:
    """Fail on a key that is unknown or repeats, and on a column that has a meta column's name."""
    keys = key_parts(strategy["unique_key"])
    columns = context.adapter.columns(context.connection, rows)
    refuse_unknown_columns("unique_key", keys, columns)
    for name in meta_columns(context, strategy):
        if column_named(name, columns):
            raise ProjectError(
                f"The query has a column {name}, which is the name of one of the snapshot's own.",
                hint="Rename it in the query, or the snapshot's in snapshot_meta_column_names.",
            )
    if repeat := repeated_key(context, rows, keys):
        hint = "The snapshot was not changed. Make the query give one row for each key."
        raise ProjectError(repeat, hint=hint)
    updated_at = config_as(SnapshotConfig, context.node).updated_at
    if updated_at and any_row(context, rows, any_null([updated_at])):
        warn(
            context,
            "SnapshotNullTime",
            f"{updated_at} is null in some rows, so their changes cannot be dated.",
            "Give every row a time, for example with coalesce and the time at which it was created.",
        )
    if updated_at and hard_deletes_of(strategy) != "ignore" and context.adapter.typed_columns:
        _compare_time_types(context, rows, updated_at)


def _compare_time_types(context: RunContext, rows: Relation, updated_at: str) -> None:
    """A deleted row is dated by the clock, and a changed one by `updated_at`, in the same column."""
    times = f"select {context.call('snapshot_get_time')} as deleted, {updated_at} as changed from {rows}"
    deleted, changed = context.adapter.query_columns(context.connection, times)
    if deleted.dtype != changed.dtype:
        warn(
            context,
            "SnapshotTimestampWarning",
            f"{updated_at} is {changed.sql_type}, and deleted rows are dated in {deleted.sql_type}.",
            f"Cast it to {deleted.sql_type} in the query.",
        )


def _refuse_other_table(context: RunContext, target: Relation, strategy: Json) -> None:
    """Fail unless `target` has the snapshot's meta columns and its key."""
    adapter = context.adapter
    stored = {column.name.lower() for column in adapter.columns(context.connection, target)}
    absent = [name for name in meta_columns(context, strategy) if plain_name(name) not in stored]
    if absent:
        raise ProjectError(
            f"{target} is not this snapshot's table: it has no {', '.join(absent)}.",
            hint="Add or rename those columns, or give the snapshot another alias.",
        )
    # This query fails if the table lacks a column of the key. Otherwise every row would look new.
    keys = ", ".join(f"{key} as key_{number}" for number, key in enumerate(key_parts(strategy["unique_key"])))
    adapter.query_columns(context.connection, f"select {keys} from {target}")


def _fit_columns(context: RunContext, target: Relation, rows: Relation, strategy: Json) -> None:
    """Add and widen columns of `target`, so that it can hold `rows` and their times."""
    adapter = context.adapter
    connection = context.connection
    old = adapter.columns(connection, target)
    if lengthen_text_columns(context, rows, target, old):
        old = adapter.columns(connection, target)
    if added := diff_columns(context, adapter.columns(connection, rows), old):
        context.call("create_columns", target, added)
    names = get_snapshot_table_column_names(context)
    time_columns = [names["dbt_updated_at"], names["dbt_valid_from"], names["dbt_valid_to"]]
    times = ", ".join(f"{strategy['updated_at']} as {name}" for name in time_columns)
    timed = f"select *, {times} from {rows}"
    new = adapter.query_columns(connection, timed)
    if config_as(SnapshotConfig, context.node).updated_at is None:
        new = new[: -len(time_columns)]  # these times come from the clock, and may be rounded
    widen_columns(context, f"({timed})", new, target, old)


def _record_changes(context: RunContext, target: Relation, rows: Relation, strategy: Json) -> None:
    """Stage the versions to add and to close, check them, and merge them into `target`."""
    with _staged_changes(context, strategy, f"select * from {rows}", target) as changes:
        end = get_snapshot_table_column_names(context)["dbt_valid_to"]
        if any_row(context, changes, f"{CHANGE} = 'update' and {end} is null"):
            raise ProjectError(
                f"A changed row's {strategy['updated_at']} is null, so its last version cannot be closed.",
                hint="The snapshot was not changed. Give every row a time, or leave updated_at out.",
            )
        records_deletes = hard_deletes_of(strategy) != "ignore"
        if records_deletes and not any_row(context, rows, "true") and any_row(context, changes, "true"):
            warn(
                context,
                "SnapshotEmptied",
                "The query gave no rows, so every current row is recorded as deleted.",
                "Check that its source was loaded.",
            )
        columns = [
            column.quoted
            for column in context.adapter.columns(context.connection, changes)
            if not column.name.lower().startswith((CHANGE, "dbt_unique_key"))
        ]
        run_main(context, context.call("snapshot_merge_sql", target, changes, columns))
        context.call("post_snapshot", changes)


@contextmanager
def _staged_changes(context: RunContext, strategy: Json, sql: str, target: Relation) -> Iterator[Relation]:
    macro = "build_snapshot_staging_table"
    changes = context.call(macro, strategy, sql, target)
    if not isinstance(changes, Relation) or changes.render().lower() == target.render().lower():
        raise wrong_result(macro, "the relation that has the changes", changes)
    changes = changes.incorporate(type=changes.type or "table")
    with dropped_on_failure(context, changes):
        yield changes
    context.adapter.drop(context.connection, changes)


@fails_while_parsing
def build_snapshot_staging_table(
    context: RunContext, strategy: Json, sql: str, target_relation: Relation
) -> Relation:
    """Store the rows of `snapshot_staging_table` in a temporary table, which the caller drops."""
    changes = staging_relation(context, "__dbt_changes")
    stage(context, str(context.call("snapshot_staging_table", strategy, sql, target_relation)), changes)
    return changes


def post_snapshot(context: NodeContext, staging_relation: Relation) -> str:
    """Called once the changes are merged. There is nothing to do, unless a project overrides it."""
    return ""


def create_columns(context: NodeContext, relation: Relation, columns: list[object]) -> str:
    return str(context.call("alter_relation_add_remove_columns", relation, columns, None))


MACROS = builtins(create_columns, post_snapshot)
MACROS |= builtins(materialization_snapshot_default, build_snapshot_staging_table, dispatched=False)
