"""Enforced contracts: a model's columns against those that it declares, and constraints in its table."""

from __future__ import annotations

from collections.abc import Sequence

from minidbt.adapters.base.column import Column
from minidbt.adapters.base.conversions import altered_sql, insert_may_alter
from minidbt.adapters.base.relation import Relation
from minidbt.context.node_context import NodeContext
from minidbt.context.run_context import RunContext
from minidbt.context.run_time_macros import while_parsing
from minidbt.errors import Problem, ProjectError, did_you_mean
from minidbt.materialize.keys import column_named
from minidbt.resources.config import as_list
from minidbt.resources.nodes import ColumnInfo, Json
from minidbt.templating.macros import builtins

_KEYWORDS = {
    "not_null": "not null", "unique": "unique", "primary_key": "primary key", "foreign_key": "foreign key",
    "check": "check", "custom": "",
}  # fmt: skip


def columns_of_query(context: RunContext, sql: str) -> list[Column]:
    if header := context.node.raw_config.get("sql_header"):
        context.connection.execute(header)
    return context.adapter.query_columns(context.connection, sql)


@while_parsing(gives=[])
def get_column_schema_from_query(
    context: RunContext, select_sql: str, select_sql_header: str | None = None
) -> list[Column]:
    return context.adapter.query_columns(context.connection, select_sql)


def promised_columns(context: RunContext) -> list[Column]:
    """The declared columns, as the warehouse describes them."""
    adapter = context.adapter
    declared = context.node.columns.values()
    if not declared:
        raise ProjectError("The contract is enforced, but the model declares no columns.")
    if untyped := [column.name for column in declared if not column.data_type]:
        raise ProjectError(f"The contract is enforced, but these have no data_type: {', '.join(untyped)}.")
    # The warehouse knows which spellings mean the same name or type.
    nulls = (f"{adapter.functions.cast('null', _type(context, c))} as {_name(context, c)}" for c in declared)
    return adapter.query_columns(context.connection, f"select {', '.join(nulls)}")


def with_declared_type(context: NodeContext, column: Column) -> Column:
    """A column of the query, as it has to be added to the table."""
    if context.node.has_contract:
        adapter = context.adapter
        for declared in context.node.columns.values():
            if adapter.stored_name(declared.name, bool(declared.quote)) == adapter.stored_name(column.name):
                return type(column).from_description(column.name, _type(context, declared))
    return column


@while_parsing(gives="")
def get_assert_columns_equivalent(context: RunContext, sql: str) -> str:
    adapter = context.adapter
    wanted = {adapter.stored_name(column.name): column for column in promised_columns(context)}
    given = {adapter.stored_name(column.name): column for column in columns_of_query(context, sql)}
    faults = [f"{c.name} is not in the contract" for key, c in given.items() if key not in wanted]
    for key, column in wanted.items():
        if key not in given:
            faults.append(f"{column.name} is not in the query")
        elif adapter.typed_columns and not given[key].has_type_of(column):
            faults.append(f"{column.name} is {given[key].sql_type}, and should be {column.sql_type}")
    if faults:
        raise ProjectError(f"The model breaks its contract: {'; '.join(faults)}.")
    return ""


def contracted_table_sql(context: RunContext, relation: Relation, sql: str) -> str:
    adapter = context.adapter
    config = context.node.raw_config
    definitions = _definitions(context)
    if adapter.typed_columns:
        pairs = paired_columns(adapter.query_columns(context.connection, sql), promised_columns(context))
        # This runs the query a second time, so it is kept to what the insert might not refuse itself.
        doubtful = [(column, into) for column, into in pairs if insert_may_alter(adapter, column, into)]
        refuse_altered_values(context, f"(\n{sql}\n)", doubtful)
    fill = context.call("get_select_subquery", sql)
    if adapter.needs_one_statement(config):
        return adapter.create_declared_table_sql(relation, f"({', '.join(definitions)})", fill, config)
    create = adapter.create_empty_table_sql(relation, definitions, config)
    return f"{create};\ninsert into {relation.render()} ({get_column_names(context)})\n{fill}"


def paired_columns(given: Sequence[Column], promised: Sequence[Column]) -> list[tuple[Column, Column]]:
    """Each column of the query, with the contract's column of that name."""
    return [(column, into) for column in given if (into := column_named(column.name, promised))]


def refuse_altered_values(context: RunContext, rows: str, pairs: Sequence[tuple[Column, Column]]) -> None:
    """Fail if a declared type would round or cut a value. `rows` is a table or subquery, read once."""
    conditions = {}
    for column, into in pairs:
        if condition := altered_sql(context.adapter, column, into):
            conditions[condition] = into
    if not conditions:
        return
    cases = " ".join(f"when {condition} then {place}" for place, condition in enumerate(conditions))
    altered = " or ".join(f"({condition})" for condition in conditions)
    found = context.connection.query(f"select case {cases} end from {rows} as probed where {altered} limit 1")
    for (place,) in found.data:
        into = list(conditions.values())[int(place)]
        raise ProjectError(
            f"The model breaks its contract: values of {into.name} would be altered to fit {into.sql_type}.",
            hint="Round or shorten them in the query, or declare a type that holds them.",
        )


def get_column_names(context: NodeContext) -> str:
    return ", ".join(_name(context, column) for column in context.node.columns.values())


def get_select_subquery(context: NodeContext, sql: str) -> str:
    return f"select {get_column_names(context)} from (\n{sql}\n) as model_subq"


@while_parsing(gives="")
def get_table_columns_and_constraints(context: RunContext) -> str:
    return f"({', '.join(_definitions(context))})"


def _definitions(context: RunContext) -> list[str]:
    definitions = []
    for column in context.node.columns.values():
        own = [_constraint(context, c, on_column=True) for c in column.constraints if _supported(context, c)]
        definitions.append(" ".join([_name(context, column), _type(context, column), *own]))
    shared = context.node.details.get("constraints", ())
    return definitions + [_constraint(context, c, on_column=False) for c in shared if _supported(context, c)]


def _supported(context: RunContext, constraint: Json) -> bool:
    kind = str(constraint["type"])
    adapter = context.adapter
    if kind not in _KEYWORDS:
        raise ProjectError(f"There is no constraint '{kind}'.", hint=did_you_mean(kind, _KEYWORDS))
    if kind == "custom" or kind in adapter.enforced_constraints:
        return True
    declared = kind in adapter.unenforced_constraints
    if constraint.get("warn_unenforced" if declared else "warn_unsupported", True):
        name = "ConstraintNotEnforced" if declared else "ConstraintNotSupported"
        message = f"{adapter.type} does not {'enforce' if declared else 'support'} the constraint '{kind}'."
        context.warn(Problem(message, context.node.file, hint="A data test can check it.", name=name))
    return declared


def _constraint(context: RunContext, constraint: Json, on_column: bool) -> str:
    kind = constraint["type"]
    expression = str(constraint.get("expression") or "")
    columns = ", ".join(as_list(constraint.get("columns")))
    if kind in ("check", "custom"):
        if not expression:
            raise ProjectError(f"A '{kind}' constraint needs an 'expression'.")
        clause = f"check ({expression})" if kind == "check" else expression
    elif not (on_column or columns):
        raise ProjectError(f"A model's '{kind}' constraint needs 'columns'.")
    elif kind == "foreign_key":
        own = "" if on_column else f"foreign key ({columns}) "
        clause = f"{own}references {_referenced(context, constraint)}"
    elif on_column:
        clause = f"{_KEYWORDS[kind]} {expression}"
    elif kind == "not_null":
        clause = f"check ({' and '.join(f'{c} is not null' for c in as_list(constraint['columns']))})"
    else:
        clause = f"{_KEYWORDS[kind]} {expression} ({columns})"
    named = constraint.get("name") and not on_column
    return f"constraint {constraint['name']} {clause}" if named else clause.strip()


def _referenced(context: RunContext, constraint: Json) -> str:
    if not constraint.get("to"):
        if not constraint.get("expression"):
            raise ProjectError("A 'foreign_key' constraint needs 'to' and 'to_columns'.")
        return str(constraint["expression"])
    table = context.adapter.referenced_name(context.evaluate(f"{{{{ {constraint['to']} }}}}"))
    columns = ", ".join(as_list(constraint.get("to_columns")))
    return f"{table} ({columns})" if columns else table


def _name(context: NodeContext, column: ColumnInfo) -> str:
    return context.adapter.quote(column.name) if column.quote else column.name


def _type(context: NodeContext, column: ColumnInfo) -> str:
    aliased = context.node.raw_config.get("contract", {}).get("alias_types", True)
    return str(context.adapter.column_class.translate_type(column.data_type) if aliased else column.data_type)


MACROS = builtins(
    get_assert_columns_equivalent, get_column_names, get_select_subquery, get_table_columns_and_constraints
) | builtins(get_column_schema_from_query, dispatched=False)
