"""The rows that fail a test: whole rows of the tested model, where the kind of test tells which."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from minidbt.compile.compiler import with_ctes
from minidbt.context.macros.generic_tests import listed_values
from minidbt.errors import UsageError
from minidbt.resources.nodes import (
    DataTest,
    Json,
    Node,
    generic_test_of,
)
from minidbt.resources.rows import Rows

if TYPE_CHECKING:
    from minidbt.compile.inspector import Inspector

_BUILT_IN = ("unique", "not_null", "accepted_values", "relationships")


def failing_rows(inspector: Inspector, test: Node, limit: int | None) -> Rows:
    """Whole rows of the model for dbt's four tests, and the test's own rows for any other."""
    require_data_test(test)
    compiled = inspector.compile(test)
    kind = built_in_kind(inspector, test)
    arguments = inspector.test_arguments(test) if kind else {}
    if not arguments.get("column_name"):
        return inspector.rows_of(compiled, limit)
    model = str(arguments["model"])
    column = str(arguments["column_name"])
    if kind == "unique":
        repeated = f"select {column} from {model} group by 1 having count(*) > 1"
        sql = f"select * from {model}\nwhere ({column}) in ({repeated})\norder by {column}"
    elif kind == "not_null":
        sql = f"select * from {model}\nwhere ({column}) is null"
    elif kind == "accepted_values":
        sql = f"select * from {model}\nwhere ({column}) not in ({accepted_list(inspector, arguments)})"
    else:
        sql = _orphan_rows(model, column, str(arguments["to"]), str(arguments["field"]))
    whole_rows = replace(compiled, sql=sql, body=sql)
    if compiled.ephemerals:
        whole_rows = with_ctes(whole_rows, compiled.ephemerals, inspector.adapter.syntax)
    return inspector.rows_of(whole_rows, limit)


def require_data_test(test: Node) -> None:
    if not isinstance(test, DataTest):
        kind = test.kind.replace("_", " ")
        raise UsageError(f"The {kind} '{test.label}' is not a data test, so it has no failing rows.")


def built_in_kind(inspector: Inspector, test: Node) -> str | None:
    """Which of dbt's four tests this is; None also if the project has given that name its own meaning."""
    generic = generic_test_of(test)
    if generic is None or generic.name not in _BUILT_IN or generic.namespace not in (None, "dbt"):
        return None
    macro_name = f"test_{generic.name}"
    overridden = any(
        macro.package != "dbt" and macro.name.rpartition("__")[2] == macro_name
        for macro in map(inspector.manifest.macros.get, test.macros)
        if macro
    )
    return None if overridden else generic.name


def accepted_list(inspector: Inspector, arguments: Json) -> str:
    """The values of an accepted_values test, as SQL for `in (...)`."""
    return listed_values(inspector.adapter, arguments["values"], arguments.get("quote", True))


def _orphan_rows(table: str, column: str, parent: str, field: str) -> str:
    # A join, because `not in` is quadratic on PostgreSQL and `not exists` is on SQLite.
    orphans = (
        f"select child.child_key from (select {column} as child_key from {table}) as child\n"
        f"    left join (select {field} as parent_key from {parent}) as parent\n"
        "    on child.child_key = parent.parent_key where parent.parent_key is null"
    )
    return f"select * from {table}\nwhere ({column}) in (\n    {orphans}\n)"
