"""Reads from a test's own SQL what it looks for: repeated keys, orphans, or wrong values."""

from __future__ import annotations

from itertools import permutations

from sqlglot import exp

from minidbt.analysis.expressions import conjuncts
from minidbt.analysis.keys import as_key
from minidbt.analysis.rowsets import Block, NotUnderstood
from minidbt.analysis.select import Select
from minidbt.debugger.tracing.faults import Fault, Finding, as_function
from minidbt.debugger.tracing.samples import exists
from minidbt.debugger.tracing.start.first_fault import NothingFails, repeated_rows
from minidbt.debugger.tracing.start.orphans import trace_orphans
from minidbt.debugger.tracing.suspect_rows import Suspects, flag
from minidbt.debugger.tracing.values.comparisons import as_outputs, trace_comparison
from minidbt.debugger.tracing.values.in_select import trace_value
from minidbt.debugger.tracing.walk import follow

_NO_COLUMN = "the test's SQL does not single out a column whose values could be followed"


def trace_by_shape(block: Block, column: str | None) -> Finding:
    while isinstance(block, Select) and block.passes_rows_through:
        block = block.sources[0].block
    if not isinstance(block, Select) or not block.node.is_test:
        raise NotUnderstood(_NO_COLUMN)
    if not exists(block, f"select 1 as one from {block.from_sql}"):
        raise NothingFails
    if sides := _anti_join(block):
        return trace_orphans(*sides)
    if len(block.sources) != 1:
        raise NotUnderstood(_NO_COLUMN)
    step = _repeated_groups(block) if block.is_grouped else _wrong_columns(block, column)
    return follow(step) if isinstance(step, Fault) else step


def _block(select: Select, sql: str) -> Block:
    return select.catalog.block(select.scope, select.catalog.outline(sql))


def _anti_join(select: Select) -> tuple[Block, Block] | None:
    """The child's keys and the parent's, if the test selects the rows that have no parent."""
    where = select.condition(select.clauses.get("where"))
    if where is None or set(select.clauses) - {"where", "tail"} or len(select.sources) not in (1, 2):
        return None
    write, child, parts = select.catalog.write, select.sources[0], conjuncts(where)
    for part in parts:
        others = [other for other in parts if other is not part]
        found = _without_match(select, part) if len(select.sources) == 2 else _not_among(select, part)
        if found and {source for source, _ in select.references(found[0], *others)} == {child}:
            chosen = " and ".join(f"({write(other)})" for other in others) or "1 = 1"
            keys = f"select {write(found[0])} as tested from {child.sql()} where {chosen}"
            parent = _block(select, found[1])
            # A parent that reads more of the child's row cannot be run alone.
            return (
                (_block(select, keys), parent)
                if select.catalog.columns_of(f"select * from {parent.from_sql}")
                else None
            )
    return None


def _without_match(select: Select, part: exp.Expr) -> tuple[exp.Expr, str] | None:
    """The child's key and SQL for the parent's, from `left join p on p.id = c.id where p.id is null`."""
    parent, write = select.sources[1], select.catalog.write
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
    negated = part.this.unnest() if isinstance(part, exp.Not) else None
    inner = negated.find(exp.Select) if isinstance(negated, exp.In | exp.Exists) else None
    if negated is None or inner is None:
        return None
    parent, write = inner.copy(), select.catalog.write
    if isinstance(negated, exp.In):
        return negated.this, write(parent.select(parent.expressions[0].unalias().as_("tested"), append=False))
    for link in conjuncts(parent.args["where"].this) if parent.args.get("where") else ():
        for own, other in permutations(link.iter_expressions()) if isinstance(link, exp.EQ) else ():
            if isinstance(own, exp.Column) and own.table and select.plain_column(own):
                link.replace(exp.true())
                return select.resolve(own), write(parent.select(other.copy().as_("tested"), append=False))
    return None


def _repeated_groups(select: Select) -> Fault:
    having = select.condition(select.clauses.get("having"))
    counted = having.this.unnest() if isinstance(having, exp.GT | exp.NEQ | exp.GTE) else None
    bound = "2" if isinstance(having, exp.GTE) else "1"
    counts_rows = isinstance(counted, exp.Count) and not counted.find(exp.Distinct, exp.Case, exp.If)
    if not (having and counts_rows and having.expression.name == bound and select.group_keys):
        raise NotUnderstood(_NO_COLUMN)
    catalog = select.catalog
    names = [
        key.unnest().name if select.plain_column(key) else f"key_{at}"
        for at, key in enumerate(select.group_keys)
    ]
    quote = catalog.adapter.quote
    items = [
        f"{catalog.write(key)} as {quote(name)}" for key, name in zip(select.group_keys, names, strict=True)
    ]
    where = f" where {select.clauses['where'].text}" if "where" in select.clauses else ""
    block = _block(select, f"select {', '.join(items)} from {select.from_clause()}{where}")
    return repeated_rows(block, block.columns)


def _wrong_columns(select: Select, column: str | None) -> Fault | Finding:
    where = select.condition(select.clauses.get("where"))
    if where is None or where.find(exp.Query) or set(select.clauses) - {"where", "tail"}:
        raise NotUnderstood(_NO_COLUMN)
    columns, parts = select.references(where), conjuncts(where)
    named = [found for found in columns if as_key([found[1]]) == as_key([column])]
    compared = [part for part in parts if len(select.references(part)) > 1]
    # The other conditions only choose which rows are tested.
    if len(named or columns) == 1:
        about = [part for part in parts if (named or columns)[0] in select.references(part)]
    elif len(compared) == 1:
        about = compared
    else:
        raise NotUnderstood(_NO_COLUMN)
    judged = select.references(*about)
    if any(_is_made_of_many_rows(source.block, name) for source, name in judged):
        raise NotUnderstood("the test judges several rows together, and any may be wrong")
    terms = [source.column(name) for source, name in judged]
    rows, outputs = Suspects(select, None), as_outputs(select, terms)
    rule = as_function(select, exp.and_(*about), terms)
    if len(outputs) > 1:
        return trace_comparison(rows, outputs, rule)
    is_null, rows = rows.commonest(flag(f"{rows.write(terms[0])} is null"))
    return trace_value(rows, outputs[0], None if is_null else rule)


def _is_made_of_many_rows(block: Block, name: str) -> bool:
    """By the test's own SQL."""
    if not block.node.is_test:
        return False
    if not isinstance(block, Select) or block.is_grouped or len(block.sources) > 1:
        return True
    inputs = block.references(block.output(name).expression)
    return not inputs or any(_is_made_of_many_rows(source.block, column) for source, column in inputs)
