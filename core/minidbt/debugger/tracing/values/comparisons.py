"""Follows columns that a test compares with each other through one SELECT, while they stay together."""

from __future__ import annotations

from collections.abc import Sequence

from sqlglot import exp

from minidbt.analysis.expressions import aggregates
from minidbt.analysis.outline import shorten
from minidbt.analysis.rowsets import NotUnderstood
from minidbt.analysis.select import Output, Select
from minidbt.debugger.explanations import show_list
from minidbt.debugger.tracing.faults import Fault, Finding, Rule
from minidbt.debugger.tracing.samples import UNWRITABLE
from minidbt.debugger.tracing.suspect_rows import Suspects


def as_outputs(select: Select, columns: Sequence[exp.Column]) -> list[Output]:
    return [Output(column.name, column, "", select.line or 1) for column in columns]


def trace_comparison(rows: Suspects, outputs: list[Output], rule: Rule) -> Fault | Finding:
    select, names = rows.select, show_list(output.name for output in outputs)
    expressions = [output.expression for output in outputs]
    if rows.are_groups or any(aggregates(each) or each.find(exp.Window, exp.Query) for each in expressions):
        raise NotUnderstood(f"{names} are made from many rows, and any may be wrong")
    computed = [output for output in outputs if not select.plain_column(output.expression)]
    inputs = select.references(*expressions)
    columns = [source.column(name) for source, name in inputs]
    is_one_for_one = len(inputs) == len(outputs) and all(len(select.references(e)) == 1 for e in expressions)
    were_wrong = is_one_for_one and (not computed or rows.mostly(rule(*map(rows.write, columns))))
    if were_wrong:
        source, focus = inputs[0][0], tuple(name for _, name in inputs)
        if any(owner is not source for owner, _ in inputs):
            raise NotUnderstood(f"{names} come from different tables, and any may be wrong")
        known_by = tuple(dict.fromkeys([*focus, *rows.telling_columns(source)]))
        values = rows.values(list(map(source.column, known_by)))
        if any(value is None or value is UNWRITABLE for row in values.rows for value in row[: len(focus)]):
            raise NotUnderstood(f"{names} are compared where one is null, or cannot be searched for")
        return Fault("value", source.block, focus, known_by, values, rule)
    # Either the columns agreed before this, or the one is made of nothing but the others.
    made_here = were_wrong is False if is_one_for_one else len(inputs) < len(outputs)
    if len(computed) == 1 and made_here and rows.fault and rows.fault.is_widespread:
        output = computed[0]
        others = show_list(other.name for other in outputs if other is not output)
        sentence = (
            f"In {select.place}, `{shorten(output.text)}` does not agree with {others}: "
            f"{names} are {rows.fault.examples}"
        )
        return Finding("expression", select, sentence, output.line, rows.fault.whole_sql)
    made = show_list(output.name for output in computed)
    raise NotUnderstood(f"it computes {made}, and any of {names} may be wrong")
