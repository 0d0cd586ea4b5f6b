"""What relations held before a run rebuilt them, kept in memory for the diff."""

from __future__ import annotations

import threading
from collections.abc import Iterator

from msgspec.structs import replace

from minidbt.adapters.base.connection import Connection
from minidbt.context.run_context import RunContext
from minidbt.errors import DatabaseError
from minidbt.resources.nodes import Model, Node, RefableNode
from minidbt.resources.rows import Rows

ROWS_EACH = 20_000
CELLS_IN_ALL = 1_000_000


class PreviousRows:
    """Lasts through a run's pauses."""

    def __init__(self) -> None:
        self._views: dict[str, Rows | None] = {}
        self._reading: dict[str, threading.Lock] = {}
        self._secured: set[str] = set()  # nodes whose views have all been read
        self._cells = 0

    def secure_views(self, context: RunContext, catalog: Connection) -> None:
        """Before a node is built, since that changes the rows of every view on it too.

        A view can fail when it is read, so this must not happen in a shared transaction.
        """
        adapter = context.adapter
        nodes = list(self._with_views_on(context))
        for node in nodes:
            key = node.unique_id
            with self._reading.setdefault(key, threading.Lock()):
                if key in self._views or node.is_ephemeral or key not in context.invocation.selected:
                    continue
                old = context.invocation.relations.find(adapter, catalog, adapter.relation_of(node))
                if old and old.is_view:
                    self._views[key] = self._read(context, node)
        self._secured.update(node.unique_id for node in nodes)

    def of(self, context: RunContext) -> Rows | None:
        node = context.node
        if node.unique_id in self._views:
            return self._views[node.unique_id]
        is_stored = isinstance(node, RefableNode) and node.relation_name and context.existing(context.this)
        return self._read(context, node) if is_stored else None

    def _with_views_on(self, context: RunContext) -> Iterator[Node]:
        manifest = context.workspace.manifest
        pending = [context.node] if isinstance(context.node, RefableNode) else []
        seen = set[str]()
        while pending:
            node = pending.pop()
            if node.unique_id not in seen and node.unique_id not in self._secured:
                seen.add(node.unique_id)
                yield node
                children = (manifest.nodes[child] for child in manifest.children[node.unique_id])
                pending += [
                    child
                    for child in children
                    if isinstance(child, Model) and child.materialized in ("view", "ephemeral")
                ]

    def _read(self, context: RunContext, node: Node) -> Rows | None:
        if context.adapter.metered or self._cells > CELLS_IN_ALL:
            return Rows(truncated=True)
        try:
            rows = context.connection.query_to_show(
                f"select * from {node.relation_name} limit {ROWS_EACH + 1}", ROWS_EACH
            )
        except DatabaseError:
            return None  # a view that no longer works
        self._cells += len(rows.data) * len(rows.columns)
        return replace(rows, data=()) if rows.truncated else rows
