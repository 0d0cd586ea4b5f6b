"""Questions about one SQL expression."""

from __future__ import annotations

from collections.abc import Callable

from sqlglot import exp


def own_columns(expression: exp.Expr) -> list[exp.Column]:
    """Not those of its subqueries."""
    nodes = expression.dfs(prune=lambda node: isinstance(node, exp.Query))
    return [node for node in nodes if isinstance(node, exp.Column) and not node.is_star]


def replace_columns(expression: exp.Expr, by: Callable[[exp.Column], exp.Expr]) -> exp.Expr:
    replaced: exp.Expr = expression.transform(lambda node: by(node) if isinstance(node, exp.Column) else node)
    return replaced


def aggregates(expression: exp.Expr) -> list[exp.Expr]:
    """The calls that fold a group's rows: neither window functions nor those of subqueries."""
    nodes = expression.dfs(prune=lambda node: isinstance(node, exp.Query))
    return [node for node in nodes if _is_aggregate(node) and not _is_windowed(node)]


def conjuncts(condition: exp.Expr) -> list[exp.Expr]:
    while isinstance(condition, exp.Paren):
        condition = condition.this
    if isinstance(condition, exp.And):
        return [*conjuncts(condition.this), *conjuncts(condition.expression)]
    return [condition]


def _is_aggregate(node: exp.Expr) -> bool:
    # SQLite's min and max compare their arguments when they have several.
    return isinstance(node, exp.AggFunc) and not (isinstance(node, exp.Min | exp.Max) and node.expressions)


def _is_windowed(call: exp.Expr) -> bool:
    while isinstance(call.parent, exp.Filter | exp.IgnoreNulls | exp.RespectNulls | exp.WithinGroup):
        call = call.parent
    return isinstance(call.parent, exp.Window) and call.arg_key == "this"
