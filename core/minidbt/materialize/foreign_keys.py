"""Rebuilding a table that foreign keys refer to, on a warehouse that refuses to drop such a table.

The tables that refer to it (its referrers) are set aside first and restored afterwards, in one transaction.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext

from minidbt.context.macros.relations import should_full_refresh
from minidbt.context.run_context import RunContext
from minidbt.errors import ProjectError
from minidbt.events import Noticed
from minidbt.resources.nodes import Node


def is_dropped_before_rebuild(context: RunContext) -> bool:
    """Whether the old table is dropped first, and the new one created directly under its name.

    A contract can give a table keys, and some warehouses cannot rename such a table into place.
    If the build fails, the rollback restores the old table.
    """
    return context.node.has_contract and context.adapter.transactional and context.adapter.replaces_in_place


def foreign_key_lock(context: RunContext) -> AbstractContextManager[object]:
    """A lock that lets only one node at either end of a foreign key be built at a time.

    Creating or dropping the key alters both of its tables, so two such transactions can conflict.
    Any other node gets a context manager that does nothing.
    """
    node = context.node
    if is_dropped_before_rebuild(context) and (_has_foreign_key(node) or _referrers(context, node)):
        return context.invocation.one_at_a_time
    return nullcontext()


@contextmanager
def referrers_set_aside(context: RunContext) -> Iterator[None]:
    """Within this, no table refers to the node's. Afterwards each is restored with its rows and keys.

    Fails if a referrer's rows violate its foreign key by then, unless this run will rebuild that table too.
    """
    adapter = context.adapter
    violated_keys: list[tuple[Node, list[str]]] = []
    with ExitStack() as restoring:
        for child in _referrers_deepest_first(context, context.node, set()):
            table = context.existing(adapter.relation_of(child))
            if table and table.is_table:
                keys = restoring.enter_context(adapter.set_aside(context.connection, table))
                violated_keys.append((child, keys))  # the list is filled when the table is put back
        yield
    for child, keys in violated_keys:
        for key in keys:
            broken = f"The old rows of '{child.label}' no longer meet {key}"
            if not _will_be_rebuilt(context, child):
                hint = "Select it too, with --full-refresh if it is incremental."
                raise ProjectError(f"{broken}.", hint=hint)
            text = f"{broken}, so it lacks that key until it is rebuilt."
            context.invocation.emit(Noticed(text, "info", context.node.unique_id))


def _referrers_deepest_first(context: RunContext, node: Node, seen: set[str]) -> Iterator[Node]:
    for child in _referrers(context, node):
        if child.unique_id not in seen:
            seen.add(child.unique_id)
            yield from _referrers_deepest_first(context, child, seen)
            yield child


def _referrers(context: RunContext, node: Node) -> list[Node]:
    """The node's children that declare a foreign key."""
    manifest = context.workspace.manifest
    children = (manifest.nodes[unique_id] for unique_id in manifest.children.get(node.unique_id, ()))
    return [child for child in children if _has_foreign_key(child)]


def _has_foreign_key(node: Node) -> bool:
    return node.has_contract and any(each["type"] == "foreign_key" for each in node.constraints)


def _will_be_rebuilt(context: RunContext, node: Node) -> bool:
    refreshed = should_full_refresh(context.for_node(node))
    replaced = node.materialized == "table" or (node.materialized == "incremental" and refreshed)
    return bool(replaced) and node.unique_id in context.invocation.selected
