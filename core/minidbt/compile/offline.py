"""Compiling without the warehouse. SQL that rests on an assumption says so in its first lines."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace

from minidbt.compile.compiler import Compiler, render
from minidbt.context.offline_context import InferColumns, OfflineContext, OfflineWarehouse
from minidbt.context.workspace import Invocation, Workspace
from minidbt.errors import TemplateError
from minidbt.resources.compiled import Assumption, Compiled
from minidbt.resources.nodes import Node
from minidbt.resources.project import stand_in

_HEADING = "-- Compiled offline, so a build may run other SQL:"


class OfflineCompiler:
    """For one command, on any of its threads. No build is given one."""

    def __init__(self, workspace: Workspace, invocation: Invocation, infer: InferColumns) -> None:
        self._workspace = workspace
        self._invocation = invocation
        self._compiler = Compiler()  # its own, so that no ephemeral model's SQL passes for exact
        self._lock = threading.RLock()  # inferring a parent's columns compiles that parent
        self.warehouse = OfflineWarehouse(workspace, infer)

    def context(self, node: Node) -> OfflineContext:
        return OfflineContext(self._workspace, self._invocation, node, self.warehouse)

    def compile(self, node: Node) -> Compiled:
        return self._compile(node, self._compiler.compile)

    def render(self, node: Node) -> Compiled:
        """Without the node's ephemeral parents."""
        return self._compile(node, render)

    def _compile(self, node: Node, make: Callable[[OfflineContext], Compiled]) -> Compiled:
        context = self.context(node)
        with self._lock:
            try:
                compiled = make(context)
            except TemplateError as error:
                if context.assumed:
                    causes = "; ".join(assumption.text for assumption in context.assumed)
                    error.hint = f"It may compile with a connection. Offline, {causes}."
                raise
        assumed = dict(context.assumed)
        for parent in compiled.ephemerals:
            assumed |= self.warehouse.assumed[parent.node.unique_id]
        if node.language != "sql":
            return compiled
        return _marked(compiled, [*self._about_target(compiled.sql), *assumed])

    def _about_target(self, sql: str) -> list[Assumption]:
        target = self._workspace.adapter.target
        if target.is_guessed:
            return [Assumption("target", "the target's names and dialect are a guess")]
        if target.fault is None:
            return []
        values = self._workspace.target_values
        lacking = [key for key, value in values.items() if str(value).startswith(stand_in(""))]
        used = [key for key in lacking if key in ("database", "schema") or values[key] in sql.lower()]
        return [Assumption("target", f"the target's {key} is unknown") for key in used]


def _marked(compiled: Compiled, assumptions: Sequence[Assumption]) -> Compiled:
    """The mark is in the text, so that it reaches every file, artifact and clipboard that the SQL does."""
    if not assumptions:
        return compiled
    lines = [_HEADING, *(f"--   {assumption.text}" for assumption in assumptions)]

    def origin(line: int) -> tuple[str, int] | None:
        return compiled.origin(max(line - len(lines), 1))

    sql = "\n".join([*lines, compiled.sql])
    return replace(compiled, sql=sql, origin=origin, assumptions=tuple(assumptions))
