"""Recognises the ways in which a SELECT keeps only the first rows of each key."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from sqlglot import exp

from minidbt.analysis.expressions import conjuncts
from minidbt.analysis.rowsets import Block, NotUnderstood, Stored
from minidbt.analysis.select import Select
from minidbt.debugger.explanations import show_list
from minidbt.debugger.tracing.faults import Fault, Finding
from minidbt.debugger.tracing.suspect_rows import Suspects
from minidbt.debugger.tracing.tables.in_table import behind

Grain = tuple[list[exp.Expr], int]  # resolved expressions, and their line in the compiled SQL

_RANKS = (exp.RowNumber, exp.Rank, exp.DenseRank)


def grains(fault: Fault, select: Select) -> Iterator[Grain]:
    """Each list of columns by which a select keeps one row of several."""
    if "(" in select.parts.distinct:
        on = select.catalog.parse(f"select {select.parts.distinct} 1").args["distinct"].args["on"]
        yield [select.resolve_key(term) for term in on.expressions], select.parts.items[0].line
    if qualify := select.condition(select.clauses.get("qualify")):
        for part in conjuncts(qualify):
            if _ranks_kept(part) == 1 and (partition := _partition(part.this)):
                yield partition, select.clauses["qualify"].line
    # A rank that a filter downstream has looked at, and that is 1 in all the rows that passed.
    for at, output in enumerate(map(select.output, fault.columns)):
        is_first = at >= len(fault.focus) and all(row[at] == 1 for row in fault.values.rows)
        if is_first and (partition := _partition(output.expression)):
            yield partition, next((item.line for item in select.parts.items if item.text == output.text), 1)


def several_of_each(rows: Suspects, fault: Fault, keys: list[exp.Expr]) -> Finding | None:
    """The filter to blame, if it lets more than the first row of each key through."""
    select = rows.select
    key_names = {name.lower() for name in (*fault.focus, *(name for _, name in select.references(*keys)))}
    for word in ("where", "qualify"):
        condition = select.condition(select.clauses.get(word))
        for part in conjuncts(condition) if condition else ():
            partition = _partition(_definition(select, part.this)) if _ranks_kept(part) > 1 else []
            names = {column.name.lower() for term in partition for column in term.find_all(exp.Column)}
            if not names or not names <= key_names:
                continue
            ranked, _ = rows.read([*keys, part.this], sorted_by=len(keys))
            if len(set(ranked)) == len(ranked):
                sentence = (
                    f"{select.place} keeps the first {_ranks_kept(part)} rows of each "
                    f"{show_list(sorted(names))}, so {show_list(fault.focus)} {fault.examples} repeats"
                )
                line = select.scope.source_line(select.clauses[word].line)
                finer_by = tuple(name for _, name in select.references(part.this))
                return Finding("grouping", select, sentence, line, fault.whole_sql, finer_by=finer_by)
    return None


def _ranks_kept(condition: exp.Expr) -> int:
    """3 for `x <= 3`, and 0 for a condition of any other form."""
    if not isinstance(condition, exp.EQ | exp.LTE | exp.LT) or not condition.expression.is_int:
        return 0
    bound = int(condition.expression.to_py())
    return int(bound == 1) if isinstance(condition, exp.EQ) else bound - isinstance(condition, exp.LT)


def _partition(term: exp.Expr) -> list[exp.Expr]:
    window = term.unnest()
    is_rank = isinstance(window, exp.Window) and isinstance(window.this, _RANKS)
    return (is_rank and window.args.get("partition_by")) or []


def _definition(select: Select, term: exp.Expr) -> exp.Expr:
    """What a column stands for, in the CTE, subquery or model that computes it."""
    passed: set[Block] = set()
    with suppress(NotUnderstood):
        while column := select.plain_column(term):
            block = column[0].block
            inner = behind(block) if isinstance(block, Stored) else block
            if not isinstance(inner, Select) or inner in passed:
                break
            passed.add(inner)
            select, term = inner, inner.output(column[1]).expression
    return term
