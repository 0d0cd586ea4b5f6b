"""Recognises the ways in which a SELECT keeps only the first rows of each key."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from sqlglot import exp

from minidbt.analysis.expressions import conjuncts
from minidbt.analysis.grammar import NotUnderstood
from minidbt.analysis.rowsets import NodeTable, RowSet
from minidbt.analysis.select import Select
from minidbt.debugger import causes
from minidbt.debugger.tracing.duplicates.grouping import Grain
from minidbt.debugger.tracing.faults import Fault, Finding
from minidbt.debugger.tracing.suspect_rows import SuspectRows

_RANKS = (exp.RowNumber, exp.Rank, exp.DenseRank)


def first_row_grains(fault: Fault, select: Select) -> Iterator[Grain]:
    """Each list of columns by which a select keeps one row of several, with DISTINCT ON or with a rank."""
    if select.has_distinct_on:
        on = select.grammar.parse(f"select {select.parts.distinct} 1").args["distinct"].args["on"]
        terms = [select.resolve_key(term) for term in on.expressions]
        yield Grain("first row", terms, select.parts.items[0].line)
    if qualify := select.condition("qualify"):
        for part in conjuncts(qualify):
            if _ranks_kept(part) == 1 and (partition := _partition(part.this)):
                yield Grain("first row", partition, select.clauses["qualify"].line)
    # A rank that a filter downstream has looked at, and that is 1 in all the rows that passed.
    for at, output in enumerate(map(select.output, fault.columns)):
        is_first = at >= len(fault.focus) and all(row[at] == 1 for row in fault.values.rows)
        if is_first and (partition := _partition(output.expression)):
            line = next((item.line for item in select.parts.items if item.text == output.text), 1)
            yield Grain("first row", partition, line)


def keeps_several_ranks(rows: SuspectRows, fault: Fault, keys: list[exp.Expr]) -> Finding | None:
    """The filter to blame, if it lets more than the first row of each key through, as `rank <= 2` does."""
    select = rows.select
    key_names = {name.lower() for name in (*fault.focus, *select.column_names(*keys))}
    for clause in ("where", "qualify"):
        condition = select.condition(clause)
        if condition is None:
            continue
        for part in conjuncts(condition):
            ranks = _ranks_kept(part)
            if ranks <= 1:
                continue
            partition = _partition(_definition(select, part.this))
            names = {column.name.lower() for term in partition for column in term.find_all(exp.Column)}
            if not names or not names <= key_names:
                continue
            ranked, _ = rows.read([*keys, part.this], sorted_by=len(keys))
            if len(set(ranked)) == len(ranked):  # the rank alone tells the rows of a key apart
                cause = causes.KeepsSeveralRanks(ranks, sorted(names), fault.examples)
                line = select.scope.source_line(select.clauses[clause].line)
                finer_by = tuple(select.column_names(part.this))
                return Finding(cause, select, line, fault.whole_sql, finer_by=finer_by)
    return None


def _ranks_kept(condition: exp.Expr) -> int:
    """3 for `x <= 3`, and 0 for a condition of any other form."""
    if not isinstance(condition, exp.EQ | exp.LTE | exp.LT) or not condition.expression.is_int:
        return 0
    bound = int(condition.expression.to_py())
    if isinstance(condition, exp.LTE):
        return bound
    if isinstance(condition, exp.LT):
        return bound - 1
    return 1 if bound == 1 else 0


def _partition(term: exp.Expr) -> list[exp.Expr]:
    """The PARTITION BY of a ranking function. Empty for any other expression."""
    window = term.unnest()
    if isinstance(window, exp.Window) and isinstance(window.this, _RANKS):
        return window.args.get("partition_by") or []
    return []


def _definition(select: Select, term: exp.Expr) -> exp.Expr:
    """What a column stands for, in the CTE, subquery or model that computes it."""
    passed: set[RowSet] = set()
    with suppress(NotUnderstood):
        while column := select.plain_column(term):
            rowset = column[0].rowset
            inner = rowset.resolver.made_from(rowset) if isinstance(rowset, NodeTable) else rowset
            if not isinstance(inner, Select) or inner in passed:
                break
            passed.add(inner)
            select = inner
            term = inner.output(column[1]).expression
    return term
