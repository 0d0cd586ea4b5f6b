"""The columns of rows that are not looked into, where their SQL names them. For use offline."""

from __future__ import annotations

from sqlglot import exp

from minidbt.analysis.grammar import Grammar, NotUnderstood
from minidbt.analysis.outline import Cte, FromItem

_FLATTEN = ["SEQ", "KEY", "PATH", "INDEX", "VALUE", "THIS"]  # what Snowflake's function gives


def columns_of_item(grammar: Grammar, item: FromItem) -> list[str]:
    """As in `unnest(tags) as t (tag)`. Empty if it does not name them."""
    if item.rest.startswith("("):
        return _listed(grammar, f"select 1 from t as {item.alias} {item.rest}")
    is_flatten = "flatten(" in "".join(item.text.lower().split())
    return _FLATTEN if is_flatten and not item.query and grammar.adapter.dialect == "snowflake" else []


def columns_of_cte(grammar: Grammar, cte: Cte) -> list[str]:
    """As in `with pairs (a, b) as (...)`. Empty if it does not name them."""
    heading, _, _ = cte.text.partition(")")
    name, _, listed = heading.partition("(")
    if name.strip() != cte.written_name:  # the parenthesis is that of its query
        return []
    return _listed(grammar, f"select 1 from t as t ({listed})")


def _listed(grammar: Grammar, sql: str) -> list[str]:
    try:
        alias = grammar.parse(sql).find(exp.TableAlias)
    except NotUnderstood:
        return []
    names = (column.find(exp.Identifier) for column in (alias.columns if alias else ()))
    return [grammar.name_of(name) for name in names if name]
