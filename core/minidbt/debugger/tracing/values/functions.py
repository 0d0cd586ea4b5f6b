"""Tells a function that makes a wrong value from one that is given it."""

from __future__ import annotations

from dataclasses import replace
from decimal import Decimal
from functools import partial

from sqlglot import exp

from minidbt.analysis.rowsets import NotUnderstood
from minidbt.debugger.tracing.faults import Fault, Finding, Rule, as_function
from minidbt.debugger.tracing.samples import Values, untyped
from minidbt.debugger.tracing.suspect_rows import Suspects
from minidbt.debugger.tracing.values.comparisons import as_outputs, trace_comparison
from minidbt.debugger.tracing.values.suspect_expression import Lead, arguments_of, blame

_TIDYING = (exp.Cast, exp.Lower, exp.Upper, exp.Trim)
_TIME_SPANS = (exp.DateDiff, exp.DatetimeDiff, exp.TimestampDiff)
_OUTLIER_FACTOR = 10


def value_in_function(lead: Lead, rule: Rule) -> Lead | Fault | Finding:
    part, rows = lead.part, lead.rows
    arguments = arguments_of(rows.select, part)
    seen, sampled = rows.read([part, *arguments])
    for at, argument in enumerate(arguments, 1):
        unchanged = [(row[at],) for row in seen if untyped(row[at]) == untyped(row[0])]
        if len(unchanged) * 2 >= len(seen):
            following = lead.through(argument) if len(arguments) == 1 else lead.at(argument)
            return replace(following, rows=rows.where([argument], Values.of(unchanged, sampled)))
    # A lone argument of another type may be what is wrong; among several, each is only an ingredient.
    verdicts = [(argument, rows.mostly(rule(rows.write(argument)))) for argument in arguments]
    wrong = [argument for argument, fails in verdicts if fails or (fails is None and len(arguments) == 1)]
    everything = Suspects(rows.select, None, before_grouping=rows.before_grouping)
    columns = [source.column(name) for source, name in rows.select.references(part)]
    if isinstance(part, _TIME_SPANS) and len(columns) == 2 and not everything.mostly(rule(rows.write(part))):
        # A span that is right in most rows is computed rightly: these rows have the wrong dates.
        span = as_function(rows.select, part, columns)
        return trace_comparison(rows, as_outputs(rows.select, columns), lambda *sql: rule(span(*sql)))
    if not wrong:
        return (len(arguments) > 1 and _outlier(lead, rule, everything)) or blame(lead)
    if len(arguments) > 1:
        # A price below zero explains a total below zero only if no such price gives a good total.
        for argument in wrong:
            harmless = f"({rule(rows.write(argument))}) and not ({rule(rows.write(part))})"
            if everything.ever(f"not ({rule(rows.write(argument))})") and not everything.ever(harmless):
                return lead.at(argument)
        raise NotUnderstood(f"{lead.written} makes the value from several columns")
    if isinstance(part, exp.Lower | exp.Upper):
        opposite = "upper" if isinstance(part, exp.Lower) else "lower"
        if rows.mostly(rule(f"{opposite}({rows.write(part.this)})")) is False:
            return blame(lead)
    if isinstance(part, _TIDYING) or _is_right_elsewhere(lead, rule, everything):
        return lead.through(arguments[0])
    return blame(lead)


def _is_right_elsewhere(lead: Lead, rule: Rule, everything: Suspects) -> bool:
    """In a branch of a CASE, the part alone may be wrong for the rows that take another."""
    fault = lead.rows.fault
    if everything.ever(f"not ({rule(everything.write(lead.part))})"):
        return True
    if not (fault and fault.rule and lead.output.expression.find(exp.Case, exp.If)):
        return False
    return Suspects(everything.select, None).ever(
        f"not ({fault.rule(everything.write(lead.output.expression))})"
    )


def _outlier(lead: Lead, rule: Rule, everything: Suspects) -> Lead | None:
    """At a column that is many times larger in these rows than in any row that comes out right."""
    rows = lead.rows
    is_right = f"not ({rule(rows.write(lead.part))})"
    for source, name in () if rows.are_groups else rows.select.references(lead.part):
        column = source.column(name)
        values = [value for (value,) in rows.values([column]).rows]
        if all(type(value) in (int, float, Decimal) for value in values):
            bound, size = min(map(abs, values)) / _OUTLIER_FACTOR, f"abs({rows.write(column)})"
            if everything.ever(f"{is_right} and {size} > 0") and not everything.ever(
                f"{is_right} and {size} > {bound}"
            ):
                return replace(lead, part=column, rule=partial(_exceeds, bound))
    return None


def _exceeds(bound: object, sql: str) -> str:
    return f"abs({sql}) > {bound}"
