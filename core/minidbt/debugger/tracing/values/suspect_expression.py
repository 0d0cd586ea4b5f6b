"""The part of an expression that a trace suspects, and the sentence that blames it."""

from __future__ import annotations

from dataclasses import dataclass, replace

from sqlglot import exp

from minidbt.analysis.expressions import aggregates, replace_columns
from minidbt.analysis.outline import shorten
from minidbt.analysis.select import Output, Select
from minidbt.debugger.explanations import show_list, show_values
from minidbt.debugger.tracing.faults import Finding, Rule, as_function
from minidbt.debugger.tracing.suspect_rows import Suspects


@dataclass(frozen=True)
class Lead:
    """The part of an output's expression that is suspected so far. Without a rule, the fault is a null."""

    rows: Suspects
    output: Output
    part: exp.Expr
    rule: Rule | None

    @property
    def written(self) -> str:
        return f"`{shorten(self.output.text)}`" if self.output.text else self.output.name

    def at(self, part: exp.Expr, rows: Suspects | None = None) -> Lead:
        return replace(self, part=part, rows=rows or self.rows)

    def through(self, inner: exp.Expr) -> Lead:
        """At an argument, whose values are wrong if this part makes wrong values of them."""
        rule, made = self.rule, as_function(self.rows.select, self.part, [inner])
        return replace(self, part=inner, rule=(lambda sql: rule(made(sql))) if rule else None)


def blame(lead: Lead) -> Finding:
    rows, output, select = lead.rows, lead.output, lead.rows.select
    whole, subject, name = output.expression, lead.written, output.name
    # Before grouping, only the inside of an aggregate has a value.
    if rows.before_grouping and aggregates(whole):
        bare = replace_columns(lead.part, lambda column: exp.column(column.name))
        whole, name = lead.part, f"within_{name}"
        subject = f"`{shorten(select.catalog.write(bare), 40)}` within {subject}"
    inputs = select.references(whole)
    if rows.are_groups:
        inputs = [column for key in select.group_keys if (column := select.plain_column(key))]
    seen = rows.values([whole, *(source.column(name) for source, name in inputs[:3])]).rows
    sentence = f"In {select.place}, {subject} gives {show_values(row[:1] for row in seen)}"
    if 0 < len(inputs) <= 3:
        names = show_list(name for _, name in inputs)
        sentence += f" where {names} {'is' if len(inputs) == 1 else 'are'} {show_values(r[1:] for r in seen)}"
    return Finding("expression", select, sentence, output.line, rows.evidence(inputs, (whole, name)))


def arguments_of(select: Select, call: exp.Expr) -> list[exp.Expr]:
    """Those that depend on the row."""
    arguments = []
    for child in call.iter_expressions():
        if isinstance(child, exp.Interval | exp.Tuple | exp.Kwarg | exp.Lambda):
            arguments += arguments_of(select, child)
        elif select.references(child) or aggregates(child) or child.find(exp.Window, exp.Query):
            arguments.append(child)
    return arguments if not isinstance(call, exp.Exists) else []
