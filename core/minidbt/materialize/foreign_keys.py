"""Where a table cannot be dropped while a foreign key names it, the tables that refer to it step aside."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext

from minidbt.context.macros.relations import should_full_refresh
from minidbt.context.run_context import RunContext
from minidbt.errors import ProjectError
from minidbt.events import Noticed
from minidbt.resources.nodes import Node


def is_replaced_under_its_name(context: RunContext) -> bool:
    """Keys hold on to a table's name there, so it is dropped first. A rollback brings it back."""
    return context.node.has_contract and context.adapter.transactional and context.adapter.replaces_in_place


def turn_to_rebuild(context: RunContext) -> AbstractContextManager[object]:
    """Making or dropping a foreign key alters both of its tables, so two such transactions can conflict."""
    node = context.node
    takes_turns = is_replaced_under_its_name(context) and (
        _has_foreign_key(node) or _referrers(context, node)
    )
    return context.invocation.one_at_a_time if takes_turns else nullcontext()


@contextmanager
def referrers_set_aside(context: RunContext) -> Iterator[None]:
    """They come back whole. One that is about to be rebuilt may lack a key that its old rows break."""
    adapter = context.adapter
    lost_keys: list[tuple[Node, list[str]]] = []
    with ExitStack() as restoring:
        for child in _lowest_first(context, context.node, set()):
            table = context.existing(adapter.relation_of(child))
            if table and table.is_table:
                lost_keys.append(
                    (child, restoring.enter_context(adapter.set_aside(context.connection, table)))
                )
        yield
    for child, keys in lost_keys:
        for key in keys:
            broken = f"The old rows of '{child.label}' no longer meet {key}"
            if not _will_be_rebuilt(context, child):
                hint = "Select it too, with --full-refresh if it is incremental."
                raise ProjectError(f"{broken}.", hint=hint)
            text = f"{broken}, so it lacks that key until it is rebuilt."
            context.invocation.emit(Noticed(text, "info", context.node.unique_id))


def _lowest_first(context: RunContext, node: Node, seen: set[str]) -> Iterator[Node]:
    for child in _referrers(context, node):
        if child.unique_id not in seen:
            seen.add(child.unique_id)
            yield from _lowest_first(context, child, seen)
            yield child


def _referrers(context: RunContext, node: Node) -> list[Node]:
    manifest = context.workspace.manifest
    children = (manifest.nodes[unique_id] for unique_id in manifest.children.get(node.unique_id, ()))
    return [child for child in children if _has_foreign_key(child)]


def _has_foreign_key(node: Node) -> bool:
    return node.has_contract and any(each["type"] == "foreign_key" for each in node.constraints)


def _will_be_rebuilt(context: RunContext, node: Node) -> bool:
    refreshed = should_full_refresh(context.for_node(node))
    replaced = node.materialized == "table" or (node.materialized == "incremental" and refreshed)
    return bool(replaced) and node.unique_id in context.invocation.selected
