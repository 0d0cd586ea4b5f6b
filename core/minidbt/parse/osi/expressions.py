"""OSI gives a metric as SQL. This finds the aggregation or the ratio in it."""

from __future__ import annotations

from typing import NamedTuple

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

_PLAIN_AGGREGATIONS = {exp.Count: "count", exp.Sum: "sum", exp.Avg: "average", exp.Min: "min", exp.Max: "max"}


class Aggregation(NamedTuple):
    function: str  # as the semantic layer names it
    argument: str  # with no dataset before its columns
    dataset: str | None = None  # the one that stood there
    percentile: float | None = None


class Ratio(NamedTuple):
    numerator: str
    denominator: str


def read_expression(sql: str) -> Aggregation | Ratio | None:
    """None if it is neither, or cannot be parsed."""
    try:
        tree = sqlglot.parse_one(sql)
    except SqlglotError:
        return None
    if isinstance(tree, exp.Div):
        return Ratio(tree.this.unnest().sql(), tree.expression.unnest().sql())
    if isinstance(tree, exp.WithinGroup):
        return _percentile(tree)
    argument = tree.args.get("this")
    if not isinstance(argument, exp.Expr):
        return None
    if isinstance(argument, exp.Distinct):
        if isinstance(tree, exp.Count) and len(argument.expressions) == 1:
            return _aggregation("count_distinct", argument.expressions[0])
        return None
    if isinstance(tree, exp.Sum) and isinstance(argument, exp.Case) and _gives_one_or_zero(argument):
        return _aggregation("sum_boolean", argument.args["ifs"][0].this)
    for kind, function in _PLAIN_AGGREGATIONS.items():
        if isinstance(tree, kind):
            return _aggregation(function, argument)
    return None


def _gives_one_or_zero(case: exp.Case) -> bool:
    results = [branch.args["true"] for branch in case.args["ifs"]] + [case.args.get("default")]
    return case.this is None and results == [exp.Literal.number(1), exp.Literal.number(0)]


def _percentile(tree: exp.WithinGroup) -> Aggregation | None:
    function = tree.this
    if not isinstance(function, exp.PercentileCont | exp.PercentileDisc) or not function.this.is_number:
        return None
    ordered = tree.find(exp.Ordered)
    if ordered is None:
        return None
    fraction = float(function.this.to_py())
    if fraction == 0.5 and isinstance(function, exp.PercentileCont):
        return _aggregation("median", ordered.this)
    return _aggregation("percentile", ordered.this)._replace(percentile=fraction)


def _aggregation(function: str, argument: exp.Expr) -> Aggregation:
    columns = list(argument.find_all(exp.Column))
    dataset = next((column.table for column in columns if column.table), None)
    if isinstance(argument, exp.Column):
        return Aggregation(function, argument.name, dataset)
    for column in columns:
        column.set("table", None)
    return Aggregation(function, argument.sql(), dataset)
