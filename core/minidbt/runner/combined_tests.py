"""Checks several generic tests of one relation with a single query.

That query can only show that they all pass. If it finds a row or fails, each test is run by itself.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from minidbt.context.column_test import ColumnTest
from minidbt.materialize.data_tests import has_counting_config
from minidbt.resources.nodes import Node, generic_test_of

# Only plain names and literals are sure to mean the same within a combined query. An expression may need
# brackets, or call a function that gives another value each time.
_PLAIN_COLUMN = re.compile(r'[^\W\d]\w*|"[^"\n]+"')
_PLAIN_VALUES = re.compile(r"(?:'[^']*'|[\d., -])+")


def may_be_combined(node: Node) -> bool:
    """Whether the node is a candidate, judged before it is compiled. `can_be_combined` decides after."""
    test = generic_test_of(node)
    return (
        test is not None
        and test.name in ("unique", "not_null", "accepted_values")
        and not has_counting_config(node)
        and "sql_header" not in node.raw_config
    )


def can_be_combined(test: ColumnTest, compiled_sql: str) -> bool:
    """Whether the test compiled to exactly the built-in query, with a plain column and plain values.

    It has not if a project's macro changed that query, or if it reads an ephemeral model.
    """
    if test.query != compiled_sql or "\n" in test.source or not _PLAIN_COLUMN.fullmatch(test.column):
        return False
    return test.kind != "accepted_values" or bool(_PLAIN_VALUES.fullmatch(test.values))


def combined_queries(tests: Mapping[int, ColumnTest]) -> Iterator[tuple[str, list[int]]]:
    """Queries, each with the keys of two or more tests that all pass if it gives no row."""
    by_source: dict[str, list[int]] = {}
    for key, test in tests.items():
        by_source.setdefault(test.source, []).append(key)
    for source, keys in by_source.items():
        unique_tests = [key for key in keys if tests[key].kind == "unique"]
        row_tests = [key for key in keys if tests[key].kind != "unique"]
        row_fails = " or ".join(_failing_condition(tests[key]) for key in row_tests)
        if unique_tests and row_tests:
            first = unique_tests[0]  # a query can group by only one of them
            yield _grouped_query(source, tests[first].column, row_fails), [first, *row_tests]
        elif len(row_tests) > 1:
            yield f"select 1 from {source}\nwhere {row_fails}", row_tests


def _failing_condition(test: ColumnTest) -> str:
    if test.kind == "not_null":
        return f"{test.column} is null"
    return f"{test.column} not in ({test.values})"


def _grouped_query(source: str, unique_column: str, row_fails: str) -> str:
    if row_fails == f"{unique_column} is null":  # the usual pair of tests on a key, in a cheaper form
        having = f"count(*) > 1 or {row_fails}"
    else:
        having = f"count({unique_column}) > 1 or count(case when {row_fails} then 1 end) > 0"
    return f"select 1 from {source}\ngroup by {unique_column} having {having}"
