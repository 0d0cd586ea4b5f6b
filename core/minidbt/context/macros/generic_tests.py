"""The four built-in tests. Each selects the rows that dbt's would, so counts and stored failures agree."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from minidbt.adapters.base.adapter import Adapter
from minidbt.context.node_context import NodeContext
from minidbt.errors import TemplateError
from minidbt.templating.macros import builtins

# People double or backslash an apostrophe to get it past dbt; that still means one.
_ESCAPED_BY_HAND = re.compile(r"''|\\'")


def test_unique(context: NodeContext, model: Any, column_name: str) -> str:
    column_name = context.adapter.names_only(str(column_name))
    return (
        f"select {column_name} as unique_field, count(*) as n_records\n"
        f"from {model}\nwhere {column_name} is not null\ngroup by {column_name}\nhaving count(*) > 1"
    )


def test_not_null(context: NodeContext, model: Any, column_name: str) -> str:
    column_name = context.adapter.names_only(str(column_name))
    selected = "*" if should_store_failures(context) else column_name
    return f"select {selected}\nfrom {model}\nwhere {column_name} is null"


def test_accepted_values(
    context: NodeContext, model: Any, column_name: str, values: Sequence[Any], quote: bool = True
) -> str:
    if not isinstance(values, list | tuple) or not values:
        raise TemplateError("accepted_values needs a list of values.")
    listed = listed_values(context.adapter, values, quote)
    column_name = context.adapter.names_only(str(column_name))
    counted = (
        f"select {column_name} as value_field, count(*) as n_records from {model} group by {column_name}"
    )
    return f"select *\nfrom ({counted}) as all_values\nwhere value_field not in ({listed})"


def listed_values(adapter: Adapter, values: Sequence[Any], quote: bool) -> str:
    texts = (_ESCAPED_BY_HAND.sub("'", str(value)) for value in values)
    return ", ".join(map(adapter.literal, texts) if quote else map(str, values))


def test_relationships(context: NodeContext, model: Any, column_name: str, to: Any, field: str) -> str:
    column_name, field = (context.adapter.names_only(str(name)) for name in (column_name, field))
    return (
        f"select from_field\n"
        f"from (select {column_name} as from_field from {model} where {column_name} is not null) as child\n"
        f"left join (select {field} as to_field from {to}) as parent on child.from_field = parent.to_field\n"
        f"where parent.to_field is null"
    )


def get_where_subquery(context: NodeContext, relation: Any) -> Any:
    where = context.node.raw_config.get("where")
    return f"(select * from {relation} where {where}) dbt_subquery" if where else relation


def should_store_failures(context: NodeContext) -> bool:
    configured = context.node.raw_config.get("store_failures")
    return context.request.store_failures if configured is None else bool(configured)


MACROS = builtins(
    test_unique, test_not_null, test_accepted_values, test_relationships, get_where_subquery
) | builtins(should_store_failures, dispatched=False)
