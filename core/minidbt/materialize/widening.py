"""No value is rounded or cut to fit a table that keeps history: its column widens, or the node fails."""

from __future__ import annotations

from collections.abc import Sequence

from minidbt.adapters.base.column import Column
from minidbt.adapters.base.conversions import altered_sql, can_widen, moved_field
from minidbt.adapters.base.relation import Relation
from minidbt.context.run_context import RunContext
from minidbt.errors import DatabaseError, ProjectError
from minidbt.materialize.contracts import paired_columns, promised_columns, refuse_altered_values
from minidbt.materialize.keys import any_row, column_named
from minidbt.materialize.lifecycle import advise


def make_room(
    context: RunContext, rows: str, new: Sequence[Column], target: Relation, old: Sequence[Column]
) -> None:
    """`rows` is a table or a subquery, whose columns are `new`. Those of `target` are `old`."""
    adapter = context.adapter
    stored = {column.name.lower(): column for column in old}
    promised = []
    if context.node.has_contract and adapter.typed_columns:
        promised = promised_columns(context)
        refuse_altered_values(context, rows, paired_columns(new, promised))
    for column in new:
        kept = stored.get(column.name.lower())
        if kept and (field := moved_field(column, kept)):
            raise ProjectError(
                f"The field {field} of {column.name} has another place in the table's {kept.sql_type}.",
                hint="Fields are stored by position. Give them in the table's order, or use --full-refresh.",
            )
        if kept is None or not would_alter(context, rows, column, kept):
            continue
        if not can_widen(adapter, kept, column):
            wider = None
        elif promised:  # the contract has grown since the table was made
            wider = column_named(column.name, promised)
        else:
            both = (
                f"select {kept.quoted} from {target} union all select {column.quoted} from {rows} as new_rows"
            )
            (wider,) = adapter.query_columns(context.connection, both)
        if (
            wider is None
            or would_alter(context, rows, column, wider)
            or would_alter(context, str(target), kept, wider)
        ):
            raise ProjectError(
                f"New values of {column.name} would be altered to fit the table's {kept.sql_type} column.",
                hint="Cast the column in the query, or change its type in the table.",
            )
        if not promised:
            advise(
                context,
                "ColumnTypeDiffers",
                f"Widened {kept.name} from {kept.sql_type} to {wider.sql_type}, to hold the new values.",
                "To choose the type yourself, cast the column in the query and change it in the table.",
            )
        context.call("alter_column_type", target, kept.name, wider.sql_type)


def would_alter(context: RunContext, rows: str, held: Column, into: Column) -> bool:
    condition = altered_sql(context.adapter, held, into)
    # A bare null gets an arbitrary type, which may not even cast to the other.
    if condition is None or not any_row(context, rows, f"{held.quoted} is not null"):
        return False
    try:
        return any_row(context, rows, condition)
    except DatabaseError as error:
        error.hint = f"The values of {held.name} are {held.sql_type}, and have to become {into.sql_type}."
        raise
