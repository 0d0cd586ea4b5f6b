"""Follows columns that a test compares with each other through one SELECT, while they stay together."""

from __future__ import annotations

from collections.abc import Sequence

from sqlglot import exp

from minidbt.analysis.expressions import reads_other_rows
from minidbt.analysis.grammar import NotUnderstood
from minidbt.analysis.select import FromSource, OutputColumn, Select
from minidbt.debugger import causes
from minidbt.debugger.causes import Examples
from minidbt.debugger.explanations import show_list
from minidbt.debugger.tracing.faults import Fault, Finding, Rule
from minidbt.debugger.tracing.samples import UNWRITABLE
from minidbt.debugger.tracing.suspect_rows import SuspectRows


def as_outputs(select: Select, columns: Sequence[exp.Column]) -> list[OutputColumn]:
    """Columns of the select's sources, as if it selected them."""
    return [OutputColumn(column.name, column, "", select.line or 1) for column in columns]


def trace_comparison(rows: SuspectRows, outputs: list[OutputColumn], rule: Rule) -> Fault | Finding:
    """For outputs that break a rule together, as `ended < began` does.

    They are followed if they broke it before this select too, in one source. If the select computes just one
    of them and nearly every row fails, that one is blamed. Otherwise any of them may be the wrong one.
    """
    select = rows.select
    names = [output.name for output in outputs]
    expressions = [output.expression for output in outputs]
    if rows.are_groups or any(map(reads_other_rows, expressions)):
        raise NotUnderstood(f"{show_list(names)} are made from many rows, and any may be wrong")
    computed = [output for output in outputs if not select.plain_column(output.expression)]
    inputs = select.references(*expressions)
    has_one_input_each = len(inputs) == len(outputs) and all(
        len(select.references(e)) == 1 for e in expressions
    )
    if has_one_input_each:
        input_sql = [rows.write(source.column(name)) for source, name in inputs]
        were_wrong = not computed or rows.mostly(rule(*input_sql))
        if were_wrong:
            return _into_source(rows, inputs, names, rule)
        is_made_here = were_wrong is False  # None says only that the rule does not fit the inputs' types
    else:
        is_made_here = len(inputs) < len(outputs)  # one output is made of nothing but the others
    if len(computed) == 1 and is_made_here and rows.fault and rows.fault.is_widespread:
        output = computed[0]
        others = [other.name for other in outputs if other is not output]
        cause = causes.ColumnsDisagree(output.text, others, Examples(names, rows.fault.examples.rows))
        return Finding(cause, select, output.line, rows.fault.whole_sql)
    made = show_list(output.name for output in computed)
    raise NotUnderstood(f"it computes {made}, and any of {show_list(names)} may be wrong")


def _into_source(
    rows: SuspectRows, inputs: list[tuple[FromSource, str]], names: list[str], rule: Rule
) -> Fault:
    source = inputs[0][0]
    if any(owner is not source for owner, _ in inputs):
        raise NotUnderstood(f"{show_list(names)} come from different tables, and any may be wrong")
    focus = tuple(name for _, name in inputs)
    columns = tuple(dict.fromkeys([*focus, *rows.deciding_columns(source)]))
    values = rows.values([source.column(name) for name in columns])
    if any(value is None or value is UNWRITABLE for row in values.rows for value in row[: len(focus)]):
        raise NotUnderstood(f"{show_list(names)} are compared where one is null, or cannot be searched for")
    return Fault("value", source.rowset, focus, columns, values, rule)
