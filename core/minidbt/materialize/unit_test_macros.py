"""dbt's macros for a unit test's SQL. A test goes through one only if the project replaces it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from minidbt.adapters.base.column import Column
from minidbt.adapters.base.relation import Relation
from minidbt.context.node_context import NodeContext
from minidbt.context.run_context import RunContext
from minidbt.context.run_time_macros import fails_while_parsing
from minidbt.materialize.fixtures import cell_sql, fixture_sql, input_columns, named_columns
from minidbt.resources.nodes import Fixture, Json
from minidbt.templating.macros import builtins

SIDE = "actual_or_expected"


@fails_while_parsing
def get_fixture_sql(
    context: RunContext, rows: list[Json], column_name_to_data_types: Mapping[str, str] | None
) -> str:
    """Without types, the columns are those of the context's node, which is the test's input."""
    if column_name_to_data_types:
        columns = _columns(context, column_name_to_data_types)
    else:
        columns = input_columns(context, context.node)
    named_columns(rows, columns, f"'{context.node.label}'")  # fails on an unknown name
    return fixture_sql(context.adapter, Fixture(list(rows), "csv"), columns)


def get_columns_for_unit_tests(context: NodeContext, relation: Relation) -> list[Column]:
    columns: list[Column] = context.variable("adapter").get_columns_in_relation(relation)
    return columns


def validate_fixture_rows(context: NodeContext, rows: list[Json], row_number: object = None) -> str:
    """Copies of dbt's `get_fixture_sql` call it. No supported warehouse has a rule for it to check."""
    return ""


def get_expected_sql(
    context: NodeContext,
    rows: list[Json],
    column_name_to_data_types: Mapping[str, str],
    column_name_to_quoted: Mapping[str, str] | None = None,
) -> str:
    columns = _columns(context, column_name_to_data_types)
    compared = named_columns(rows, columns, "the model") or columns
    expected = fixture_sql(context.adapter, Fixture(list(rows), "csv"), compared)
    quoted = column_name_to_quoted or {}
    cells = [f"{column.quoted} as {quoted.get(column.name.lower(), column.quoted)}" for column in compared]
    return f"select {', '.join(cells)} from (\n{expected}\n) as listed_rows"


def format_row(context: NodeContext, row: Json, column_name_to_data_types: Mapping[str, str]) -> Json:
    """From each of the row's names, in lower case, to its value as SQL of the column's type."""
    values = {str(name).lower(): value for name, value in row.items()}
    columns = named_columns([row], _columns(context, column_name_to_data_types), f"'{context.node.label}'")
    return {
        column.name.lower(): cell_sql(context.adapter, values[column.name.lower()], column, "csv")
        for column in columns
    }


def get_unit_test_sql(
    context: NodeContext, main_sql: str, expected_fixture_sql: str, expected_column_names: Sequence[str]
) -> str:
    """The rows of both sides. One union gives them the same types."""
    names = ", ".join(expected_column_names)
    return (
        f"select {names}, 'actual' as {SIDE} from (\n{main_sql}\n) as actual_rows\n"
        f"union all\nselect {names}, 'expected' from (\n{expected_fixture_sql}\n) as expected_rows"
    )


def _columns(context: NodeContext, types: Mapping[str, str]) -> list[Column]:
    describe = context.adapter.column_class.from_description
    return [describe(str(name), str(sql_type)) for name, sql_type in types.items()]


MACROS = builtins(get_unit_test_sql, get_columns_for_unit_tests, validate_fixture_rows)
MACROS |= builtins(get_fixture_sql, get_expected_sql, format_row, dispatched=False)
