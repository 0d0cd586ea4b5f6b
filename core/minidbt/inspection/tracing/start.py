"""Reads from a test what is wrong with which column, and starts the trace."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from sqlglot import exp

from minidbt.inspection.blocks import Block, NotUnderstood, Stored
from minidbt.inspection.catalog import Catalog
from minidbt.inspection.expressions import conjuncts
from minidbt.inspection.failing import accepted_list, built_in_kind
from minidbt.inspection.select_block import Output, Select
from minidbt.inspection.tracing.faults import Fault, Finding, Rule
from minidbt.inspection.tracing.grain import reconsider_input
from minidbt.inspection.tracing.missing import where_lost
from minidbt.inspection.tracing.samples import Values, read
from minidbt.inspection.tracing.suspects import Suspects
from minidbt.inspection.tracing.values import trace_value
from minidbt.inspection.tracing.walk import follow
from minidbt.resources.nodes import Node

_HOLE = "_why_tested"
_NO_COLUMN = "the test's SQL does not single out a column whose values could be followed"


class NothingFails(Exception):
    """The test selects no rows."""


def trace_test(catalog: Catalog, test: Node) -> Finding:
    kind = built_in_kind(catalog.viewer, test)
    arguments = catalog.viewer.test_arguments(test) if test.test else {}
    column, model = arguments.get("column_name"), arguments.get("model")
    is_reference = (
        test.test and test.test.name.startswith("relationships") and {"to", "field"} <= set(arguments)
    )
    if column and is_reference and (kind or (test.test and test.test.name != "relationships")):
        return _orphans(catalog, test, arguments)
    if column and test.test and test.test.name == "expect_column_values_to_be_in_set":
        return _outside_set(catalog, test, arguments)
    if not column or kind is None:
        return _by_shape(catalog.body(test), column)
    tested = _select(catalog, test, f"select {column} as tested from {model}")
    name = tested.columns[0]
    if kind == "unique":
        fault = _repeated(tested, [name], f"where {catalog.adapter.quote(name)} is not null")
        return reconsider_input(follow(fault))
    if kind == "not_null":
        return follow(_breaking(tested, None))
    accepted = accepted_list(catalog.viewer, arguments)
    return follow(_breaking(tested, lambda sql: f"({sql}) not in ({accepted})"))


def _outside_set(catalog: Catalog, test: Node, arguments: dict[str, Any]) -> Finding:
    """dbt_expectations' form of accepted_values, which is written as a join."""
    write = catalog.adapter.literal if arguments.get("quote_values", True) else str
    accepted = ", ".join(write(str(value)) for value in arguments.get("value_set") or ())
    where = f" where {arguments['row_condition']}" if arguments.get("row_condition") else ""
    sql = f"select {arguments['column_name']} as tested from {arguments['model']}{where}"
    return follow(
        _breaking(_select(catalog, test, sql), lambda sql: f"({sql}) is null or ({sql}) not in ({accepted})")
    )


def _select(catalog: Catalog, test: Node, sql: str) -> Block:
    """A block for SQL that can name what the test can."""
    scope = replace(catalog.scope_of(catalog.viewer.compile(test)), source_line=lambda line: test.line)
    return catalog.block(scope, catalog.outline(sql))


def _values(block: Block, sql: str) -> Values:
    rows, more = read(block, sql)
    if not rows:
        raise NothingFails
    return Values.of(rows, more)


def _repeated(block: Block, names: list[str], where: str = "") -> Fault:
    keys = ", ".join(map(block.catalog.adapter.quote, names))
    sql = f"select {keys} from {block.from_sql} {where} group by {keys} having count(*) > 1 order by {keys}"
    return Fault("duplicate", block, tuple(names), tuple(names), _values(block, sql))


def _breaking(block: Block, rule: Rule | None, sql: str | None = None) -> Fault:
    name = block.columns[0]
    quoted = block.catalog.adapter.quote(name)
    condition = rule(quoted) if rule else f"{quoted} is null"
    values = _values(
        block, sql or f"select distinct {quoted} from {block.from_sql} where {condition} order by 1"
    )
    return Fault("value" if rule else "null", block, (name,), (name,), values, rule)


def _orphans(catalog: Catalog, test: Node, arguments: dict[str, Any]) -> Finding:
    """Either the parent lost the keys on its way, or the child has keys that never had a parent."""

    def side(column: str, table: str, condition: str) -> Block:
        where = f" where {arguments[condition]}" if arguments.get(condition) else ""
        return _select(catalog, test, f"select {arguments[column]} as tested from {arguments[table]}{where}")

    child, parent = side("column_name", "model", "from_condition"), side("field", "to", "to_condition")
    key = catalog.adapter.quote(child.columns[0])
    fault = _breaking(
        child,
        lambda sql: f"({sql}) not in (select {key} from {parent.from_sql} where {key} is not null)",
        f"select distinct child.{key} from ({child.sql}) as child left join ({parent.sql}) as parent\n"
        f"on child.{key} = parent.{key} where child.{key} is not null and parent.{key} is null order by 1",
    )
    search = where_lost(parent, parent.columns[0], fault.values)
    if search.finding is None:
        found = follow(replace(fault, values=replace(search.keys, sampled=fault.values.sampled)))
        if found.cause != "input":
            return found
        return replace(found, sentence=f"{found.sentence}, which {_parent_name(parent)} has never had")
    start = _at_model(fault)
    lacking = [replace(start, lacking_from=hop) for hop in search.path]
    return search.finding.after([start, *lacking])


def _parent_name(block: Block) -> str:
    while isinstance(block, Select) and block.node.is_test:
        block = block.sources[0].block
    return block.place


def _at_model(fault: Fault) -> Fault:
    """The same rows in the tested model, outside the test's own SQL."""
    while isinstance(fault.block, Select) and fault.block.node.is_test:
        step = trace_value(Suspects(fault.block, fault), fault.block.output(fault.focus[0]), fault.rule)
        if isinstance(step, Finding):
            break
        fault = step
    return fault


def _by_shape(block: Block, column: str | None) -> Finding:
    """Any test that selects the groups with several rows, or the rows in which one column is wrong."""
    while isinstance(block, Select) and block.passes_rows_through:
        block = block.sources[0].block
    if not isinstance(block, Select) or not block.node.is_test or len(block.sources) != 1:
        raise NotUnderstood(_NO_COLUMN)
    if not read(block, f"select 1 as one from {block.from_sql}")[0]:
        raise NothingFails
    step = _repeated_groups(block) if block.is_grouped else _wrong_column(block, column)
    return follow(step) if isinstance(step, Fault) else step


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
    rows = catalog.outline(f"select {', '.join(items)} from {select.from_clause()}{where}")
    block = catalog.block(select.scope, rows)
    return _repeated(block, block.columns)


def _wrong_column(select: Select, column: str | None) -> Fault | Finding:
    where = select.condition(select.clauses.get("where"))
    if where is None or where.find(exp.Query) or set(select.clauses) - {"where", "tail"}:
        raise NotUnderstood(_NO_COLUMN)
    columns = select.references(where)
    named = [found for found in columns if found[1].lower() == str(column).strip('"`').lower()]
    if len(named or columns) != 1:
        raise NotUnderstood(_NO_COLUMN)
    source, name = (named or columns)[0]
    # The other conditions only choose which rows are tested.
    about = [part for part in conjuncts(where) if (source, name) in select.references(part)]
    if len(select.references(*about)) > 1 or _is_computed_by_test(source.block, name):
        raise NotUnderstood("the test judges several columns or rows together, and any may be wrong")
    holed = exp.and_(*about).transform(lambda node: exp.var(_HOLE) if isinstance(node, exp.Column) else node)
    pieces = select.catalog.write(holed).split(_HOLE)
    rows, tested = Suspects(select, None), Output(name, source.column(name), "", select.line or 1)
    is_null, rows = rows.commonest(f"case when {rows.write(tested.expression)} is null then 1 else 0 end")
    return trace_value(rows, tested, None if is_null else lambda sql: f"({sql})".join(pieces))


def _is_computed_by_test(block: Block, name: str) -> bool:
    """Whether the test's own SQL makes this column from several, or from many rows."""
    while isinstance(block, Select) and block.node.is_test:
        inputs = block.references(block.output(name).expression)
        if len(inputs) != 1 or block.is_grouped or len(block.sources) > 1:
            return True
        block, name = inputs[0][0].block, inputs[0][1]
    return block.node.is_test and not isinstance(block, Stored)
