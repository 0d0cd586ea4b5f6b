"""`--defer`: reading a node from where another environment built it. Runs, plans and previews share this."""

from __future__ import annotations

from collections.abc import Collection

from minidbt.adapters.base.relation import Relation
from minidbt.context.run_context import RunContext
from minidbt.context.workspace import Workspace
from minidbt.errors import UsageError
from minidbt.graph.state import PreviousState
from minidbt.resources.nodes import Function, Node, RefableNode
from minidbt.resources.request import Request


def deferred_relations(
    workspace: Workspace, request: Request, state: PreviousState | None, to_build: Collection[str] = ()
) -> dict[str, Relation]:
    """Where the other environment has each node, by id. Empty unless the request defers or clones.

    A run does not defer the nodes in `to_build`. `clone` keeps them, since it copies them from there.
    """
    clones = request.command == "clone"
    if not (request.defer or clones):
        return {}
    if state is None or state.manifest is None:
        what = "clone" if clones else "--defer"
        raise UsageError(
            f"{what} needs another environment's manifest.json.", hint="Name its folder with --state."
        )
    left_out = set() if clones else set(to_build)
    deferrable = (RefableNode, Function)
    deferred = {}
    for key, node in workspace.manifest.nodes.items():
        if isinstance(node, deferrable) and key not in left_out and (place := state.relation(key)):
            deferred[key] = workspace.adapter.relation(*place)
    return deferred


def relation_to_read(context: RunContext, node: Node) -> Relation:
    """This target's relation for a node, or the other environment's if the node is deferred.

    It is deferred if this target lacks it, and under `--favor-state` also if it is not selected.
    """
    own = context.adapter.relation_of(node)
    deferred = context.invocation.deferred.get(node.unique_id)
    if deferred is None:
        return own
    if context.request.favor_state and node.unique_id not in context.invocation.selected:
        return deferred
    return own if _exists(context, node, own) else deferred


def _exists(context: RunContext, node: Node, relation: Relation) -> bool:
    if not isinstance(node, Function):
        return context.existing(relation) is not None
    support = context.adapter.user_function_class()
    return support is not None and support(context.adapter, context.connection, node).exists(relation)
