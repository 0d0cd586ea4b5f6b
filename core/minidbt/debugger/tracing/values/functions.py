"""Tells a function that makes a wrong value from one that is given it."""

from __future__ import annotations

from dataclasses import replace
from decimal import Decimal
from functools import partial

from sqlglot import exp

from minidbt.analysis.grammar import NotUnderstood
from minidbt.debugger.tracing.faults import Fault, Finding, Rule, as_function
from minidbt.debugger.tracing.samples import RowSample, untyped
from minidbt.debugger.tracing.suspect_rows import SuspectRows
from minidbt.debugger.tracing.values.comparisons import as_outputs, trace_comparison
from minidbt.debugger.tracing.values.suspect_expression import SuspectExpression, arguments_of, blame

_TIDYING = (exp.Cast, exp.Lower, exp.Upper, exp.Trim)
_TIME_SPANS = (exp.DateDiff, exp.DatetimeDiff, exp.TimestampDiff)
_OUTLIER_FACTOR = 10


def value_in_function(suspect: SuspectExpression, rule: Rule) -> SuspectExpression | Fault | Finding:
    """Moves to the argument that brings the unwanted value in, or blames the function for making it."""
    part = suspect.part
    rows = suspect.rows
    arguments = arguments_of(rows.select, part)
    if passed_on := _unchanged_argument(suspect, arguments):
        return passed_on
    wrong = []
    for argument in arguments:
        fails = rows.mostly(rule(rows.write(argument)))
        # None: the rule does not fit its type. An only argument, as in `cast(x as date)`, may still be wrong.
        if fails or (fails is None and len(arguments) == 1):
            wrong.append(argument)
    everything = SuspectRows(rows.select, None, before_grouping=rows.before_grouping)
    columns = [source.column(name) for source, name in rows.select.references(part)]
    if isinstance(part, _TIME_SPANS) and len(columns) == 2 and not everything.mostly(rule(rows.write(part))):
        # A span that is right in most rows is computed rightly: these rows have the wrong dates.
        span = as_function(rows.select, part, columns)
        return trace_comparison(rows, as_outputs(rows.select, columns), lambda *sql: rule(span(*sql)))
    if not wrong:
        if len(arguments) > 1 and (outlier := _outlier(suspect, rule, everything)):
            return outlier
        return blame(suspect)
    if len(arguments) > 1:
        # A price below zero explains a total below zero only if no such price gives a good total.
        for argument in wrong:
            is_wrong = rule(rows.write(argument))
            is_harmless = f"({is_wrong}) and not ({rule(rows.write(part))})"
            if everything.ever(f"not ({is_wrong})") and not everything.ever(is_harmless):
                return suspect.at(argument)
        raise NotUnderstood(f"{suspect.written} makes the value from several columns")
    if isinstance(part, exp.Lower | exp.Upper):
        opposite = "upper" if isinstance(part, exp.Lower) else "lower"
        if rows.mostly(rule(f"{opposite}({rows.write(part.this)})")) is False:
            return blame(suspect)  # the other case would have passed
    if isinstance(part, _TIDYING) or _is_right_elsewhere(suspect, rule, everything):
        return suspect.through(arguments[0])
    return blame(suspect)


def _unchanged_argument(suspect: SuspectExpression, arguments: list[exp.Expr]) -> SuspectExpression | None:
    """Moves to an argument that equals the result in at least half of the rows, as in `trim(x)`."""
    seen, sampled = suspect.rows.read([suspect.part, *arguments])
    for at, argument in enumerate(arguments, 1):
        unchanged = [(row[at],) for row in seen if untyped(row[at]) == untyped(row[0])]
        if len(unchanged) * 2 >= len(seen):
            following = suspect.through(argument) if len(arguments) == 1 else suspect.at(argument)
            return replace(following, rows=suspect.rows.where([argument], RowSample.of(unchanged, sampled)))
    return None


def _is_right_elsewhere(suspect: SuspectExpression, rule: Rule, everything: SuspectRows) -> bool:
    """Whether the function gives a good value in any row, so that it is not wrong in itself.

    Within a CASE the whole output is asked too: a branch may be wrong for all the rows that take another.
    """
    fault = suspect.rows.fault
    if everything.ever(f"not ({rule(everything.write(suspect.part))})"):
        return True
    if not (fault and fault.rule and suspect.output.expression.find(exp.Case, exp.If)):
        return False
    return SuspectRows(everything.select, None).ever(
        f"not ({fault.rule(everything.write(suspect.output.expression))})"
    )


def _outlier(suspect: SuspectExpression, rule: Rule, everything: SuspectRows) -> SuspectExpression | None:
    """Moves to a column that is many times larger in these rows than in any row that comes out right."""
    rows = suspect.rows
    if rows.are_groups:
        return None
    is_right = f"not ({rule(rows.write(suspect.part))})"
    for source, name in rows.select.references(suspect.part):
        column = source.column(name)
        values = [value for (value,) in rows.values([column]).rows]
        if not all(type(value) in (int, float, Decimal) for value in values):
            continue
        bound = min(map(abs, values)) / _OUTLIER_FACTOR
        right_and_above = f"{is_right} and abs({rows.write(column)}) >"
        if everything.ever(f"{right_and_above} 0") and not everything.ever(f"{right_and_above} {bound}"):
            return replace(suspect, part=column, rule=partial(_exceeds, bound))
    return None


def _exceeds(bound: object, sql: str) -> str:
    return f"abs({sql}) > {bound}"
