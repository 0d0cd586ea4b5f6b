"""Follows a null or an unwanted value through one SELECT."""

from __future__ import annotations

from dataclasses import replace

from sqlglot import exp

from minidbt.analysis.expressions import aggregates
from minidbt.analysis.grammar import NotUnderstood
from minidbt.analysis.select import FromSource, OutputColumn, Select
from minidbt.debugger import causes
from minidbt.debugger.causes import FaultKind
from minidbt.debugger.tracing.faults import Fault, Finding, Rule, as_function
from minidbt.debugger.tracing.samples import NULL, TRUE, UNWRITABLE, exists
from minidbt.debugger.tracing.suspect_rows import SuspectRows, flag
from minidbt.debugger.tracing.values.comparisons import as_outputs, trace_comparison
from minidbt.debugger.tracing.values.functions import value_in_function
from minidbt.debugger.tracing.values.outer_joins import unmatched
from minidbt.debugger.tracing.values.suspect_expression import SuspectExpression, arguments_of, blame

_PICKING = (exp.Min, exp.Max, exp.AnyValue, exp.First, exp.Last, exp.ArgMin, exp.ArgMax, exp.Mode)
_WRAPPERS = (exp.Paren, exp.IgnoreNulls, exp.RespectNulls, exp.Order, exp.Ordered, exp.Collate)


def trace_value(rows: SuspectRows, output: OutputColumn, rule: Rule | None) -> Fault | Finding:
    """Narrows an output's expression down to a source's column, or to the part that makes the value.

    Without a rule, the value that is followed is null.
    """
    step: SuspectExpression | Fault | Finding = SuspectExpression(rows, output, output.expression, rule)
    while isinstance(step, SuspectExpression):
        step = _narrow(step)
    return step


def _narrow(suspect: SuspectExpression) -> SuspectExpression | Fault | Finding:
    """One step inwards, by the kind of expression that is suspected."""
    part = suspect.part
    rows = suspect.rows
    rule = suspect.rule
    select = rows.select
    if isinstance(part, _WRAPPERS):
        return suspect.at(part.this)
    if isinstance(part, exp.Query) or (part.find(exp.Query) and not arguments_of(select, part)):
        return _in_subquery(suspect)
    calls = aggregates(part)
    spans_rows = bool(calls or part.find(exp.Window))
    if not select.references(part) and not spans_rows:
        if part.find(exp.Column):
            raise NotUnderstood(f"it is not clear where {suspect.written} comes from")
        return blame(suspect)
    if rows.are_groups and not spans_rows:
        if select.has_subtotals and rule is None and (total := _subtotal(suspect)):
            return total
        return suspect.at(part, rows.inputs().where([part], rows.values([part])))
    if column := select.plain_column(part):
        return _into_source(suspect, *column)
    if isinstance(part, exp.Dot):
        raise NotUnderstood(f"{suspect.written} is a field of a struct")
    if isinstance(part, exp.Window):
        return _in_window(suspect, part)
    if isinstance(part, exp.Filter | exp.WithinGroup) or (calls and calls[0] is part):
        return _in_aggregate(suspect)
    if rule and select.node.is_test:
        # The test's own expressions are never to blame: they become part of the rule.
        columns = [source.column(name) for source, name in select.references(part)]
        if len(columns) == 1:
            return suspect.through(columns[0])
        made = as_function(select, part, columns)
        return trace_comparison(rows, as_outputs(select, columns), lambda *sql: rule(made(*sql)))
    if isinstance(part, exp.Case | exp.If):
        return _in_case(suspect)
    if isinstance(part, exp.Coalesce) and rule:
        choices = [part.this, *part.expressions]
        taken, rows = rows.commonest(_first_true([f"({rows.write(c)}) is not null" for c in choices]))
        return suspect.at(choices[taken], rows)
    if rule:
        return value_in_function(suspect, rule)
    return _null_in_function(suspect)


def _into_source(suspect: SuspectExpression, source: FromSource, name: str) -> Fault | Finding:
    rows = suspect.rows
    if suspect.rule is None:
        outcome = unmatched(rows, source, suspect.output.name)
        if isinstance(outcome, Finding):
            return outcome
        rows = outcome
    columns = tuple(dict.fromkeys([name, *rows.deciding_columns(source)]))
    values = rows.values([source.column(column) for column in columns])
    if suspect.rule and any(row[0] is None for row in values.rows):
        # A test's own rule may forbid nulls among other things, and a null has other causes than a value.
        is_null, rows = rows.commonest(flag(f"{rows.write(suspect.part)} is null"))
        rule = None if is_null else suspect.rule
        return _into_source(replace(suspect, rows=rows, rule=rule), source, name)
    if any(row[0] is UNWRITABLE for row in values.rows):
        raise NotUnderstood(f"the values of {name} are of a type that cannot be searched for")
    kind: FaultKind = "value" if suspect.rule else "null"
    return Fault(kind, source.rowset, (name,), columns, values, suspect.rule)


def _subtotal(suspect: SuspectExpression) -> Finding | None:
    """Blames a rollup for a null, unless the column has nulls before it is grouped."""
    select = suspect.rows.select
    if SuspectRows(select, None, before_grouping=True).ever(f"({suspect.rows.write(suspect.part)}) is null"):
        return None
    clause = select.clauses["group by"]
    cause = causes.SubtotalsMakeNull(clause.text, suspect.output.name)
    evidence = suspect.rows.fault.whole_sql if suspect.rows.fault else None
    return Finding(cause, select, select.scope.source_line(clause.line), evidence)


def _in_case(suspect: SuspectExpression) -> SuspectExpression | Finding:
    """Moves to the branch of a CASE or an IF that most of the rows take."""
    part = suspect.part
    arms = part.args["ifs"] if isinstance(part, exp.Case) else [part]
    tests = [arm.this for arm in arms]
    if isinstance(part, exp.Case) and part.this:  # case x when 1 then ...
        tests = [exp.EQ(this=exp.paren(part.this), expression=exp.paren(test)) for test in tests]
    taken, rows = suspect.rows.commonest(_first_true([suspect.rows.write(test) for test in tests]))
    otherwise = part.args.get("default") or part.args.get("false")
    result = arms[taken].args["true"] if taken >= 0 else otherwise
    if suspect.rule is None and (result is None or isinstance(result, exp.Null)):
        # The CASE may only pass a null on: one that it checks for, or one that no WHEN can match.
        operands = _guarded(rows.select, part, tests)
        if taken < 0:
            operands = [*tests, *operands]
        for operand in operands:
            is_null = f"({rows.write(operand)}) is null"
            if rows.mostly(is_null):
                return suspect.at(operand, rows.where([flag(is_null)], TRUE))
    if result is None:
        return blame(suspect.at(part, rows))
    return suspect.at(result, rows)


def _guarded(select: Select, case: exp.Expr, tests: list[exp.Expr]) -> list[exp.Expr]:
    """What a CASE checks for null and also uses: `x` in `case when x is not null then x + 1 end`."""
    checks = [check.this for test in tests for check in test.find_all(exp.Is) if not test.find(exp.Query)]
    results = [arm.args["true"] for arm in case.find_all(exp.If)] + [case.args.get("default")]
    used = set(select.references(*filter(None, results)))
    return [check for check in checks if not used.isdisjoint(select.references(check))]


def _null_in_function(suspect: SuspectExpression) -> SuspectExpression | Finding:
    """Moves to the first argument that is null, or blames the function if none is."""
    part = suspect.part
    rows = suspect.rows
    arguments = arguments_of(rows.select, part)
    if isinstance(part, exp.Nullif):
        arguments = arguments[:1]  # a null in its second argument does not make it null
    if not arguments:
        return blame(suspect)
    if isinstance(part, exp.Coalesce) and not rows.are_groups:
        # In `coalesce(joined.x, own.x)`, the join is expected to find nothing at times. So prefer an
        # argument whose row is there, and holds a null.
        for argument in arguments:
            column = rows.select.plain_column(argument)
            if column and isinstance(unmatched(rows, column[0], suspect.output.name), SuspectRows):
                return suspect.at(argument)
    taken, rows = rows.commonest(_first_true([f"({rows.write(argument)}) is null" for argument in arguments]))
    if taken < 0:
        return blame(suspect.at(part, rows))
    return suspect.at(arguments[taken], rows)


def _in_aggregate(suspect: SuspectExpression) -> SuspectExpression | Finding:
    """Moves from a group's value to the rows of the group that bring it in."""
    part = suspect.part
    rows = suspect.rows
    call = next(iter(aggregates(part)), part)
    is_percentile = isinstance(part, exp.WithinGroup) and not suspect.rows.select.references(call)
    argument = part.expression if is_percentile else call.this
    while isinstance(argument, (*_WRAPPERS, exp.Distinct)):
        argument = argument.this or argument.expressions[0]
    if not isinstance(argument, exp.Expr) or isinstance(call, exp.Count):
        raise NotUnderstood(f"{suspect.written} is made from many rows")
    inputs = rows.inputs()
    if isinstance(part, exp.Filter):
        inputs = inputs.where([exp.case().when(part.expression.this, "1").else_("0")], TRUE)
    if suspect.rule is None or isinstance(call, _PICKING):
        wanted = rows.values([part]) if suspect.rule else NULL
        inputs = inputs.where([argument], wanted)
        if exists(rows.select, inputs.sql(["1"])):
            return suspect.at(argument, inputs)
        return blame(suspect)
    # A sum is put down to its terms only if a few of them are wrong by the same rule.
    wrong = suspect.rule(rows.write(argument))
    everything = SuspectRows(rows.select, None, before_grouping=True)
    is_like_its_terms = is_percentile or isinstance(call, exp.Sum | exp.Avg)
    if is_like_its_terms and inputs.ever(wrong) and everything.ever(f"not ({wrong})"):
        return suspect.at(argument, inputs.where([flag(wrong)], TRUE))
    raise NotUnderstood(f"{suspect.written} is made from many rows, none of which is wrong in itself")


def _in_window(suspect: SuspectExpression, window: exp.Window) -> SuspectExpression | Finding:
    """Moves to a window function's argument, if the row's own value is the one that comes out."""
    rows = suspect.rows
    probe = window.copy()
    call = window.this.find(exp.Func)
    probed = probe.this.find(exp.Func)
    argument = call.this if call else None
    if isinstance(call, exp.Ntile):
        return blame(suspect)  # its range is that of its argument, whatever the rows are
    if isinstance(argument, exp.Expr) and rows.select.references(argument):
        if suspect.rule is None:
            # With 1 for its argument, it is null only if it finds no row, as `lag` does in the first.
            probed.set("this", exp.Literal.number(1))
            no_row, rows = rows.commonest(flag(f"({rows.write(probe)}) is null"))
            if no_row:
                return blame(suspect.at(window, rows))
        own = rows.write(argument)
        whole = rows.write(window)
        same = flag(f"({own}) = ({whole})" if suspect.rule else f"({own}) is null")
        if not isinstance(call, exp.Lag | exp.Lead | exp.Count) and rows.commonest(same)[0]:
            return suspect.at(argument, rows.where([same], TRUE))
    raise NotUnderstood(f"{suspect.written} takes the value from other rows")


def _in_subquery(suspect: SuspectExpression) -> Finding:
    """Blames a scalar subquery that is null because it finds no row. No other is followed."""
    query = suspect.part.find(exp.Select)
    if suspect.rule is None and query and not any(map(aggregates, query.expressions)):
        has_row, rows = suspect.rows.commonest(flag(f"exists ({suspect.rows.write(query)})"))
        if not has_row:
            return blame(suspect.at(suspect.part, rows))
    raise NotUnderstood(f"{suspect.output.name} comes from a subquery in the select list")


def _first_true(conditions: list[str]) -> str:
    """SQL for the position of the first condition that holds, or -1."""
    return f"case {' '.join(f'when {test} then {at}' for at, test in enumerate(conditions))} else -1 end"
