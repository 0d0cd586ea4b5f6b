"""Follows a null or an unwanted value through one SELECT."""

from __future__ import annotations

from dataclasses import replace

from sqlglot import exp

from minidbt.analysis.expressions import aggregates
from minidbt.analysis.outline import shorten
from minidbt.analysis.rowsets import NotUnderstood
from minidbt.analysis.select import Output, Select, Source
from minidbt.debugger.tracing.faults import Fault, Finding, Rule, as_function
from minidbt.debugger.tracing.samples import NULL, TRUE, UNWRITABLE, exists
from minidbt.debugger.tracing.suspect_rows import Suspects, flag
from minidbt.debugger.tracing.values.comparisons import as_outputs, trace_comparison
from minidbt.debugger.tracing.values.functions import value_in_function
from minidbt.debugger.tracing.values.outer_joins import unmatched
from minidbt.debugger.tracing.values.suspect_expression import Lead, arguments_of, blame

_PICKING = (exp.Min, exp.Max, exp.AnyValue, exp.First, exp.Last, exp.ArgMin, exp.ArgMax, exp.Mode)
_WRAPPERS = (exp.Paren, exp.IgnoreNulls, exp.RespectNulls, exp.Order, exp.Ordered, exp.Collate)


def trace_value(rows: Suspects, output: Output, rule: Rule | None) -> Fault | Finding:
    step: Lead | Fault | Finding = Lead(rows, output, output.expression, rule)
    while isinstance(step, Lead):
        step = _narrow(step)
    return step


def _narrow(lead: Lead) -> Lead | Fault | Finding:
    part, rows, select = lead.part, lead.rows, lead.rows.select
    if isinstance(part, _WRAPPERS):
        return lead.at(part.this)
    if isinstance(part, exp.Query) or (part.find(exp.Query) and not arguments_of(select, part)):
        return _in_subquery(lead)
    if not select.references(part) and not aggregates(part) and not part.find(exp.Window):
        if part.find(exp.Column):
            raise NotUnderstood(f"it is not clear where {lead.written} comes from")
        return blame(lead)
    if rows.are_groups and not aggregates(part) and not part.find(exp.Window):
        if select.has_subtotals and lead.rule is None and (total := _subtotal(lead)):
            return total
        return lead.at(part, rows.inputs().where([part], rows.values([part])))
    if column := select.plain_column(part):
        return _into_source(lead, *column)
    if isinstance(part, exp.Dot):
        raise NotUnderstood(f"{lead.written} is a field of a struct")
    if isinstance(part, exp.Window):
        return _in_window(lead, part)
    if isinstance(part, exp.Filter | exp.WithinGroup) or (aggregates(part) and aggregates(part)[0] is part):
        return _in_aggregate(lead)
    if (rule := lead.rule) and select.node.is_test:
        columns = [source.column(name) for source, name in select.references(part)]
        if len(columns) == 1:
            return lead.through(columns[0])
        made = as_function(select, part, columns)
        return trace_comparison(rows, as_outputs(select, columns), lambda *sql: rule(made(*sql)))
    if isinstance(part, exp.Case | exp.If):
        return _in_case(lead)
    if isinstance(part, exp.Coalesce) and lead.rule:
        choices = [part.this, *part.expressions]
        taken, rows = rows.commonest(_first_true([f"({rows.write(c)}) is not null" for c in choices]))
        return lead.at(choices[taken], rows)
    return value_in_function(lead, lead.rule) if lead.rule else _null_in_function(lead)


def _into_source(lead: Lead, source: Source, name: str) -> Fault | Finding:
    rows = lead.rows
    if lead.rule is None:
        outcome = unmatched(rows, source, lead.output.name)
        if isinstance(outcome, Finding):
            return outcome
        rows = outcome
    columns = tuple(dict.fromkeys([name, *rows.telling_columns(source)]))
    values = rows.values([source.column(column) for column in columns])
    if lead.rule and any(row[0] is None for row in values.rows):
        # A test's own rule may forbid nulls among other things, and a null has other causes than a value.
        is_null, rows = rows.commonest(flag(f"{rows.write(lead.part)} is null"))
        return _into_source(replace(lead, rows=rows, rule=None if is_null else lead.rule), source, name)
    if any(row[0] is UNWRITABLE for row in values.rows):
        raise NotUnderstood(f"the values of {name} are of a type that cannot be searched for")
    return Fault("value" if lead.rule else "null", source.block, (name,), columns, values, lead.rule)


def _subtotal(lead: Lead) -> Finding | None:
    select = lead.rows.select
    if Suspects(select, None, before_grouping=True).ever(f"({lead.rows.write(lead.part)}) is null"):
        return None
    clause = select.clauses["group by"]
    sentence = f"{select.place} groups by `{shorten(clause.text)}`, so {lead.output.name} is null in totals"
    evidence = lead.rows.fault.whole_sql if lead.rows.fault else None
    return Finding("grouping", select, sentence, select.scope.source_line(clause.line), evidence)


def _in_case(lead: Lead) -> Lead | Finding:
    part, rows = lead.part, lead.rows
    arms = part.args["ifs"] if isinstance(part, exp.Case) else [part]
    subject = part.this if isinstance(part, exp.Case) else None
    tests = [
        exp.EQ(this=exp.paren(subject), expression=exp.paren(arm.this)) if subject else arm.this
        for arm in arms
    ]
    taken, rows = rows.commonest(_first_true([rows.write(test) for test in tests]))
    result = arms[taken].args["true"] if taken >= 0 else part.args.get("default") or part.args.get("false")
    if lead.rule is None and (result is None or isinstance(result, exp.Null)):
        # No branch can match a null, so the null was there before.
        for suspect in (*(tests if taken < 0 else ()), *_guarded(rows.select, part, tests)):
            is_null = f"({rows.write(suspect)}) is null"
            if rows.mostly(is_null):
                return lead.at(suspect, rows.where([flag(is_null)], TRUE))
    return lead.at(result, rows) if result else blame(lead.at(part, rows))


def _guarded(select: Select, case: exp.Expr, tests: list[exp.Expr]) -> list[exp.Expr]:
    """What a CASE asks to be null or not before it uses it, and so only passes on."""
    checks = [check.this for test in tests for check in test.find_all(exp.Is) if not test.find(exp.Query)]
    results = [arm.args["true"] for arm in case.find_all(exp.If)] + [case.args.get("default")]
    used = set(select.references(*filter(None, results)))
    return [check for check in checks if not used.isdisjoint(select.references(check))]


def _null_in_function(lead: Lead) -> Lead | Finding:
    part, rows = lead.part, lead.rows
    arguments = arguments_of(rows.select, part)[: 1 if isinstance(part, exp.Nullif) else None]
    if not arguments:
        return blame(lead)
    if isinstance(part, exp.Coalesce) and not rows.are_groups:
        # A join that may find nothing is what a coalesce allows for; a null that is stored is not.
        for argument in arguments:
            column = rows.select.plain_column(argument)
            if column and isinstance(unmatched(rows, column[0], lead.output.name), Suspects):
                return lead.at(argument)
    taken, rows = rows.commonest(_first_true([f"({rows.write(argument)}) is null" for argument in arguments]))
    return lead.at(arguments[taken], rows) if taken >= 0 else blame(lead.at(part, rows))


def _in_aggregate(lead: Lead) -> Lead | Finding:
    part, rows = lead.part, lead.rows
    call = next(iter(aggregates(part)), part)
    is_percentile = isinstance(part, exp.WithinGroup) and not lead.rows.select.references(call)
    argument = part.expression if is_percentile else call.this
    while isinstance(argument, (*_WRAPPERS, exp.Distinct)):
        argument = argument.this or argument.expressions[0]
    if not isinstance(argument, exp.Expr) or isinstance(call, exp.Count):
        raise NotUnderstood(f"{lead.written} is made from many rows")
    inputs = rows.inputs()
    if isinstance(part, exp.Filter):
        inputs = inputs.where([exp.case().when(part.expression.this, "1").else_("0")], TRUE)
    if lead.rule is None or isinstance(call, _PICKING):
        inputs = inputs.where([argument], rows.values([part]) if lead.rule else NULL)
        return lead.at(argument, inputs) if exists(rows.select, inputs.sql(["1"])) else blame(lead)
    # A sum is put down to its terms only if a few of them are wrong by the same rule.
    wrong = lead.rule(rows.write(argument))
    everything = Suspects(rows.select, None, before_grouping=True)
    if (
        (is_percentile or isinstance(call, exp.Sum | exp.Avg))
        and inputs.ever(wrong)
        and everything.ever(f"not ({wrong})")
    ):
        return lead.at(argument, inputs.where([flag(wrong)], TRUE))
    raise NotUnderstood(f"{lead.written} is made from many rows, none of which is wrong in itself")


def _in_window(lead: Lead, window: exp.Window) -> Lead | Finding:
    rows = lead.rows
    probe = window.copy()
    call, probed = window.this.find(exp.Func), probe.this.find(exp.Func)
    argument = call.this if call else None
    if isinstance(call, exp.Ntile):
        return blame(lead)  # its range is that of its argument, whatever the rows are
    if isinstance(argument, exp.Expr) and rows.select.references(argument):
        if lead.rule is None:
            probed.set("this", exp.Literal.number(1))
            no_row, rows = rows.commonest(flag(f"({rows.write(probe)}) is null"))
            if no_row:
                return blame(lead.at(window, rows))
        own, whole = rows.write(argument), rows.write(window)
        same = flag(f"({own}) = ({whole})" if lead.rule else f"({own}) is null")
        if not isinstance(call, exp.Lag | exp.Lead | exp.Count) and rows.commonest(same)[0]:
            return lead.at(argument, rows.where([same], TRUE))
    raise NotUnderstood(f"{lead.written} takes the value from other rows")


def _in_subquery(lead: Lead) -> Finding:
    query = lead.part.find(exp.Select)
    if lead.rule is None and query and not any(map(aggregates, query.expressions)):
        has_row, rows = lead.rows.commonest(flag(f"exists ({lead.rows.write(query)})"))
        if not has_row:
            return blame(lead.at(lead.part, rows))
    raise NotUnderstood(f"{lead.output.name} comes from a subquery in the select list")


def _first_true(conditions: list[str]) -> str:
    return f"case {' '.join(f'when {test} then {at}' for at, test in enumerate(conditions))} else -1 end"
