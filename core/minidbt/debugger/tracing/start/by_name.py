"""Starts the trace of a test that is known by its name, from its arguments. Others go to `by_sql.py`."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from minidbt.analysis.resolver import ProjectResolver
from minidbt.analysis.rowsets import RowSet
from minidbt.debugger.failing_rows import accepted_list, built_in_kind
from minidbt.debugger.tracing.faults import Finding
from minidbt.debugger.tracing.start.by_sql import trace_by_sql
from minidbt.debugger.tracing.start.first_fault import breaking_rows, repeated_rows
from minidbt.debugger.tracing.start.orphans import trace_orphans
from minidbt.debugger.tracing.walk import follow
from minidbt.resources.nodes import (
    Node,
    generic_test_of,
)


def trace_test(resolver: ProjectResolver, test: Node) -> Finding:
    """Raises NothingFails if the test passes now, and NotUnderstood if it gives nothing to follow."""
    kind = built_in_kind(resolver.inspector, test)
    generic = generic_test_of(test)
    name = generic.name if generic else ""
    arguments = resolver.inspector.test_arguments(test)
    column = arguments.get("column_name")
    # Such as dbt_utils' relationships_where. A project's own `relationships` may mean anything.
    is_variant = name.startswith("relationships") and name != "relationships"
    if column and (kind == "relationships" or is_variant) and {"to", "field"} <= set(arguments):
        return _orphans(resolver, test, arguments)
    if column and name == "expect_column_values_to_be_in_set":
        return _outside_set(resolver, test, arguments)
    if not column or kind is None:
        return trace_by_sql(resolver.of_body(test), column)
    tested = _tested(resolver, test, column, arguments.get("model"))
    if kind == "unique":
        key = tested.columns[0]
        return follow(repeated_rows(tested, [key], f"where {resolver.adapter.quote(key)} is not null"))
    if kind == "not_null":
        return follow(breaking_rows(tested, None))
    accepted = accepted_list(resolver.inspector, arguments)
    return follow(breaking_rows(tested, lambda sql: f"({sql}) not in ({accepted})"))


def _outside_set(resolver: ProjectResolver, test: Node, arguments: dict[str, Any]) -> Finding:
    """dbt_expectations' form of accepted_values, which is written as a join."""
    write = resolver.adapter.literal if arguments.get("quote_values", True) else str
    accepted = ", ".join(write(str(value)) for value in arguments.get("value_set") or ())
    tested = _tested(
        resolver, test, arguments["column_name"], arguments["model"], arguments.get("row_condition")
    )
    return follow(breaking_rows(tested, lambda sql: f"({sql}) is null or ({sql}) not in ({accepted})"))


def _tested(
    resolver: ProjectResolver, test: Node, column: object, table: object, where: object = None
) -> RowSet:
    """One column of a table, under the name `tested`, as if the test's own SQL selected it."""
    sql = f"select {column} as tested from {table}"
    if where:
        sql += f" where {where}"
    scope = resolver.scope_of(resolver.inspector.compile(test))
    return resolver.of_sql(replace(scope, source_line=lambda line: test.line), sql)


def _orphans(resolver: ProjectResolver, test: Node, arguments: dict[str, Any]) -> Finding:
    child = _tested(
        resolver, test, arguments["column_name"], arguments["model"], arguments.get("from_condition")
    )
    parent = _tested(resolver, test, arguments["field"], arguments["to"], arguments.get("to_condition"))
    return trace_orphans(child, parent)
