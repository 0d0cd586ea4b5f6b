"""What a run works out before its first node: the selection, deferral and the schemas to create."""

from __future__ import annotations

from collections.abc import Sequence

from minidbt.adapters.base.adapter import Adapter
from minidbt.adapters.base.connection import Connection
from minidbt.adapters.base.relation import Relation
from minidbt.context.workspace import Invocation, Workspace
from minidbt.errors import DatabaseError, UsageError
from minidbt.graph.state import PreviousState
from minidbt.resources.nodes import REFABLE_KINDS, Node
from minidbt.resources.request import Request


def deferred_relations(
    workspace: Workspace, invocation: Invocation, state: PreviousState | None
) -> dict[str, Relation]:
    """Where the other environment has each node: for `clone` all of them, for --defer those not selected."""
    request = invocation.request
    if not (request.defer or request.command == "clone"):
        return {}
    if state is None or state.manifest is None:
        what = "clone" if request.command == "clone" else "--defer"
        raise UsageError(
            f"{what} needs another environment's manifest.json.", hint="Name its folder with --state."
        )
    selected = set() if request.command == "clone" else set(invocation.selected)
    return {
        key: workspace.adapter.relation(*place)
        for key, node in workspace.manifest.nodes.items()
        if node.kind in REFABLE_KINDS and key not in selected and (place := state.relation(key))
    }


def create_schemas(adapter: Adapter, connection: Connection, nodes: Sequence[Node], request: Request) -> None:
    wanted = {
        (node.database, node.schema): node
        for node in nodes
        if (node.relation_name and node.kind != "source")
        or (node.kind == "test" and request.store_failures and node.raw_config.get("store_failures") is None)
    }
    present: dict[str | None, set[str]] = {}
    for node in wanted.values():
        try:
            if node.database not in present:
                present[node.database] = set(
                    map(adapter.stored_name, adapter.list_schemas(connection, node.database))
                )
            if adapter.stored_name(node.schema, adapter.quoting.schema) not in present[node.database]:
                adapter.create_schema(connection, adapter.relation_of(node).without_identifier())
        except DatabaseError as error:
            raise error.at(node.file) from None
