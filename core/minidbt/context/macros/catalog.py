"""dbt's macros that list the warehouse's columns, for a project's own version of one to call."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from minidbt.adapters.base.relation import Relation
from minidbt.context.results import as_table
from minidbt.context.run_context import RunContext
from minidbt.context.run_time_macros import fails_while_parsing
from minidbt.resources.rows import Rows
from minidbt.templating.macros import builtins

_COLUMNS = (
    "table_database", "table_schema", "table_name", "table_type", "table_comment", "table_owner",
    "column_index", "column_name", "column_type", "column_comment",
)  # fmt: skip


@fails_while_parsing
def get_catalog(context: RunContext, information_schema: Relation, schemas: Iterable[str]) -> Any:
    data = [row for schema in sorted(schemas) for row in _rows(context, information_schema.database, schema)]
    return as_table(context, Rows(_COLUMNS, (), data))


@fails_while_parsing
def get_catalog_relations(
    context: RunContext, information_schema: Relation, relations: Iterable[Relation]
) -> Any:
    wanted: dict[str, set[str]] = {}
    for relation in relations:
        wanted.setdefault(str(relation.schema), set()).add(str(relation.identifier).lower())
    data = []
    for schema, names in wanted.items():
        for row in _rows(context, information_schema.database, schema):
            if row[_COLUMNS.index("table_name")].lower() in names:
                data.append(row)
    return as_table(context, Rows(_COLUMNS, (), data))


def table_type(relation: Relation) -> str:
    """As an information schema spells it."""
    kind = relation.type or "table"
    return "BASE TABLE" if kind == "table" else kind.replace("_", " ").upper()


def _rows(context: RunContext, database: str | None, schema: str) -> list[tuple[Any, ...]]:
    adapter = context.adapter
    rows = []
    for entry in adapter.catalog(context.connection, adapter.relation(database, schema)):
        relation = entry["relation"]
        table = (
            database,
            schema,
            relation.identifier,
            table_type(relation),
            entry["comment"],
            entry.get("owner"),
        )
        rows += [(*table, index, *column) for index, column in enumerate(entry["columns"], 1)]
    return rows


MACROS = builtins(get_catalog, get_catalog_relations)
