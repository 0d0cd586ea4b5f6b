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
    """One serves a whole run, through its pauses. Rows beyond the limits come back empty and truncated."""

    def __init__(self) -> None:
        self._views: dict[str, Rows | None] = {}
        self._locks: dict[str, threading.Lock] = {}
        self._visited: set[str] = set()  # nodes whose dependent views have all been read
        self._cells = 0

    def save_view_rows(self, context: RunContext, catalog: Connection) -> None:
        """Read the selected views that depend on the node. Call it first: building it changes their rows.

        Reading a view can fail, so this must not be called within a transaction that nodes share.
        """
        adapter = context.adapter
        nodes = list(self._node_and_dependent_views(context))
        for node in nodes:
            key = node.unique_id
            with self._locks.setdefault(key, threading.Lock()):
                if key in self._views or node.is_ephemeral or key not in context.invocation.selected:
                    continue
                old = context.invocation.relations.find(adapter, catalog, adapter.relation_of(node))
                if old and old.is_view:
                    self._views[key] = self._read(context, node)
        self._visited.update(node.unique_id for node in nodes)

    def of(self, context: RunContext) -> Rows | None:
        """The node's rows before this run, or None if it has no relation. Call it before the build."""
        node = context.node
        if node.unique_id in self._views:
            return self._views[node.unique_id]
        is_stored = isinstance(node, RefableNode) and node.relation_name and context.existing(context.this)
        return self._read(context, node) if is_stored else None

    def _node_and_dependent_views(self, context: RunContext) -> Iterator[Node]:
        """The node, and the views and ephemeral models that read it with no table in between."""
        if not isinstance(context.node, RefableNode):
            return
        manifest = context.workspace.manifest
        pending: list[Node] = [context.node]
        seen = set[str]()
        while pending:
            node = pending.pop()
            if node.unique_id in seen or node.unique_id in self._visited:
                continue
            seen.add(node.unique_id)
            yield node
            for child_id in manifest.children[node.unique_id]:
                child = manifest.nodes[child_id]
                if isinstance(child, Model) and child.materialized in ("view", "ephemeral"):
                    pending.append(child)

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
