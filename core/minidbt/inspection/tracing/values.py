"""Follows a null or an unwanted value through one SELECT."""

from __future__ import annotations

from dataclasses import dataclass, replace

from sqlglot import exp

from minidbt.errors import DatabaseError
from minidbt.inspection.blocks import NotUnderstood
from minidbt.inspection.expressions import aggregates
from minidbt.inspection.outline import shorten
from minidbt.inspection.select_block import Output, Select, Source
from minidbt.inspection.tracing.faults import Fault, Finding, Rule
from minidbt.inspection.tracing.outer_joins import unmatched
from minidbt.inspection.tracing.samples import NULL, TRUE, UNWRITABLE, Values, exists, untyped
from minidbt.inspection.tracing.suspects import Suspects, flag
from minidbt.inspection.tracing.wording import show_list, show_values

_HOLE = "_why_value"
_TIDYING = (exp.Cast, exp.Lower, exp.Upper, exp.Trim)
_PICKING = (exp.Min, exp.Max, exp.AnyValue, exp.First, exp.Last, exp.ArgMin, exp.ArgMax, exp.Mode)
_WRAPPERS = (exp.Paren, exp.IgnoreNulls, exp.RespectNulls, exp.Order, exp.Ordered, exp.Collate)


@dataclass(frozen=True)
class Lead:
    """The part of an output's expression that is suspected so far. Without a rule, the fault is a null."""

    rows: Suspects
    output: Output
    part: exp.Expr
    rule: Rule | None

    def at(self, part: exp.Expr, rows: Suspects | None = None) -> Lead:
        return replace(self, part=part, rows=rows or self.rows)

    def through(self, inner: exp.Expr) -> Lead:
        """At an argument, whose values are wrong if this part makes wrong values of them."""
        rule = self.rule
        holed = self.part.transform(lambda node: exp.var(_HOLE) if node == inner else node)
        pieces = self.rows.write(holed).split(_HOLE)
        return replace(self, part=inner, rule=(lambda sql: rule(f"({sql})".join(pieces))) if rule else None)


def trace_value(rows: Suspects, output: Output, rule: Rule | None) -> Fault | Finding:
    step: Lead | Fault | Finding = Lead(rows, output, output.expression, rule)
    while isinstance(step, Lead):
        step = _narrow(step)
    return step


def _narrow(lead: Lead) -> Lead | Fault | Finding:
    part, rows, select = lead.part, lead.rows, lead.rows.select
    if isinstance(part, _WRAPPERS):
        return lead.at(part.this)
    if isinstance(part, exp.Query) or (part.find(exp.Query) and not _arguments(select, part)):
        return _in_subquery(lead)
    if not select.references(part) and not aggregates(part) and not part.find(exp.Window):
        if part.find(exp.Column):
            raise NotUnderstood(f"it is not clear where {_written(lead)} comes from")
        return _blame(lead)
    if rows.are_groups and not aggregates(part) and not part.find(exp.Window):
        if select.has_subtotals and lead.rule is None and (total := _subtotal(lead)):
            return total
        return lead.at(part, rows.inputs().where([part], rows.values([part])))
    if column := select.plain_column(part):
        return _into_source(lead, *column)
    if isinstance(part, exp.Dot):
        raise NotUnderstood(f"{_written(lead)} is a field of a struct")
    if isinstance(part, exp.Window):
        return _in_window(lead, part)
    if isinstance(part, exp.Filter) or (aggregates(part) and aggregates(part)[0] is part):
        return _in_aggregate(lead)
    if lead.rule and select.node.is_test and len(select.references(part)) == 1:
        return lead.through(next(part.find_all(exp.Column)))
    if isinstance(part, exp.Case | exp.If):
        return _in_case(lead)
    if isinstance(part, exp.Coalesce) and lead.rule:
        choices = [part.this, *part.expressions]
        taken, rows = rows.commonest(_first_true([f"({rows.write(c)}) is not null" for c in choices]))
        return lead.at(choices[taken], rows)
    return _value_in_function(lead, lead.rule) if lead.rule else _null_in_function(lead)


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
    if _ever(Suspects(select, None, before_grouping=True), f"({lead.rows.write(lead.part)}) is null"):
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
    if taken < 0 and lead.rule is None and (result is None or isinstance(result, exp.Null)):
        # No branch can match a null, so the null was there before.
        for test in tests:
            undecided = flag(f"({rows.write(test)}) is null")
            if rows.commonest(undecided)[0]:
                return lead.at(test, rows.where([undecided], TRUE))
    return lead.at(result, rows) if result else _blame(lead.at(part, rows))


def _null_in_function(lead: Lead) -> Lead | Finding:
    part, rows = lead.part, lead.rows
    arguments = _arguments(rows.select, part)[: 1 if isinstance(part, exp.Nullif) else None]
    if not arguments:
        return _blame(lead)
    if isinstance(part, exp.Coalesce) and not rows.are_groups:
        # A join that may find nothing is what a coalesce allows for; a null that is stored is not.
        for argument in arguments:
            column = rows.select.plain_column(argument)
            if column and isinstance(unmatched(rows, column[0], lead.output.name), Suspects):
                return lead.at(argument)
    taken, rows = rows.commonest(_first_true([f"({rows.write(argument)}) is null" for argument in arguments]))
    return lead.at(arguments[taken], rows) if taken >= 0 else _blame(lead.at(part, rows))


def _value_in_function(lead: Lead, rule: Rule) -> Lead | Finding:
    part, rows = lead.part, lead.rows
    arguments = _arguments(rows.select, part)
    seen, sampled = rows.read([part, *arguments])
    for at, argument in enumerate(arguments, 1):
        unchanged = [(row[at],) for row in seen if untyped(row[at]) == untyped(row[0])]
        if len(unchanged) * 2 >= len(seen):
            following = lead.through(argument) if len(arguments) == 1 else lead.at(argument)
            return replace(following, rows=rows.where([argument], Values.of(unchanged, sampled)))
    wrong = [argument for argument in arguments if _fails(rows, rule, rows.write(argument))]
    if not wrong:
        return _blame(lead)
    everything = Suspects(rows.select, None, before_grouping=rows.before_grouping)
    if len(arguments) > 1:
        # A price below zero explains a total below zero only if no such price gives a good total.
        for argument in wrong:
            harmless = f"({rule(rows.write(argument))}) and not ({rule(rows.write(part))})"
            if _ever(everything, f"not ({rule(rows.write(argument))})") and not _ever(everything, harmless):
                return lead.at(argument)
        raise NotUnderstood(f"{_written(lead)} makes the value from several columns")
    if isinstance(part, exp.Lower | exp.Upper):
        opposite = "upper" if isinstance(part, exp.Lower) else "lower"
        if not _fails(rows, rule, f"{opposite}({rows.write(part.this)})"):
            return _blame(lead)
    if isinstance(part, _TIDYING) or _ever(everything, f"not ({rule(rows.write(part))})"):
        return lead.through(arguments[0])
    return _blame(lead)


def _in_aggregate(lead: Lead) -> Lead | Finding:
    part, rows = lead.part, lead.rows
    call = next(iter(aggregates(part)), part)
    argument = call.this
    while isinstance(argument, (*_WRAPPERS, exp.Distinct)):
        argument = argument.this or argument.expressions[0]
    if not isinstance(argument, exp.Expr) or isinstance(call, exp.Count):
        raise NotUnderstood(f"{_written(lead)} is made from many rows")
    inputs = rows.inputs()
    if isinstance(part, exp.Filter):
        inputs = inputs.where([exp.case().when(part.expression.this, "1").else_("0")], TRUE)
    if lead.rule is None or isinstance(call, _PICKING):
        inputs = inputs.where([argument], rows.values([part]) if lead.rule else NULL)
        return lead.at(argument, inputs) if exists(rows.select, inputs.sql(["1"])) else _blame(lead)
    # A sum is put down to its terms only if a few of them are wrong by the same rule.
    wrong = lead.rule(rows.write(argument))
    everything = Suspects(rows.select, None, before_grouping=True)
    if isinstance(call, exp.Sum | exp.Avg) and _ever(inputs, wrong) and _ever(everything, f"not ({wrong})"):
        return lead.at(argument, inputs.where([flag(wrong)], TRUE))
    raise NotUnderstood(f"{_written(lead)} is made from many rows, none of which is wrong in itself")


def _in_window(lead: Lead, window: exp.Window) -> Lead | Finding:
    rows = lead.rows
    probe = window.copy()
    call, probed = window.this.find(exp.Func), probe.this.find(exp.Func)
    argument = call.this if call else None
    if isinstance(argument, exp.Expr) and rows.select.references(argument):
        if lead.rule is None:
            probed.set("this", exp.Literal.number(1))
            no_row, rows = rows.commonest(flag(f"({rows.write(probe)}) is null"))
            if no_row:
                return _blame(lead.at(window, rows))
        own, whole = rows.write(argument), rows.write(window)
        same = flag(f"({own}) = ({whole})" if lead.rule else f"({own}) is null")
        if not isinstance(call, exp.Lag | exp.Lead | exp.Count) and rows.commonest(same)[0]:
            return lead.at(argument, rows.where([same], TRUE))
    raise NotUnderstood(f"{_written(lead)} takes the value from other rows")


def _in_subquery(lead: Lead) -> Finding:
    query = lead.part.find(exp.Select)
    if lead.rule is None and query and not any(map(aggregates, query.expressions)):
        has_row, rows = lead.rows.commonest(flag(f"exists ({lead.rows.write(query)})"))
        if not has_row:
            return _blame(lead.at(lead.part, rows))
    raise NotUnderstood(f"{lead.output.name} comes from a subquery in the select list")


def _blame(lead: Lead) -> Finding:
    rows, output, select = lead.rows, lead.output, lead.rows.select
    whole = output.expression
    # Before grouping, only the inside of an aggregate has a value.
    if rows.before_grouping:
        whole = next((call.this for call in aggregates(whole) if isinstance(call.this, exp.Expr)), whole)
    inputs = select.references(whole)
    if rows.are_groups:
        inputs = [column for key in select.group_keys if (column := select.plain_column(key))]
    seen = rows.values([lead.part, *(source.column(name) for source, name in inputs[:3])]).rows
    sentence = f"In {select.place}, {_written(lead)} gives {show_values(row[:1] for row in seen)}"
    if 0 < len(inputs) <= 3:
        names = show_list(name for _, name in inputs)
        sentence += f" where {names} {'is' if len(inputs) == 1 else 'are'} {show_values(r[1:] for r in seen)}"
    return Finding(
        "expression", select, sentence, output.line, rows.evidence(inputs, (lead.part, output.name))
    )


def _arguments(select: Select, call: exp.Expr) -> list[exp.Expr]:
    """Those that depend on the row."""
    arguments = []
    for child in call.iter_expressions():
        if isinstance(child, exp.Interval | exp.Tuple | exp.Kwarg | exp.Lambda):
            arguments += _arguments(select, child)
        elif select.references(child) or aggregates(child) or child.find(exp.Window, exp.Query):
            arguments.append(child)
    return arguments if not isinstance(call, exp.Exists) else []


def _fails(rows: Suspects, rule: Rule, sql: str) -> bool:
    try:
        return bool(rows.commonest(flag(rule(sql)))[0])
    except DatabaseError:
        return True  # it is not even of the right type


def _ever(rows: Suspects, condition: str) -> bool:
    try:
        return exists(rows.select, rows.where([flag(condition)], TRUE).sql(["1"]))
    except DatabaseError:
        return False


def _first_true(conditions: list[str]) -> str:
    return f"case {' '.join(f'when {test} then {at}' for at, test in enumerate(conditions))} else -1 end"


def _written(lead: Lead) -> str:
    return f"`{shorten(lead.output.text)}`" if lead.output.text else lead.output.name
