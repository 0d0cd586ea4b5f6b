"""Questions about one SQL expression."""

from __future__ import annotations

from collections.abc import Callable

from sqlglot import exp


def own_columns(expression: exp.Expr) -> list[exp.Column]:
    """The columns that an expression names outside its subqueries."""
    nodes = expression.dfs(prune=lambda node: isinstance(node, exp.Query))
    return [node for node in nodes if isinstance(node, exp.Column) and not node.is_star]


def replace_columns(expression: exp.Expr, by: Callable[[exp.Column], exp.Expr]) -> exp.Expr:
    """A copy of the expression, with `by(column)` in the place of each column."""
    replaced: exp.Expr = expression.transform(lambda node: by(node) if isinstance(node, exp.Column) else node)
    return replaced


def aggregates(expression: exp.Expr) -> list[exp.Expr]:
    """The calls that fold a group's rows: neither window functions nor those of subqueries."""
    nodes = expression.dfs(prune=lambda node: isinstance(node, exp.Query))
    return [node for node in nodes if _is_aggregate(node) and not _is_windowed(node)]


def reads_other_rows(expression: exp.Expr) -> bool:
    """Whether it has an aggregate, a window or a subquery, so that one row alone does not give its value."""
    return bool(aggregates(expression) or expression.find(exp.Window, exp.Query))


def unqualified(expression: exp.Expr) -> exp.Expr:
    """As a user would write it: `a + b` for `"t"."a" + "t"."b"`."""
    return replace_columns(expression, lambda column: exp.column(column.name))


def conjuncts(condition: exp.Expr) -> list[exp.Expr]:
    """The parts that AND joins: a, b and `c or d` for `a and (b and (c or d))`."""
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
