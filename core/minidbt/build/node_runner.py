"""One node from start to result: compile it, do what the command asks, and write its SQL down."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable

from msgspec.structs import asdict, replace

from minidbt.build.connections import Connections
from minidbt.compile.compiler import Compiler, place_error
from minidbt.context.node_context import NodeContext
from minidbt.context.workspace import Invocation, Workspace
from minidbt.errors import Cancelled, DatabaseError, MinidbtError, Problem
from minidbt.materialize.execution import compiles_itself, execute
from minidbt.materialize.freshness import check_freshness
from minidbt.materialize.outcome import Outcome
from minidbt.resources.compiled import Compiled
from minidbt.resources.nodes import REFABLE_KINDS, Json, Node
from minidbt.resources.results import NodeResult
from minidbt.resources.rows import Rows
from minidbt.resources.secrets import Secrets

PREVIOUS_ROWS_EACH = 20_000
PREVIOUS_CELLS_IN_ALL = 1_000_000
_EXECUTED_KINDS = (*REFABLE_KINDS, "test", "unit_test")
_LONGEST_FILE_NAME = 200
Action = Callable[[NodeContext, Compiled | None], Outcome]


class NodeRunner:
    def __init__(
        self, workspace: Workspace, invocation: Invocation, connections: Connections, secrets: Secrets
    ) -> None:
        self._workspace, self._invocation, self._connections = workspace, invocation, connections
        self._secrets = secrets
        self._compiler = Compiler()
        self._folders: set[str] = set()
        self._previous_cells = 0

    def run(self, node: Node, names: Json | None = None, action: Action | None = None) -> NodeResult:
        """`names` are added to its context. `action` takes the place of the command's."""
        context = NodeContext(self._workspace, self._invocation, node, self._connections.get)
        context.values.update(names or {})
        started = rendered = time.time()
        compiled = previous = None
        try:
            if (node.raw_code or node.kind == "model") and not compiles_itself(context):
                compiled = self._compiler.compile(context)
                self._write("compiled", node, compiled.sql)
            rendered = time.time()
            previous = self._previous_rows(context)
            outcome = (action or self._action)(context, compiled)
        except Cancelled:
            outcome = Outcome("skipped", "Cancelled.")
        except MinidbtError as error:
            if compiled and isinstance(error, DatabaseError):
                place_error(error, compiled)
            problem = error.at(node.file, None if node.raw_code and not node.test else node.line).problem
            outcome = Outcome(
                "runtime error" if node.kind == "source" else "error", error.message, error=problem
            )
        finally:
            self._connections.roll_back()
        if context.executed_sql and node.kind != "source":
            self._write("run", node, context.executed_sql)
        if (
            outcome.status == "warn"
            and node.is_test
            and self._invocation.is_error(Problem("", name="LogTestResult"))
        ):
            outcome = replace(outcome, status="fail")
        return NodeResult(
            **asdict(outcome) | {"compiled_sql": compiled.sql if compiled else outcome.compiled_sql},
            unique_id=node.unique_id, started=started, compiled=rendered, finished=time.time(),
            thread=threading.current_thread().name, executed_sql=context.executed_sql, previous_rows=previous,
        )  # fmt: skip

    def _action(self, context: NodeContext, compiled: Compiled | None) -> Outcome:
        node, request = context.node, context.request
        if request.command == "freshness":
            return check_freshness(context)
        if request.command in ("compile", "generate") or (node.is_ephemeral and request.command != "show"):
            return Outcome()
        if request.command == "show":
            sql = compiled.sql if compiled and node.language == "sql" else f"select * from {context.this}"
            with context.adapter.connection(read_only=True) as connection:
                return Outcome(rows=connection.query(sql, request.limit))
        return execute(context, compiled) if node.kind in _EXECUTED_KINDS else Outcome("no-op", "NO-OP")

    def _previous_rows(self, context: NodeContext) -> Rows | None:
        node = context.node
        if not (context.request.keep_previous and node.kind in REFABLE_KINDS and node.relation_name):
            return None
        if context.adapter.metered or self._previous_cells > PREVIOUS_CELLS_IN_ALL:
            return Rows(truncated=True)
        if not context.existing(context.this):
            return None
        try:
            rows = context.connection.query(
                f"select * from {node.relation_name} limit {PREVIOUS_ROWS_EACH + 1}", PREVIOUS_ROWS_EACH
            )
        except DatabaseError:
            return None  # a view that no longer binds
        self._previous_cells += len(rows.data) * len(rows.columns)
        return replace(rows, data=()) if rows.truncated else rows

    def _write(self, folder: str, node: Node, sql: str) -> None:
        """Under target/compiled or target/run, at the path that dbt would use."""
        if node.unique_id not in self._workspace.manifest.nodes:
            return
        own_file = node.original_file_path.endswith(node.path.rpartition("/")[2])
        inner = (
            node.original_file_path
            if own_file
            else f"{node.original_file_path}/{node.path[-_LONGEST_FILE_NAME:]}"
        )
        path = f"{self._workspace.project.target_path}/{folder}/{node.package}/{inner.replace('../', '')}"
        if (parent := os.path.dirname(path)) not in self._folders:
            os.makedirs(parent, exist_ok=True)
            self._folders.add(parent)
        with open(path, "wb", buffering=0) as file:
            file.write(self._secrets.mask(sql).encode(errors="replace"))
