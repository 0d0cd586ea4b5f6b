"""Creates the schemas that a run needs, before its first node."""

from __future__ import annotations

from collections.abc import Sequence

from minidbt.adapters.base.adapter import Adapter
from minidbt.adapters.base.connection import Connection
from minidbt.errors import DatabaseError
from minidbt.resources.nodes import DataTest, Node, Source
from minidbt.resources.request import Request


def create_schemas(adapter: Adapter, connection: Connection, nodes: Sequence[Node], request: Request) -> None:
    wanted = {
        (node.database, node.schema): node
        for node in nodes
        if (node.relation_name and not isinstance(node, Source))
        or (isinstance(node, DataTest) and request.store_failures and node.config.store_failures is None)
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
