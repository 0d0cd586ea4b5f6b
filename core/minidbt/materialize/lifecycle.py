"""The steps that every built-in materialization shares. A failure at any of them leaves the old relation."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Self

from minidbt.adapters.base.relation import Relation
from minidbt.context.node_context import NodeContext
from minidbt.context.statements import Response, store_result
from minidbt.errors import DatabaseError, MinidbtError, Problem
from minidbt.resources.nodes import Json
from minidbt.templating.macros import builtins


class RowChanges(str):
    """SQL as a macro gives it, which remembers its statements so that they can be run all or none."""

    _statements: Sequence[str]

    def __new__(cls, statements: Sequence[str]) -> Self:
        joined = super().__new__(cls, ";\n".join(statements))
        joined._statements = statements
        return joined


def run_hooks(context: NodeContext, hooks: Sequence[Json], inside_transaction: bool = True) -> str:
    begin = inside_transaction
    for hook in hooks:
        if hook.get("transaction", True) != inside_transaction:
            continue
        try:
            if not inside_transaction:
                context.connection.commit()
            if sql := context.render(hook["sql"]).text.strip():
                context.send(sql, begin=begin)
                # A hook of `commit` is there so that the next, such as `vacuum`, has no transaction.
                begin = begin and context.connection.in_transaction
        except MinidbtError as error:
            error.hint = error.hint or f"In the hook: {hook['sql'].strip()[:200]}"
            error.line = error.line if error.path else None
            raise
    return ""


@contextmanager
def rebuilding(
    context: NodeContext, target: Relation | None, committed: Callable[[], None] = lambda: None
) -> Iterator[None]:
    """Hooks, grants, comments and one transaction round the body, which leaves `target` in the warehouse."""
    config, relations = context.node.raw_config, context.invocation.relations
    before, after = config.get("pre-hook", []), config.get("post-hook", [])
    if before:
        context.call("run_hooks", before, inside_transaction=False)
    try:
        with context.connection.transaction():
            if before:
                context.call("run_hooks", before, inside_transaction=True)
            yield
            if target:
                describe_and_grant(context, target)
            if after:
                # As in dbt, `is_incremental()` answers a post-hook as it answered the model.
                if target and context.node.materialized != "incremental":
                    relations.add(context.adapter, target)
                context.call("run_hooks", after, inside_transaction=True)
    except MinidbtError:
        if before or after:  # what a hook did, or saw, may or may not have been undone
            relations.clear()
        raise
    committed()
    if target:
        relations.add(context.adapter, target)
        if not context.adapter.transactional:
            _drop_abandoned(context, target)
    if after:
        context.call("run_hooks", after, inside_transaction=False)


def _drop_abandoned(context: NodeContext, beside: Relation) -> None:
    for relation in context.invocation.relations.take_abandoned(context.adapter, beside):
        with suppress(DatabaseError):  # it may be another role's
            context.adapter.drop(context.connection, relation)


def describe_and_grant(context: NodeContext, target: Relation) -> None:
    config = context.node.raw_config
    if config.get("grants") or context.is_overridden("apply_grants"):
        replaced, node_id = context.invocation.relations.replaced, context.node.unique_id
        if node_id in replaced:
            revoke = context.call("should_revoke", replaced[node_id], full_refresh_mode=True)
        else:
            revoke = context.call("should_revoke", target, full_refresh_mode=False)
        context.call("apply_grants", target, config.get("grants", {}), should_revoke=revoke)
    if config.get("persist_docs") or context.is_overridden("persist_docs"):
        context.call("persist_docs", target, context.lookup("model"))


def run_main(context: NodeContext, sql: str) -> None:
    context.executed_sql = str(sql)
    if isinstance(sql, RowChanges):
        reply = context.adapter.run_together(context.connection, sql._statements)
    else:
        reply = context.connection.execute(sql)
    store_result(context, "main", Response(rows_affected=reply.rows_affected))


def replace_relation(
    context: NodeContext,
    target: Relation,
    create: Callable[[Relation], None],
    direct: bool,
    refill: bool = False,
) -> None:
    """Have `create` make the relation. A `direct` one is one statement, which can replace the old.

    With `refill`, an old table that has the same columns stays, and takes the new rows.
    """
    adapter, connection, old = context.adapter, context.connection, context.existing(target)
    if old is None:
        in_place = direct or adapter.transactional
    else:
        in_place = direct and adapter.can_replace(connection, old, str(target.type), context.node.raw_config)
    if in_place:
        create(target)
    else:
        built = adapter.scratch_relation(target, "__dbt_tmp").incorporate(type=target.type)
        if leftover := context.existing(built):
            adapter.drop(connection, leftover)
            context.invocation.relations.remove(adapter, leftover)
        with dropped_on_failure(context, built):
            create(built)
            if refill and old and old.is_table and _refilled(context, old, built):
                return
            _publish(context, built, target, old)
    context.invocation.relations.replaced[context.node.unique_id] = old
    create_indexes(context, target)


def _publish(context: NodeContext, built: Relation, target: Relation, old: Relation | None) -> None:
    adapter, connection, config = context.adapter, context.connection, context.node.raw_config
    if not (old and adapter.transactional and config.get("grants")):
        adapter.publish(connection, built, target, old, config)
        return
    # PostgreSQL refills the old table where others' views hold on to it. It must end with a new one's grants.
    defaults = adapter.grants(connection, built)
    adapter.publish(connection, built, target, old, config)
    for privilege, grantees in adapter.grants(connection, target).items():
        for grantee in grantees:
            if grantee not in defaults.get(privilege, ()):
                connection.execute(adapter.revoke_sql(target, privilege, grantee))


def _refilled(context: NodeContext, old: Relation, built: Relation) -> bool:
    adapter, connection = context.adapter, context.connection
    if adapter.columns(connection, old) != adapter.columns(connection, built):
        return False
    adapter.run_together(connection, [f"truncate table {old}", f"insert into {old} select * from {built}"])
    adapter.drop(connection, built)
    return True


@contextmanager
def dropped_on_failure(context: NodeContext, relation: Relation) -> Iterator[None]:
    try:
        yield
    except MinidbtError:
        connection = context.connection
        if not connection.in_transaction:  # or the rollback takes it away
            with connection.uninterrupted(), suppress(DatabaseError):
                context.adapter.drop(connection, relation)
        raise


def create_indexes(context: NodeContext, relation: Relation) -> str:
    if not (context.capture or relation.is_view):  # a clone is a view with its table's config
        for sql in context.adapter.after_create_sql(relation, context.node.raw_config):
            context.connection.execute(sql)
    return ""


def advise(context: NodeContext, name: str, message: str, hint: str | None = None) -> None:
    """Warn of something that dbt lets pass. `warn_error_options` can list the warning's `name`."""
    context.warn(Problem(message, context.node.file, hint=hint, name=name))


MACROS = builtins(create_indexes) | builtins(run_hooks, dispatched=False)
