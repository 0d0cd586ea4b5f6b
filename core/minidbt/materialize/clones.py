"""`clone`: another environment's relation, as a zero-copy clone if the warehouse has them, or as a view."""

from __future__ import annotations

from minidbt.adapters.base.relation import Relation
from minidbt.context.activity import MAIN
from minidbt.context.run_context import RunContext
from minidbt.context.run_time_macros import fails_while_parsing
from minidbt.context.statements import store_raw_result
from minidbt.materialize.lifecycle import describe_and_grant, rebuilding, replace_relation, run_main
from minidbt.materialize.models import replace_view
from minidbt.resources.nodes import Json
from minidbt.templating.macros import builtins


@fails_while_parsing
def materialization_clone_default(context: RunContext) -> Json:
    adapter = context.adapter
    config = context.node.raw_config
    other = context.invocation.deferred.get(context.node.unique_id)
    if other is None:
        return _not_cloned(context, "Not in the other environment")
    if other.matches(context.this.database, context.this.schema, context.this.identifier):
        return _not_cloned(context, "The other environment has the same relation")
    if context.existing(context.this) and not context.call("should_full_refresh"):
        return _not_cloned(context, "Already exists")
    original = context.existing(other)
    target = context.this.incorporate(type="table")
    if original and original.is_table and adapter.clone_sql(original, target, config):
        _clone_table(context, original, target)
    else:
        target = target.incorporate(type="view")
        with rebuilding(context, target):
            replace_view(context, target, f"select * from {other}")
    return {"relations": [target]}


def _clone_table(context: RunContext, original: Relation, target: Relation) -> None:
    def create(relation: Relation) -> None:
        run_main(context, str(context.adapter.clone_sql(original, relation, context.node.raw_config)))

    with context.connection.transaction():
        replace_relation(context, target, create, one_statement=True)
        describe_and_grant(context, target)


def _not_cloned(context: RunContext, why: str) -> Json:
    store_raw_result(context, MAIN, why)
    return {"relations": []}


MACROS = builtins(materialization_clone_default, dispatched=False)
