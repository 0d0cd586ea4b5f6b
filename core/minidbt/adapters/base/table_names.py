"""The tables that a query names, by sqlglot, for where no engine can be asked."""

from __future__ import annotations

from collections.abc import Callable

import sqlglot
from sqlglot import exp
from sqlglot.errors import ErrorLevel, SqlglotError

from minidbt.adapters.base.sql_effects import Name

StoredName = Callable[[str, bool], str]


def parsed_table_names(sql: str, dialect: str, stored_name: StoredName) -> set[Name]:
    """As far as the query can be parsed. CTEs are not tables."""
    try:
        trees = sqlglot.parse(sql, dialect=dialect, error_level=ErrorLevel.IGNORE)
    except (SqlglotError, RecursionError):
        return set()
    names: set[Name] = set()
    for tree in filter(None, trees):
        for table in tree.find_all(exp.Table):
            name = tuple(stored_name(part.name, bool(part.args.get("quoted"))) for part in table.parts)
            if len(name) > 1 or (name and name[0].lower() not in _ctes_around(table)):
                names.add(name)
    return names


def _ctes_around(table: exp.Table) -> set[str]:
    """Those that the table's place can see. Within its own body, a CTE is seen only if it is recursive."""
    seen: set[str] = set()
    inner: exp.Expr = table
    while outer := inner.parent:
        ctes = []
        if isinstance(outer, exp.With):
            ctes = outer.expressions if outer.recursive else outer.expressions[: inner.index]
        elif (clause := outer.args.get("with_")) and clause is not inner:
            ctes = clause.expressions
        seen.update(cte.alias.lower() for cte in ctes)
        inner = outer
    return seen
