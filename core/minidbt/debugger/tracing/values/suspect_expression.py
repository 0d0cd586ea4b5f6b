"""The part of an expression that a trace suspects, and the finding that blames it."""

from __future__ import annotations

from dataclasses import dataclass, replace

from sqlglot import exp

from minidbt.analysis.expressions import aggregates, reads_other_rows, unqualified
from minidbt.analysis.select import OutputColumn, Select
from minidbt.debugger import causes
from minidbt.debugger.causes import Examples
from minidbt.debugger.explanations import show_column
from minidbt.debugger.tracing.faults import Finding, Rule, as_function
from minidbt.debugger.tracing.suspect_rows import SuspectRows

_INPUTS_SHOWN = 3


@dataclass(frozen=True)
class SuspectExpression:
    """The part of an output's expression that is suspected so far. Without a rule, the fault is a null."""

    rows: SuspectRows
    output: OutputColumn
    part: exp.Expr
    rule: Rule | None

    @property
    def written(self) -> str:
        return show_column(self.output.name, self.output.text)

    def at(self, part: exp.Expr, rows: SuspectRows | None = None) -> SuspectExpression:
        """Moves to a part that has the wrong value itself, as the chosen branch of a CASE does."""
        return replace(self, part=part, rows=rows or self.rows)

    def through(self, inner: exp.Expr) -> SuspectExpression:
        """Moves to an argument. From `lower(x)` to `x`, the new rule is the old one, of `lower(x)`."""
        rule = self.rule
        around = as_function(self.rows.select, self.part, [inner])
        if rule is None:
            return replace(self, part=inner)
        return replace(self, part=inner, rule=lambda sql: rule(around(sql)))


def blame(suspect: SuspectExpression) -> Finding:
    """Ends the trace at the suspect's output, with what it gives for which inputs."""
    rows = suspect.rows
    select = rows.select
    output = suspect.output
    shown = output.expression
    shown_name = output.name
    part = None
    # Before grouping, only the inside of an aggregate has a value.
    if rows.before_grouping and aggregates(shown):
        shown = suspect.part
        shown_name = f"within_{output.name}"
        part = select.grammar.write(unqualified(suspect.part))
    inputs = select.references(shown)
    if rows.are_groups:
        inputs = [column for key in select.group_keys if (column := select.plain_column(key))]
    seen = rows.values([shown, *(source.column(name) for source, name in inputs[:_INPUTS_SHOWN])]).rows
    given = None
    if 0 < len(inputs) <= _INPUTS_SHOWN:
        given = Examples([name for _, name in inputs], [row[1:] for row in seen])
    cause = causes.MakesBadValue(output.name, output.text, part, [row[:1] for row in seen], given)
    return Finding(cause, select, output.line, rows.evidence(inputs, (shown, shown_name)))


def arguments_of(select: Select, call: exp.Expr) -> list[exp.Expr]:
    """The arguments of a function or an operator, but for the constants."""
    if isinstance(call, exp.Exists):
        return []
    arguments = []
    for child in call.iter_expressions():
        if isinstance(child, exp.Interval | exp.Tuple | exp.Kwarg | exp.Lambda):
            arguments += arguments_of(select, child)
        elif select.references(child) or reads_other_rows(child):
            arguments.append(child)
    return arguments
