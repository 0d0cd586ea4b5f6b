"""Follows a repeated key through one SELECT."""

from __future__ import annotations

from dataclasses import replace

from sqlglot import exp

from minidbt.analysis.expressions import aggregates, replace_columns
from minidbt.analysis.outline import shorten
from minidbt.analysis.rowsets import NotUnderstood, Opaque
from minidbt.analysis.select import Select
from minidbt.debugger.explanations import show_list
from minidbt.debugger.tracing.duplicates.intended_keys import (
    forgotten_key,
    is_declared_unique,
    is_named_as_key,
    was_meant_to_be_unique,
)
from minidbt.debugger.tracing.duplicates.ranks import grains, several_of_each
from minidbt.debugger.tracing.duplicates.repeating_source import Repeat, by_key, repeating_source
from minidbt.debugger.tracing.faults import Fault, Finding, Follow
from minidbt.debugger.tracing.samples import UNWRITABLE
from minidbt.debugger.tracing.suspect_rows import Suspects


def trace_duplicates(fault: Fault, select: Select, follow: Follow) -> Fault | Finding:
    rows = Suspects(select, fault)
    keys = [select.output(name).expression for name in fault.focus]
    if any(aggregates(key) or key.find(exp.Window, exp.Query) for key in keys):
        return _computed_from_other_rows(rows, fault)
    if select.has_subtotals:
        return _subtotals(fault, select)
    if select.group_keys:
        return _too_fine(rows, keys, select.group_keys, "groups by", select.clauses["group by"].line, follow)
    for grain, line in grains(fault, select):
        if set(select.references(*keys)) <= set(select.references(*grain)):
            return _too_fine(rows, keys, grain, "keeps one row for each", line, follow)
    if several := several_of_each(rows, fault, keys):
        return several
    if select.parts.distinct.lower() == "distinct":
        everything = [output.expression for output in select.outputs]
        return _too_fine(rows, keys, everything, "selects distinct", select.parts.items[0].line, follow)
    keys = [_without_unused_fallback(rows, key) for key in keys]
    if collapsed := _collapsed(rows, fault, keys):
        return collapsed
    repeat = repeating_source(rows, keys, select.sources)
    if repeat is None:
        return _made_by_function(fault, select)
    first = select.sources[0]
    if repeat.fault and repeat.source is first and {s for s, _ in select.references(*keys)} == {first}:
        return repeat.fault
    if len(select.sources) == 1:
        raise NotUnderstood("the repeated rows cannot be found in what it reads")
    if repeat.fault and not isinstance(repeat.source.block, Opaque):
        upstream = follow(replace(repeat.fault, rekeyed=True))
        if not is_declared_unique(upstream) and (
            forgotten := forgotten_key(rows, keys, repeat.source, upstream)
        ):
            finding = _fan_out(fault, select, repeat)
            return replace(finding, sentence=f"{finding.sentence}, one for each {forgotten}")
        if was_meant_to_be_unique(upstream, needs_sign=False):
            return upstream
    return _wrong_column(fault, select, repeat) or _fan_out(fault, select, repeat)


def _without_unused_fallback(rows: Suspects, key: exp.Expr) -> exp.Expr:
    is_first = isinstance(key, exp.Coalesce) and not rows.ever(f"({rows.write(key.this)}) is null")
    return key.this if is_first else key


def _subtotals(fault: Fault, select: Select) -> Finding:
    clause = select.clauses["group by"]
    sentence = (
        f"{select.place} groups by `{shorten(clause.text)}`, "
        f"so {show_list(fault.focus)} {fault.examples} comes at more than one level"
    )
    return Finding("grouping", select, sentence, select.scope.source_line(clause.line), fault.whole_sql)


def _wrong_column(fault: Fault, select: Select, repeat: Repeat) -> Finding | None:
    """No join is to blame for a key taken from a column that repeats whatever it is joined to."""
    output = select.output(fault.focus[0])
    columns = select.references(output.expression)
    joined_on = select.references(*(part for s in select.sources for part in select.join_condition(s)))
    if len(fault.focus) > 1 or not joined_on or not columns:
        return None
    if any(column[0] is not repeat.source or column in joined_on for column in columns):
        return None
    sentence = (
        f"In {select.place}, {output.name} comes from {show_list(name for _, name in columns)} of "
        f"{repeat.source.label}, which is the same in several rows"
    )
    return Finding("expression", select, sentence, output.line, fault.whole_sql)


def _too_fine(
    rows: Suspects, keys: list[exp.Expr], grain: list[exp.Expr], verb: str, line: int, follow: Follow
) -> Finding:
    select, fault = rows.select, rows.fault
    assert fault
    seen, _ = rows.read([*keys, *grain], sorted_by=len(keys))
    groups = by_key(seen, len(keys))
    varying = [
        term
        for at, term in enumerate(grain)
        if any(len({row[at] for row in group}) > 1 or group[0][at] is UNWRITABLE for group in groups.values())
    ]
    if not select.is_grouped and (collapsed := _collapsed(rows, fault, keys)):
        return collapsed
    owners = list(dict.fromkeys(source for source, _ in select.references(*varying)))
    repeat = repeating_source(rows.inputs(), keys, owners, select.references(*varying)) if owners else None
    if repeat and repeat.fault:
        upstream = follow(replace(repeat.fault, rekeyed=True))
        # What is summed, counted or ranked is expected to have many rows for a key.
        folded = [call for output in select.outputs for call in aggregates(output.expression)]
        measured = {source for source, _ in select.references(*folded)}
        is_folded = bool(folded) and (repeat.source in measured or not measured or len(select.sources) == 1)
        # One row for each of all its columns is only a DISTINCT.
        plain = [output.expression for output in select.outputs if not output.expression.find(exp.Window)]
        is_ranked = verb.startswith("keeps") and not set(select.references(*plain)) <= set(
            select.references(*grain)
        )
        if is_declared_unique(upstream) if is_ranked else was_meant_to_be_unique(upstream, is_folded):
            return upstream
    joined_in = repeat and repeat.source not in {source for source, _ in select.references(*keys)}
    if repeat and joined_in and verb == "selects distinct":
        return _fan_out(fault, select, repeat)
    names, key = [_name(select, term) for term in grain], show_list(fault.focus)
    listed = show_list(names) if len(names) <= 5 else f"{len(names)} columns"
    if varying:
        differing = show_list(_name(select, term) for term in varying[:3])
        sentence = (
            f"{select.place} {verb} {listed}, so {key} {fault.examples} comes once for each {differing}"
        )
    else:
        sentence = (
            f"{select.place} ranks the rows of each {listed}, and keeps all that tie for {fault.examples}"
        )
    evidence = fault.whole_sql
    if any(all(term != output.expression for output in select.outputs) for term in varying):
        shown = dict(zip(fault.focus, keys, strict=True)) | {_name(select, term): term for term in varying}
        evidence = rows.sql(list(shown.values()), list(shown))
    finer_by = tuple(output.name for output in select.outputs if output.expression in varying)
    return Finding("grouping", select, sentence, select.scope.source_line(line), evidence, finer_by=finer_by)


def _collapsed(rows: Suspects, fault: Fault, keys: list[exp.Expr]) -> Finding | None:
    """The expression to blame, if it makes one key of different values."""
    select = rows.select
    computed = [name for name, key in zip(fault.focus, keys, strict=True) if not select.plain_column(key)]
    inputs = select.references(*keys)
    # A merged column of a full join, or a constant among the parts of a key, changes nothing.
    changing = [
        output
        for output in map(select.output, computed)
        if output.text and not isinstance(select.catalog.expression(output.text).unalias(), exp.Column)
        if select.references(output.expression) or not inputs
    ]
    if not changing:
        return None
    seen, _ = rows.read([*keys, *(source.column(name) for source, name in inputs)], sorted_by=len(keys))
    groups = by_key(seen, len(keys))
    merged = [
        key
        for key, group in groups.items()
        if len(set(group)) == len(group) or all(value is None for row in group for value in row)
    ]
    if len(merged) * 2 <= len(groups):
        return None
    output = changing[0]
    given = (
        f"different values of {show_list(dict.fromkeys(name for _, name in inputs))}"
        if inputs
        else "every row"
    )
    if all(value is None for row in groups[merged[0]] for value in row) and inputs:
        given = f"every null in {show_list(name for _, name in inputs)}"
    sentence = (
        f"In {select.place}, `{shorten(output.text)}` gives the same key, {fault.examples}, for {given}"
    )
    return Finding(
        "expression", select, sentence, output.line, rows.evidence(inputs, (output.expression, output.name))
    )


def _fan_out(fault: Fault, select: Select, repeat: Repeat) -> Finding:
    source = repeat.source
    join = source if source.position else select.sources[1]
    if not source.position:
        joins = (
            s
            for s in select.sources
            if any(o is source for o, _ in select.references(*select.join_condition(s)))
        )
        join = next(joins, join)
    condition = shorten(join.item.condition)
    how = f" {condition}" if condition and not condition.endswith("…") else ""
    many = "several rows" + (
        f" for {show_list(repeat.fault.focus)} {repeat.fault.examples}" if repeat.fault else " that match"
    )
    key = show_list(fault.focus)
    sentence = f"In {select.place}, the join{how} repeats {key}, because {source.label} has {many}"
    has_rows = repeat.fault and source.block.columns
    evidence = repeat.fault.sql if repeat.fault and has_rows else fault.whole_sql
    # Without an equality, a join may be meant to make a grid, such as shops by days.
    is_grid = not any(isinstance(part, exp.EQ) for part in select.join_condition(join))
    added = [
        output.name
        for output in select.outputs
        if {s for s, _ in select.references(output.expression)} == {source}
    ]
    line = select.scope.source_line(join.item.line)
    return Finding("fan_out", select, sentence, line, evidence, finer_by=tuple(added) if is_grid else ())


def _made_by_function(fault: Fault, select: Select) -> Finding:
    if output := select.multiplying_output:
        sentence = f"In {select.place}, `{shorten(output.text)}` makes several rows of one"
        return Finding("fan_out", select, sentence, output.line, fault.whole_sql)
    for source in select.sources[1:]:
        if isinstance(source.block, Opaque) and not source.block.columns:
            return _fan_out(fault, select, Repeat(source, 0, None))
    raise NotUnderstood("the repeated rows cannot be found in what it reads")


def _computed_from_other_rows(rows: Suspects, fault: Fault) -> Finding:
    select = rows.select
    outputs = list(map(select.output, fault.focus))
    numbered = [output for output in outputs if output.expression.find(exp.Window, exp.Query, exp.AggFunc)]
    window = numbered[0].expression.unnest()
    if len(numbered) == 1 and isinstance(window, exp.Window) and isinstance(window.this, exp.RowNumber):
        others = select.references(*(output.expression for output in outputs if output is not numbered[0]))
        partition = select.references(*window.args.get("partition_by") or ())
        if extra := [name for source, name in partition if (source, name) not in others]:
            sentence = (
                f"In {select.place}, `{shorten(numbered[0].text)}` starts again for each {show_list(extra)}"
            )
            return Finding("expression", select, sentence, numbered[0].line, fault.whole_sql)
    is_rank = isinstance(window, exp.Window) and isinstance(window.this, exp.Rank | exp.DenseRank)
    # Copies of one row tie too, and then the fault is in what copied it.
    if is_rank and len(select.sources) == 1 and _are_different_things(rows, fault):
        sentence = f"In {select.place}, `{shorten(numbered[0].text)}` gives rows that tie the same rank"
        return Finding("expression", select, sentence, numbered[0].line, fault.whole_sql)
    raise NotUnderstood(f"{numbered[0].name} is computed from several rows")


def _are_different_things(rows: Suspects, fault: Fault) -> bool:
    """Whether a column named like a key tells the rows of each repeated key apart."""
    outputs = rows.select.outputs
    ids = [output.expression for output in outputs if is_named_as_key(output.name)]
    seen, _ = rows.read([*(rows.select.output(name).expression for name in fault.focus), *ids])
    return len(set(seen)) == len(seen)


def _name(select: Select, term: exp.Expr) -> str:
    """What the user calls a resolved expression."""
    if column := select.plain_column(term):
        return column[1]
    named = (output.name for output in select.outputs if output.expression.unnest() == term.unnest())
    bare = replace_columns(term, lambda column: exp.column(column.name))
    return next(named, None) or shorten(select.catalog.write(bare), 40)
