"""Reads from a test's own SQL what it looks for: repeated keys, orphans, or wrong values."""

from __future__ import annotations

from itertools import permutations

from sqlglot import exp

from minidbt.analysis.expressions import conjuncts
from minidbt.analysis.grammar import NotUnderstood
from minidbt.analysis.keys import as_key
from minidbt.analysis.rowsets import RowSet
from minidbt.analysis.select import Select
from minidbt.debugger.tracing.faults import Fault, Finding, as_function
from minidbt.debugger.tracing.samples import exists
from minidbt.debugger.tracing.start.first_fault import NothingFails, repeated_rows
from minidbt.debugger.tracing.start.orphans import trace_orphans
from minidbt.debugger.tracing.suspect_rows import SuspectRows, flag
from minidbt.debugger.tracing.values.comparisons import as_outputs, trace_comparison
from minidbt.debugger.tracing.values.in_select import trace_value
from minidbt.debugger.tracing.walk import follow

_NO_COLUMN = "the test's SQL does not single out a column whose values could be followed"


def trace_by_sql(rowset: RowSet, column: str | None) -> Finding:
    """`rowset` is what the test selects, and `column` the one that it is declared on, if any."""
    while isinstance(rowset, Select) and rowset.passes_rows_through:
        rowset = rowset.sources[0].rowset
    if not isinstance(rowset, Select) or not rowset.node.is_test:
        raise NotUnderstood(_NO_COLUMN)
    if not exists(rowset, f"select 1 as one from {rowset.from_sql}"):
        raise NothingFails
    if sides := _anti_join(rowset):
        return trace_orphans(*sides)
    if len(rowset.sources) != 1:
        raise NotUnderstood(_NO_COLUMN)
    step = _repeated_groups(rowset) if rowset.is_grouped else _wrong_columns(rowset, column)
    return follow(step) if isinstance(step, Fault) else step


def _anti_join(select: Select) -> tuple[RowSet, RowSet] | None:
    """The child's keys and the parent's, if the test selects the rows that have no parent."""
    where = select.condition("where")
    if where is None or not _only_filters(select) or len(select.sources) not in (1, 2):
        return None
    write = select.grammar.write
    child = select.sources[0]
    parts = conjuncts(where)
    recognise = _without_match if len(select.sources) == 2 else _not_among
    for part in parts:
        found = recognise(select, part)
        if found is None:
            continue
        child_key, parent_sql = found
        others = [other for other in parts if other is not part]
        if select.sources_of(child_key, *others) != [child]:
            continue
        parent = select.resolver.of_sql(select.scope, parent_sql)
        if not select.resolver.columns_of(f"select * from {parent.from_sql}"):
            return None  # it reads more of the child's row than the key, and cannot be run alone
        chosen = " and ".join(f"({write(other)})" for other in others) or "1 = 1"
        child_sql = f"select {write(child_key)} as tested from {child.sql()} where {chosen}"
        return select.resolver.of_sql(select.scope, child_sql), parent
    return None


def _only_filters(select: Select) -> bool:
    """Whether it has no clause but WHERE, ORDER BY and LIMIT."""
    return set(select.clauses) <= {"where", "tail"}


def _without_match(select: Select, part: exp.Expr) -> tuple[exp.Expr, str] | None:
    """The child's key and SQL for the parent's, from `left join p on p.id = c.id where p.id is null`."""
    parent = select.sources[1]
    write = select.grammar.write
    on = select.join_condition(parent)
    is_null = (
        isinstance(part, exp.Is) and isinstance(part.expression, exp.Null) and not part.args.get("negate")
    )
    if "left" in parent.item.join and is_null and len(on) == 1 and isinstance(on[0], exp.EQ):
        for own, other in permutations(on[0].iter_expressions()):
            column = select.plain_column(other)
            if column and column[0] is parent and column == select.plain_column(part.this):
                return own, f"select {write(other)} as tested from {parent.sql()}"
    return None


def _not_among(select: Select, part: exp.Expr) -> tuple[exp.Expr, str] | None:
    """The same from `id not in (select id from p)` or `not exists (select 1 from p where p.id = c.id)`."""
    if not isinstance(part, exp.Not):
        return None
    negated = part.this.unnest()
    inner = negated.find(exp.Select)
    if not isinstance(negated, exp.In | exp.Exists) or inner is None:
        return None
    parent = inner.copy()

    def selecting(key: exp.Expr) -> str:
        return select.grammar.write(parent.select(key.as_("tested"), append=False))

    if isinstance(negated, exp.In):
        return negated.this, selecting(parent.expressions[0].unalias())
    if not parent.args.get("where"):
        return None
    for link in conjuncts(parent.args["where"].this):
        if not isinstance(link, exp.EQ):
            continue
        for own, other in permutations(link.iter_expressions()):
            if isinstance(own, exp.Column) and own.table and select.plain_column(own):
                link.replace(exp.true())  # so that the subquery gives all of the parent's keys
                return select.resolve(own), selecting(other.copy())
    return None


def _repeated_groups(select: Select) -> Fault:
    """The fault that `group by ... having count(*) > 1` looks for."""
    if not _asks_for_several_rows(select.condition("having")) or not select.group_keys:
        raise NotUnderstood(_NO_COLUMN)
    items = []
    for at, key in enumerate(select.group_keys):
        name = key.unnest().name if select.plain_column(key) else f"key_{at}"
        items.append(f"{select.grammar.write(key)} as {select.adapter.quote(name)}")
    sql = f"select {', '.join(items)} from {select.from_clause()}"
    if where := select.clauses.get("where"):
        sql += f" where {where.text}"
    keys = select.resolver.of_sql(select.scope, sql)
    return repeated_rows(keys, keys.columns)


def _asks_for_several_rows(having: exp.Expr | None) -> bool:
    """True for `count(*) > 1`, `count(*) <> 1` and `count(*) >= 2`."""
    if not isinstance(having, exp.GT | exp.NEQ | exp.GTE):
        return False
    counted = having.this.unnest()
    if not isinstance(counted, exp.Count) or counted.find(exp.Distinct, exp.Case, exp.If):
        return False
    bound = "2" if isinstance(having, exp.GTE) else "1"
    return bool(having.expression.name == bound)


def _wrong_columns(select: Select, column: str | None) -> Fault | Finding:
    """The first step for a test that filters one relation: its WHERE clause has the rule."""
    where = select.condition("where")
    if where is None or where.find(exp.Query) or not _only_filters(select):
        raise NotUnderstood(_NO_COLUMN)
    columns = select.references(where)
    parts = conjuncts(where)
    declared = [(source, name) for source, name in columns if as_key([name]) == as_key([column])]
    candidates = declared or columns
    compared = [part for part in parts if len(select.references(part)) > 1]
    # The rule is the conditions on the one tested column, or else the one condition that compares columns.
    # The others only choose which rows are tested.
    if len(candidates) == 1:
        about = [part for part in parts if candidates[0] in select.references(part)]
    elif len(compared) == 1:
        about = compared
    else:
        raise NotUnderstood(_NO_COLUMN)
    judged = select.references(*about)
    if any(_is_made_of_many_rows(source.rowset, name) for source, name in judged):
        raise NotUnderstood("the test judges several rows together, and any may be wrong")
    terms = [source.column(name) for source, name in judged]
    rows = SuspectRows(select, None)
    outputs = as_outputs(select, terms)
    rule = as_function(select, exp.and_(*about), terms)
    if len(outputs) > 1:
        return trace_comparison(rows, outputs, rule)
    is_null, rows = rows.commonest(flag(f"{rows.write(terms[0])} is null"))
    return trace_value(rows, outputs[0], None if is_null else rule)


def _is_made_of_many_rows(rowset: RowSet, name: str) -> bool:
    """Whether the test's own SQL makes a column by grouping or joining, so that it is no one row's value."""
    if not rowset.node.is_test:
        return False
    if not isinstance(rowset, Select) or rowset.is_grouped or len(rowset.sources) > 1:
        return True
    inputs = rowset.references(rowset.output(name).expression)
    return not inputs or any(_is_made_of_many_rows(source.rowset, column) for source, column in inputs)
