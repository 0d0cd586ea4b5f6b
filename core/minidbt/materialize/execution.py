"""Picks a node's materialization, a built-in one or a user's own, and calls it."""

from __future__ import annotations

from minidbt.adapters.base.configs import WrongConfig
from minidbt.adapters.base.relation import Relation
from minidbt.context.run_context import RunContext
from minidbt.errors import ProjectError, did_you_mean
from minidbt.materialize.data_tests import verdict
from minidbt.materialize.foreign_keys import turn_to_rebuild
from minidbt.materialize.incremental.microbatch import is_microbatch, run_batches
from minidbt.materialize.lifecycle import define_sql
from minidbt.materialize.mistakes import refuse_mistakes
from minidbt.materialize.outcome import Outcome
from minidbt.materialize.own_table import refuse_to_replace_named_table
from minidbt.materialize.preconditions import (
    refuse_to_replace_input,
    refuse_unsupported_configs,
)
from minidbt.resources.compiled import Compiled
from minidbt.resources.nodes import Macro
from minidbt.templating.macros import Builtin
from minidbt.templating.templates import explained


def compiles_itself(context: RunContext) -> bool:
    """Whether `execute` is to be called without SQL, because the node needs more than one rendering."""
    node = context.node
    command = context.request.command
    return (
        node.kind == "unit_test"
        or command == "clone"
        or (command in ("run", "build") and is_microbatch(node))
    )


def execute(context: RunContext, compiled: Compiled | None) -> Outcome:
    try:
        return _execute(context, compiled)
    except WrongConfig as error:
        context.node.refuse_wrong_config(error.key)  # the same problem, with its file and line
        raise


def _execute(context: RunContext, compiled: Compiled | None) -> Outcome:
    node = context.node
    refuse_mistakes(context)
    if node.kind == "unit_test":
        from minidbt.materialize.unit_tests import run_unit_test

        return run_unit_test(context)
    if node.kind != "test" or context.call("should_store_failures"):
        context.adapter.refuse_unsupported(node)
    if node.kind in ("model", "snapshot"):
        refuse_unsupported_configs(node)
        refuse_to_replace_input(context)
        refuse_to_replace_named_table(context, compiled.sql if compiled else "")
    if is_microbatch(node) and context.request.command != "clone":
        return run_batches(context, _materialize)
    return _materialize(context, compiled)


def _materialize(context: RunContext, compiled: Compiled | None) -> Outcome:
    sql = compiled.sql if compiled else ""
    define_sql(context, sql)
    found = find_materialization(context)
    if isinstance(found, Macro):
        context.lookup("model").update(compiled=True, compiled_code=sql, compiled_sql=sql)
    with context.adapter.configured(context.connection, context.node.raw_config), turn_to_rebuild(context):
        try:
            returned = context.callable(found)()
        except (TypeError, ValueError, LookupError, AttributeError) as error:
            # Configs come in any shape, and one of the wrong shape must fail only its own node.
            problem = explained(error).message
            raise ProjectError(
                f"It cannot be built ({problem}).", hint="Check the types of its configs."
            ) from error
        if context.node.kind == "test":
            return verdict(context, sql)
    built = returned.get("relations", ()) if isinstance(returned, dict) else ()
    for relation in built:
        if isinstance(relation, Relation):
            context.invocation.relations.add(context.adapter, relation)
    return Outcome(message=context.activity.message, rows_affected=context.activity.rows_affected)


def find_materialization(context: RunContext) -> Macro | Builtin:
    node = context.node
    workspace = context.workspace
    strict = workspace.project.flags.get(
        "require_explicit_package_overrides_for_builtin_materializations", True
    )
    name = "clone" if context.request.command == "clone" else node.materialized
    found = workspace.macros.materialization(name, context.adapter.materialization_owner(name), not strict)
    if found is None:
        hint = did_you_mean(node.materialized, ["ephemeral", *workspace.macros.materialization_names()])
        raise ProjectError(f"There is no materialization '{node.materialized}'.", hint=hint)
    return found
