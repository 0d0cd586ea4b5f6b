"""Incremental models."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from minidbt.adapters.base.column import Column
from minidbt.adapters.base.relation import Relation
from minidbt.context.run_context import RunContext
from minidbt.context.run_time_macros import fails_while_parsing
from minidbt.errors import DatabaseError, ProjectError
from minidbt.materialize.incremental.merge_checks import check_merge, merge_keys
from minidbt.materialize.incremental.schema_changes import diff_columns
from minidbt.materialize.incremental.strategies import incremental_strategy_macro, merges
from minidbt.materialize.lifecycle import advise, rebuilding, run_main
from minidbt.materialize.models import replace_table
from minidbt.materialize.staging import own_query, own_sql, staged
from minidbt.materialize.widening import make_room
from minidbt.resources.nodes import Json
from minidbt.templating.macros import builtins

_REMEDY = "Use --full-refresh, or set on_schema_change."


@fails_while_parsing
def materialization_incremental_default(context: RunContext) -> Json:
    target = context.this.incorporate(type="table")
    config = context.node.raw_config
    # Refused now, not on the second run.
    incremental_strategy_macro(context, config.get("incremental_strategy"))
    context.call("incremental_validate_on_schema_change", config.get("on_schema_change"))
    carries_on = has_rows_to_keep(context)
    with rebuilding(context, target):
        if carries_on:
            add_rows(context, target)
        else:
            first_rows(context, target, lambda sql: replace_table(context, target, sql))
    return {"relations": [target]}


def has_rows_to_keep(context: RunContext) -> bool:
    old = context.existing(context.this)
    return old is not None and old.is_table and not context.call("should_full_refresh")


def first_rows(context: RunContext, target: Relation, create: Callable[[str], None]) -> None:
    """Have `create` make `target` from a query. Rows that a later merge would refuse are refused now."""
    config = context.node.raw_config
    connection = context.connection
    keys = merge_keys(context, config.get("unique_key")) if merges(context) else []

    def check(rows: Relation) -> None:
        if keys:
            check_merge(context, rows, keys, context.adapter.columns(connection, rows))

    if keys and not connection.in_transaction:  # no rollback would bring the old table back
        with staged(context, own_sql(context)) as rows:
            check(rows)
            create(f"select * from {rows}")
    else:
        with own_query(context) as sql:
            create(sql)
        check(target)


def add_rows(context: RunContext, target: Relation) -> None:
    config = context.node.raw_config
    adapter = context.adapter
    connection = context.connection
    mode = context.call("incremental_validate_on_schema_change", config.get("on_schema_change"))
    with staged(context, own_sql(context)) as rows, connection.names_only():
        new = adapter.columns(connection, rows)
        old = adapter.columns(connection, target)
        if mode == "ignore":
            _report_left_out(context, diff_columns(context, new, old))
        if not context.node.has_contract and any(column.is_string() and column.char_size for column in old):
            context.lookup("adapter").expand_target_column_types(rows, target)
        written = context.call("process_schema_changes", mode, rows, target)
        differs = new != old  # only then can the table's columns be changed
        old = adapter.columns(connection, target) if differs else old
        if context.request.empty and context.node.parents:
            return  # what a query makes of no rows, such as a count of 0, must not replace real ones
        make_room(context, str(rows), new, target, old)
        old = adapter.columns(connection, target) if differs else old
        names = {column.name.lower() for column in written or old}
        arguments: Json = {
            "target_relation": target,
            "temp_relation": rows,
            "unique_key": config.get("unique_key"),
            "dest_columns": [column for column in old if column.name.lower() in names],
            "incremental_predicates": config.get("predicates") or config.get("incremental_predicates"),
        }
        sql = incremental_strategy_macro(context, config.get("incremental_strategy"))(arguments)
        try:
            run_main(context, sql if isinstance(sql, str) else str(sql))
        except DatabaseError as error:
            if lost := ", ".join(
                column.name for column in diff_columns(context, arguments["dest_columns"], new)
            ):
                error.hint = f"The table has {lost}, which the query no longer gives. {_REMEDY}"
            raise


def _report_left_out(context: RunContext, columns: Sequence[Column]) -> None:
    if not columns:
        return
    message = f"The table has no column for {', '.join(column.name for column in columns)}."
    if context.node.has_contract:
        raise ProjectError(f"{message} That breaks the model's contract.", hint=_REMEDY)
    if "on_schema_change" not in context.node.raw_config:
        advise(context, "ColumnLeftOut", message, _REMEDY)


MACROS = builtins(materialization_incremental_default, dispatched=False)
