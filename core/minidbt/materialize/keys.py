"""Unique keys, and how to pair rows whose key has a null in it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from minidbt.adapters.base.column import Column
from minidbt.context.node_context import NodeContext
from minidbt.context.run_context import RunContext
from minidbt.errors import ProjectError, did_you_mean
from minidbt.resources.config import as_list
from minidbt.sql.clauses import split_at_commas
from minidbt.sql.dialects import GENERIC

_NAME = re.compile(r"""(?!true$|false$)(["`']?)[^\W\d]\w*\1""", re.IGNORECASE)


def key_parts(unique_key: Any) -> list[str]:
    """A list's items, or the expressions between the commas of a string."""
    parts = []
    for written in as_list(unique_key or None):
        parts += split_at_commas(str(written), GENERIC)
    return parts


def any_null(parts: Sequence[str]) -> str:
    return "({})".format(" or ".join(f"({part}) is null" for part in parts))


def any_value(parts: Sequence[str]) -> str:
    return "({})".format(" or ".join(f"({part}) is not null" for part in parts))


def any_row(context: RunContext, table: Any, condition: str) -> bool:
    return bool(context.connection.query(f"select 1 from {table} as probed where {condition} limit 1").data)


def repeated_key(context: RunContext, table: Any, parts: Sequence[str], where: str = "true") -> str | None:
    """A sentence about one key that several rows have, if there is one."""
    listed, places = ", ".join(parts), ", ".join(str(number) for number in range(1, len(parts) + 1))
    sql = (
        f"select {listed}, count(*) from {table} as probed where {where} "
        f"group by {places} having count(*) > 1 limit 1"
    )
    for *values, count in context.connection.query(sql).data:
        shown = ", ".join(map(context.adapter.literal, values))
        return f"The unique_key {listed} repeats: {count} rows have {shown}."
    return None


def column_named(part: str, columns: Sequence[Column]) -> Column | None:
    """None if the part is an expression."""
    return next((column for column in columns if column.name.lower() == part.strip('"`').lower()), None)


def refuse_unknown_columns(config: str, parts: Sequence[str], columns: Sequence[Column]) -> None:
    """Fail on a name that is no column. The warehouse may not: `user` and `'id'` are the same for all rows.

    Expressions are left to the warehouse.
    """
    for part in parts:
        if _NAME.fullmatch(part) and column_named(part, columns) is None:
            raise unknown_column(config, part, columns)


def unknown_column(config: str, name: str, columns: Sequence[Column]) -> ProjectError:
    names = [column.name.lower() for column in columns]
    hint = did_you_mean(name.lower(), names) or f"It has {', '.join(names)}."
    return ProjectError(f"{config} names {name}, which is not a column of the query.", hint=hint)


def null_safe_keys(
    context: NodeContext, keys: Sequence[str], columns: Sequence[Column], prefix: str = ""
) -> list[str]:
    """Expressions to join by in place of `keys`, under which a null equals a null."""
    expressions = []
    for key in keys:
        expressions += _never_null(context, prefix + key, column_named(key, columns))
    return expressions


def _never_null(context: NodeContext, value: str, like: Column | None) -> list[str]:
    """Two expressions that are equal for equal values and for nulls.

    `is not distinct from` says the same, but some warehouses join by it one pair of rows at a time.
    """
    adapter = context.adapter
    if like and adapter.typed_columns:  # 1 and 1.0 have to give the same text
        value = adapter.functions.cast(value, like.sql_type)
    text = adapter.functions.cast(value, adapter.functions.type_string())
    return [f"(({value}) is null)", f"coalesce({text}, '')"]
