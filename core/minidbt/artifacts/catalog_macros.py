"""The catalog as a project's own `get_catalog` or `get_catalog_relations` gives it."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from msgspec import to_builtins

from minidbt.adapters.base.relation import Relation
from minidbt.context.adapter_macros import call_adapter_macro, is_replaced
from minidbt.context.run_context import RunContext
from minidbt.errors import ProjectError
from minidbt.resources.nodes import Json

_MOST_RELATIONS = 100  # for more, dbt asks for whole schemas
_REQUIRED = ("table_schema", "table_name", "column_name", "column_type")


def catalog_macro(context: RunContext, relation_count: int) -> str | None:
    """The name of the project's macro that lists the columns, or None if it has neither."""
    names = ["get_catalog_relations", "get_catalog"]
    if relation_count > _MOST_RELATIONS:
        names.reverse()
    return next((name for name in names if is_replaced(context, name)), None)


def entries_from_macro(context: RunContext, macro: str, relations: Sequence[Relation]) -> list[Json]:
    """Like `Adapter.catalog`, for the schema of `relations`. An entry has its `type` and `stats` too."""
    first = relations[0]
    schema = str(first.schema)
    asked = {schema.lower()} if macro == "get_catalog" else list(relations)
    table = call_adapter_macro(context, macro, first.information_schema_only(), asked)
    names = [str(name).lower() for name in getattr(table, "column_names", ())]
    if not set(_REQUIRED).issubset(names):
        raise ProjectError(f"The macro {macro} must return a table with the columns {', '.join(_REQUIRED)}.")
    rows = [dict(zip(names, values, strict=True)) for values in table.rows]
    entries: dict[str, Json] = {}
    for row in sorted(rows, key=lambda row: row.get("column_index") or 0):
        if str(row["table_schema"]).lower() != schema.lower():
            continue
        name = str(row["table_name"])
        if name not in entries:
            entries[name] = {
                "relation": context.adapter.relation(first.database, str(row["table_schema"]), name),
                "type": row.get("table_type"),
                "comment": row.get("table_comment"),
                "owner": row.get("table_owner"),
                "stats": _stats(row),
                "columns": [],
            }
        entries[name]["columns"].append((row["column_name"], row["column_type"], row.get("column_comment")))
    return list(entries.values())


def _stats(row: Json) -> Json:
    """From the columns `stats:ID:label`, `value`, `description` and `include`, those to include."""
    stats: dict[str, Json] = {}
    for column, value in row.items():
        if column.startswith("stats:") and column.count(":") == 2:
            _, name, field = column.split(":")
            stats.setdefault(name, {"id": name, "description": None})[field] = _plain(value)
    return {name: stat for name, stat in stats.items() if stat.get("include")}


def _plain(value: Any) -> Any:
    return float(value) if isinstance(value, Decimal) else to_builtins(value)
