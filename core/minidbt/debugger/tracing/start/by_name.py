"""Reads from a test what is wrong with which column, and starts the trace."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from minidbt.analysis.resolver import Catalog
from minidbt.analysis.rowsets import Block
from minidbt.debugger.failing_rows import accepted_list, built_in_kind
from minidbt.debugger.tracing.faults import Finding
from minidbt.debugger.tracing.misread_inputs import reconsider
from minidbt.debugger.tracing.start.by_sql import trace_by_shape
from minidbt.debugger.tracing.start.first_fault import breaking_rows, repeated_rows
from minidbt.debugger.tracing.start.orphans import trace_orphans
from minidbt.debugger.tracing.walk import follow
from minidbt.resources.nodes import Node


def trace_test(catalog: Catalog, test: Node) -> Finding:
    return reconsider(_first_finding(catalog, test))


def _first_finding(catalog: Catalog, test: Node) -> Finding:
    kind = built_in_kind(catalog.inspector, test)
    arguments = catalog.inspector.test_arguments(test) if test.test else {}
    column, model = arguments.get("column_name"), arguments.get("model")
    is_reference = (
        test.test and test.test.name.startswith("relationships") and {"to", "field"} <= set(arguments)
    )
    if column and is_reference and (kind or (test.test and test.test.name != "relationships")):
        return _orphans(catalog, test, arguments)
    if column and test.test and test.test.name == "expect_column_values_to_be_in_set":
        return _outside_set(catalog, test, arguments)
    if not column or kind is None:
        return trace_by_shape(catalog.body(test), column)
    tested = _select(catalog, test, f"select {column} as tested from {model}")
    name = tested.columns[0]
    if kind == "unique":
        fault = repeated_rows(tested, [name], f"where {catalog.adapter.quote(name)} is not null")
        return follow(fault)
    if kind == "not_null":
        return follow(breaking_rows(tested, None))
    accepted = accepted_list(catalog.inspector, arguments)
    return follow(breaking_rows(tested, lambda sql: f"({sql}) not in ({accepted})"))


def _outside_set(catalog: Catalog, test: Node, arguments: dict[str, Any]) -> Finding:
    """dbt_expectations' form of accepted_values, which is written as a join."""
    write = catalog.adapter.literal if arguments.get("quote_values", True) else str
    accepted = ", ".join(write(str(value)) for value in arguments.get("value_set") or ())
    where = f" where {arguments['row_condition']}" if arguments.get("row_condition") else ""
    sql = f"select {arguments['column_name']} as tested from {arguments['model']}{where}"
    return follow(
        breaking_rows(
            _select(catalog, test, sql), lambda sql: f"({sql}) is null or ({sql}) not in ({accepted})"
        )
    )


def _select(catalog: Catalog, test: Node, sql: str) -> Block:
    """A block for SQL that can name what the test can."""
    scope = replace(catalog.scope_of(catalog.inspector.compile(test)), source_line=lambda line: test.line)
    return catalog.block(scope, catalog.outline(sql))


def _orphans(catalog: Catalog, test: Node, arguments: dict[str, Any]) -> Finding:
    def side(column: str, table: str, condition: str) -> Block:
        where = f" where {arguments[condition]}" if arguments.get(condition) else ""
        return _select(catalog, test, f"select {arguments[column]} as tested from {arguments[table]}{where}")

    return trace_orphans(side("column_name", "model", "from_condition"), side("field", "to", "to_condition"))
