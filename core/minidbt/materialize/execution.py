"""Picks a node's materialization, a built-in one or a user's own, and calls it."""

from __future__ import annotations

from minidbt.adapters.relation import Relation
from minidbt.context.node_context import NodeContext
from minidbt.errors import ProjectError, did_you_mean
from minidbt.materialize.data_tests import verdict
from minidbt.materialize.outcome import Outcome
from minidbt.resources.compiled import Compiled
from minidbt.resources.nodes import Macro
from minidbt.templating.macros import Builtin


def compiles_itself(context: NodeContext) -> bool:
    """Whether `execute` is to be called without SQL, because the node needs more than one rendering."""
    return context.node.kind == "unit_test" or context.request.command == "clone"


def execute(context: NodeContext, compiled: Compiled | None) -> Outcome:
    sql = compiled.sql if compiled else ""
    context.values.update(sql=sql, compiled_code=sql)
    found = find_materialization(context)
    if isinstance(found, Macro):
        context.lookup("model").update(compiled=True, compiled_code=sql, compiled_sql=sql)
    with context.adapter.configured(context.connection, context.node.config):
        returned = context.callable(found)()
        if context.node.kind == "test":
            return verdict(context, sql)
    for relation in returned.get("relations", ()) if isinstance(returned, dict) else ():
        if isinstance(relation, Relation):
            context.invocation.relations.add(context.adapter, relation)
    response = context.results["main"].response if "main" in context.results else "OK"
    return Outcome(message=str(response), rows_affected=getattr(response, "rows_affected", None))


def find_materialization(context: NodeContext) -> Macro | Builtin:
    node, workspace = context.node, context.workspace
    strict = workspace.project.flags.get(
        "require_explicit_package_overrides_for_builtin_materializations", True
    )
    found = workspace.macros.materialization(node.materialized, packages_may_override=not strict)
    if found is None:
        hint = did_you_mean(node.materialized, ["ephemeral", *workspace.macros.materialization_names()])
        raise ProjectError(f"There is no materialization '{node.materialized}'.", hint=hint)
    return found
