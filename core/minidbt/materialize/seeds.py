"""Seeds. The rows are loaded into a new table, whose columns and types follow the file."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from minidbt.adapters.base.relation import Relation
from minidbt.context.activity import MAIN
from minidbt.context.node_context import NodeContext
from minidbt.context.results import Response, as_table
from minidbt.context.run_context import RunContext
from minidbt.context.run_time_macros import fails_while_parsing
from minidbt.context.statements import store_result
from minidbt.context.workspace import Workspace
from minidbt.errors import TemplateError
from minidbt.materialize.configs import config_as
from minidbt.materialize.lifecycle import rebuilding, replace_relation
from minidbt.resources.node_configs import SeedConfig
from minidbt.resources.nodes import Json, Node, Seed
from minidbt.resources.rows import Rows
from minidbt.templating.macros import builtins

if TYPE_CHECKING:
    from minidbt.seeds.reader import SeedTable

# From a column's kind to the function that converts its text. Any other kind stays text.
_READERS: Mapping[str, Callable[[str], Any]] = {
    "integer": int,
    "bigint": int,
    "float": Decimal,
    "decimal": Decimal,
    "boolean": "true".__eq__,
    "date": date.fromisoformat,
    "timestamp": datetime.fromisoformat,
}


@fails_while_parsing
def materialization_seed_default(context: RunContext) -> Json:
    adapter = context.adapter
    config = config_as(SeedConfig, context.node)
    table = seed_table(context)
    rows = _rows_to_load(context, table)
    types = table.sql_types(adapter.seed_types)
    if adapter.widens_floats(context.workspace.project.flags):
        types = [str(context.call("type_float")) if name.lower() == "float" else name for name in types]
    quote = context.variable("adapter").quote_seed_column
    definitions = [
        f"{quote(name, config.quote_columns)} {sql_type}"
        for name, sql_type in zip(table.columns, types, strict=True)
    ]

    def create(relation: Relation) -> None:
        sql = adapter.create_empty_table_sql(relation, definitions, context.node.raw_config)
        context.activity.note_main_statement(sql)
        context.connection.execute(sql)
        adapter.insert_rows(context.connection, relation, types, rows)

    target = context.this.incorporate(type="table")
    with rebuilding(context, target):
        refill = adapter.refills_seeds and not context.call("should_full_refresh")
        replace_relation(context, target, create, one_statement=False, refill=refill)
    store_result(context, MAIN, Response(f"INSERT {len(rows)}", "INSERT", len(rows)))
    return {"relations": [target]}


def load_agate_table(context: NodeContext) -> Any:
    """The seed's rows, for a project's own seed materialization."""
    if not isinstance(context.node, Seed):
        raise TemplateError("load_agate_table() is for seeds.")
    table = seed_table(context)
    readers = [_READERS.get(kind, str) for kind in table.kinds]
    data = [
        tuple(None if cell is None else read(cell) for read, cell in zip(readers, row, strict=True))
        for row in _rows_to_load(context, table)
    ]
    return as_table(context, Rows(tuple(table.columns), (), data))


def _rows_to_load(context: NodeContext, table: SeedTable) -> Sequence[Sequence[str | None]]:
    """None under --empty. The columns' types still come from the whole file."""
    return [] if context.request.empty else table.rows


def seed_table(context: NodeContext) -> SeedTable:
    """Read the file of the context's seed, and emit the reader's warnings."""
    table = read_seed_file(context.workspace, context.node)
    for warning in table.warnings:
        context.warn(warning)
    return table


def read_seed_file(workspace: Workspace, node: Node) -> SeedTable:
    """A seed's rows and types, by its config and the rules of the workspace's warehouse."""
    from minidbt.seeds.reader import read_seed

    adapter = workspace.adapter
    config = config_as(SeedConfig, node, strict=["delimiter", "column_types"])
    return read_seed(
        workspace.project.root / node.file,
        node.file,
        config.delimiter,
        config.column_types,
        adapter.seeds_take_bare_apostrophes,
        adapter.typed_columns,
        adapter.seed_types,
    )


MACROS = builtins(materialization_seed_default, load_agate_table, dispatched=False)
