"""Creates the schemas that a run needs, before its first node."""

from __future__ import annotations

from collections.abc import Sequence

from minidbt.adapters.base.adapter import Adapter
from minidbt.adapters.base.connection import Connection
from minidbt.errors import DatabaseError
from minidbt.resources.nodes import DataTest, Node, Source
from minidbt.resources.request import Request


def create_schemas(adapter: Adapter, connection: Connection, nodes: Sequence[Node], request: Request) -> None:
    """Create each missing schema that the nodes write to. An error names the file of one such node."""
    node_by_schema = {(node.database, node.schema): node for node in nodes if _needs_schema(node, request)}
    existing: dict[str | None, set[str]] = {}  # by database
    for node in node_by_schema.values():
        try:
            if node.database not in existing:
                listed = adapter.list_schemas(connection, node.database)
                existing[node.database] = {adapter.stored_name(schema) for schema in listed}
            if adapter.stored_name(node.schema, adapter.quoting.schema) not in existing[node.database]:
                adapter.create_schema(connection, adapter.relation_of(node).without_identifier())
        except DatabaseError as error:
            raise error.at(node.file) from None


def _needs_schema(node: Node, request: Request) -> bool:
    if node.relation_name:
        return not isinstance(node, Source)
    # A test has a relation name only if its config stores failures, and not if only the flag does.
    return isinstance(node, DataTest) and request.store_failures and node.config.store_failures is None
