"""Blames the expression that computes a key, where it gives different rows the same one."""

from __future__ import annotations

from sqlglot import exp

from minidbt.analysis.grammar import NotUnderstood
from minidbt.analysis.select import OutputColumn, Select
from minidbt.debugger import causes
from minidbt.debugger.tracing.duplicates.intended_keys import is_named_as_key
from minidbt.debugger.tracing.duplicates.repeating_source import by_key
from minidbt.debugger.tracing.faults import Fault, Finding
from minidbt.debugger.tracing.samples import Row
from minidbt.debugger.tracing.suspect_rows import SuspectRows


def merges_keys(rows: SuspectRows, fault: Fault, keys: list[exp.Expr]) -> Finding | None:
    """The expression to blame, if most repeated keys are made of different values, or of nulls."""
    select = rows.select
    inputs = select.references(*keys)
    computed = [
        select.output(name)
        for name, key in zip(fault.focus, keys, strict=True)
        if not select.plain_column(key)
    ]
    changing = [output for output in computed if _may_merge(select, output, has_inputs=bool(inputs))]
    if not changing:
        return None
    input_columns = [source.column(name) for source, name in inputs]
    seen, _ = rows.read([*keys, *input_columns], sorted_by=len(keys))
    groups = list(by_key(seen, len(keys)).values())
    merged = [group for group in groups if len(set(group)) == len(group) or _is_all_null(group)]
    if len(merged) * 2 <= len(groups):
        return None
    output = changing[0]
    cause = causes.MergesKeys(
        output.text, fault.examples, select.column_names(*keys), _is_all_null(merged[0])
    )
    return Finding(cause, select, output.line, rows.evidence(inputs, (output.expression, output.name)))


def _may_merge(select: Select, output: OutputColumn, has_inputs: bool) -> bool:
    if not output.text or isinstance(select.grammar.expression(output.text).unalias(), exp.Column):
        return False  # the user wrote a column: it only resolves to a coalesce, after a full join
    # A constant is harmless beside other parts of a key, and to blame if it is all of it.
    return bool(select.references(output.expression)) or not has_inputs


def _is_all_null(group: list[Row]) -> bool:
    return all(value is None for row in group for value in row)


def trace_numbered_key(rows: SuspectRows, fault: Fault) -> Finding:
    """For a key that is computed from several rows. Only row numbers and ranks can be judged."""
    select = rows.select
    outputs = [select.output(name) for name in fault.focus]
    numbered = [output for output in outputs if output.expression.find(exp.Window, exp.Query, exp.AggFunc)]
    output = numbered[0]
    window = output.expression.unnest()
    function = window.this if isinstance(window, exp.Window) else None
    if len(numbered) == 1 and isinstance(function, exp.RowNumber):
        rest_of_key = select.references(*(other.expression for other in outputs if other is not output))
        partition = select.references(*window.args.get("partition_by") or ())
        not_in_key = [name for source, name in partition if (source, name) not in rest_of_key]
        if not_in_key:
            return Finding(
                causes.NumberingRestarts(output.text, not_in_key), select, output.line, fault.whole_sql
            )
    is_rank = isinstance(function, exp.Rank | exp.DenseRank)
    # Copies of one row tie too, and then the fault is in what copied it.
    if is_rank and len(select.sources) == 1 and _are_different_things(rows, fault):
        return Finding(causes.RanksTie(output.text), select, output.line, fault.whole_sql)
    raise NotUnderstood(f"{output.name} is computed from several rows")


def _are_different_things(rows: SuspectRows, fault: Fault) -> bool:
    """Whether a column named like a key tells the rows of each repeated key apart."""
    keys = [rows.select.output(name).expression for name in fault.focus]
    ids = [output.expression for output in rows.select.outputs if is_named_as_key(output.name)]
    seen, _ = rows.read([*keys, *ids])
    return len(set(seen)) == len(seen)
