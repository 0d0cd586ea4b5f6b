"""The steps that every built-in materialization shares. A failure at any of them leaves the old relation."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from minidbt.adapters.relation import Relation
from minidbt.context.node_context import NodeContext
from minidbt.context.statements import Response, store_result
from minidbt.errors import MinidbtError
from minidbt.resources.nodes import Json
from minidbt.templating.macros import builtins


def run_hooks(context: NodeContext, hooks: Sequence[Json], inside_transaction: bool = True) -> str:
    for hook in hooks:
        if hook.get("transaction", True) != inside_transaction:
            continue
        try:
            if not inside_transaction:
                context.connection.commit()
            if sql := context.render(hook["sql"]).text.strip():
                context.send(sql, begin=inside_transaction)
        except MinidbtError as error:
            error.hint = error.hint or f"In the hook: {hook['sql'].strip()[:200]}"
            error.line = error.line if error.path else None
            raise
    return ""


@contextmanager
def rebuilding(context: NodeContext, target: Relation) -> Iterator[None]:
    """Hooks and one transaction round the body, which is to leave `target` in the warehouse."""
    config = context.node.config
    before, after = config.get("pre-hook", []), config.get("post-hook", [])
    if before:
        context.call("run_hooks", before, inside_transaction=False)
    with context.connection.transaction():
        if before:
            context.call("run_hooks", before, inside_transaction=True)
        yield
        if after:
            context.call("run_hooks", after, inside_transaction=True)
    context.invocation.relations.add(context.adapter, target)
    if after:
        context.call("run_hooks", after, inside_transaction=False)


def run_main(context: NodeContext, sql: str) -> None:
    context.executed_sql = sql
    reply = context.connection.execute(sql)
    store_result(context, "main", Response(rows_affected=reply.rows_affected))


def replace_relation(
    context: NodeContext, target: Relation, create: Callable[[Relation], None], direct: bool
) -> None:
    """Have `create` make the relation. Unless it is `direct`, its statement cannot replace an old one."""
    adapter, connection, old = context.adapter, context.connection, context.existing(target)
    if old is None or (
        direct and adapter.can_replace(connection, old, str(target.type), context.node.config)
    ):
        create(target)
    else:
        built = adapter.sibling(target, "__dbt_tmp").incorporate(type=target.type)
        if leftover := context.existing(built):
            adapter.drop(connection, leftover)
            context.invocation.relations.remove(adapter, leftover)
        create(built)
        adapter.swap(connection, built, target, old)
    for sql in adapter.after_create_sql(target, context.node.config):
        connection.execute(sql)


MACROS = builtins(run_hooks, dispatched=False)
