"""The course of a command: hooks, then the graph with its pauses, then hooks again."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from minidbt.compile.inspector import inline_node
from minidbt.context.deferral import deferred_relations
from minidbt.context.run_context import RunContext
from minidbt.context.workspace import Invocation, Workspace
from minidbt.errors import MinidbtError, Problem
from minidbt.events import NodeFinished, NodeStarted, Noticed, Paused, Resumed, RunStarted, Warned
from minidbt.graph.ordering import prerequisites
from minidbt.graph.scheduler import Gate, Halt, Scheduler, Work
from minidbt.graph.state import PreviousState
from minidbt.materialize.outcome import Outcome
from minidbt.resources.compiled import Compiled
from minidbt.resources.nodes import DataTest, Json, Node, Operation
from minidbt.resources.results import NodeResult
from minidbt.resources.secrets import Secrets
from minidbt.runner.connections import Connections
from minidbt.runner.node_runner import NodeRunner
from minidbt.runner.node_session import WRITING_COMMANDS
from minidbt.runner.operations import EndOfRun, find_operation, hooks, run_hook
from minidbt.runner.previous_rows import PreviousRows
from minidbt.runner.schemas import create_schemas
from minidbt.runner.worker import WorkerPool
from minidbt.templating.templates import explained

_NOTHING_TO_DO = Problem("There is nothing to run.", name="NothingToDo")


class Prepared(NamedTuple):
    workspace: Workspace
    nodes: list[Node]
    deferred_to: PreviousState | None
    secrets: Secrets


class Execution:
    def __init__(self, invocation: Invocation, gate: Gate, prepare: Callable[[Invocation], Prepared]) -> None:
        self._invocation = invocation
        self._request = invocation.request
        self._emit = invocation.emit
        self._gate = gate
        self._prepare = prepare
        self._scheduler = Scheduler(gate)
        self._connections: Connections | None = None
        keeps = invocation.request.keep_previous and invocation.request.command in WRITING_COMMANDS
        self._previous = PreviousRows() if keeps else None
        self.results: list[NodeResult] = []
        self.started = self.cancelled = False

    def cancel(self) -> None:
        self.cancelled = True
        self._gate.stop()
        if self._connections:
            self._connections.cancel()

    def run(self) -> None:
        try:
            self._adopt(self._prepare(self._invocation))
            if self._request.command == "run-operation":
                self._run_operation()
            elif self._request.inline is not None:
                self._run_alone(inline_node(self._workspace, self._request.inline))
            else:
                self._run_graph()
        finally:
            if self._connections:
                self._runner.close()

    def _adopt(self, prepared: Prepared) -> None:
        self._workspace = workspace = prepared.workspace
        self._nodes = {node.unique_id: node for node in prepared.nodes}
        self._invocation.selected = dict.fromkeys(self._nodes)
        self._invocation.deferred = deferred_relations(
            workspace, self._request, prepared.deferred_to, self._nodes
        )
        self._invocation.relations.clear()
        self._runner = NodeRunner(workspace, self._invocation, prepared.secrets, self._previous)
        self._connections = self._runner.connections
        if self.cancelled:
            self._connections.cancel()
        threads = self._request.threads or workspace.project.target.threads
        self._threads = min(threads, workspace.adapter.max_threads or threads)

    def _announce(self, nodes: Sequence[Node]) -> None:
        self.started = True
        target = self._workspace.project.target.name
        ids = tuple(node.unique_id for node in nodes)
        self._emit(RunStarted(self._request.command, ids, target, self._threads, self._invocation.id))

    def _report(self, result: NodeResult) -> None:
        self.results.append(result)
        self._emit(NodeFinished(result))

    # Outside the graph

    def _run_alone(self, node: Node) -> None:
        self._announce([node])
        self._emit(NodeStarted(node.unique_id))
        self._report(self._runner.run_outside_graph(node))

    def _run_operation(self) -> None:
        node, macro = find_operation(self._workspace, str(self._request.macro))

        def call(context: RunContext, compiled: Compiled | None) -> Outcome:
            try:
                context.callable(macro)(**self._request.macro_args)
            except (TypeError, AttributeError) as error:  # a built-in was given the wrong arguments
                raise explained(error) from None
            return Outcome(failures=0)

        self._announce([node])
        self._emit(NodeStarted(node.unique_id))
        result = self._runner.run_outside_graph(node, action=call)
        self._report(replace(result, failures=1) if result.failed else result)

    def _run_hooks(self, nodes: Sequence[Node], names: Json | None = None) -> bool:
        failed = False
        for node in nodes:
            if failed or self.cancelled:
                self._report(NodeResult(unique_id=node.unique_id, status="skipped", failures=1))
                continue
            self._emit(NodeStarted(node.unique_id))
            result = self._runner.run_outside_graph(node, names, run_hook)
            failed = result.failed
            self._report(replace(result, failures=1) if failed else result)
        self._runner.end_hooks()
        return not failed

    # The graph

    def _run_graph(self) -> None:
        request = self._request
        manifest = self._workspace.manifest
        flags = self._workspace.project.flags
        writes = request.command in WRITING_COMMANDS
        checks_sources = request.command == "freshness" and flags.get(
            "source_freshness_run_project_hooks", True
        )
        hooked = self._nodes and (writes or checks_sources)
        first, last = (hooks(manifest, moment) if hooked else [] for moment in ("on-run-start", "on-run-end"))
        if request.command in ("compile", "generate") and not (
            request.select or request.selector or request.only
        ):
            self._nodes |= {n.unique_id: n for n in manifest.nodes.values() if isinstance(n, Operation)}
        if writes and self._nodes:
            self._create_schemas()
        elif not self._nodes and request.only is None and self._invocation.is_error(_NOTHING_TO_DO):
            self._invocation.warn(_NOTHING_TO_DO)
        self._announce([*first, *filter(self._is_reported, self._nodes.values()), *last])
        if self._run_hooks(first) or not flags.get("skip_nodes_if_on_run_start_fails", True):
            while halt := self._drive():
                self._pause(halt)
        for node in self._nodes.values():
            if node.unique_id not in self._scheduler.outcomes and self._is_reported(node):
                self._report(NodeResult(unique_id=node.unique_id, status="skipped", reason="the run stopped"))
        if last:
            self._run_hooks(last, EndOfRun(self._workspace.manifest, self.results))

    def _create_schemas(self) -> None:
        assert self._connections
        connection = self._connections.get()
        connection.tell = lambda text: self._emit(Noticed(text, "info"))
        create_schemas(self._workspace.adapter, connection, list(self._nodes.values()), self._request)

    def _is_reported(self, node: Node) -> bool:
        return not node.is_ephemeral or self._request.command in ("compile", "generate", "show")

    def _unfinished(self) -> frozenset[str]:
        reported = (key for key, node in self._nodes.items() if self._is_reported(node))
        return frozenset(reported).difference(self._scheduler.outcomes)

    def _drive(self) -> Halt | None:
        waits = prerequisites(
            self._workspace.manifest, list(self._nodes.values()), self._request.command == "build"
        )
        unseen = {key for key, node in self._nodes.items() if not self._is_reported(node)}
        pool = WorkerPool(
            self._workspace, self._invocation, self._nodes, self._runner, self._conclude, unseen
        )
        if pool.shares and not self._request.paused:
            # Models then become ready many at a time, and can share transactions.
            waits = {
                key: waits[key]
                for key in sorted(waits, key=lambda key: not isinstance(self._nodes[key], DataTest))
            }
        return self._scheduler.drive(Work(waits, pool.work, self._skip, unseen), self._threads)

    def _conclude(self, node: Node, result: NodeResult) -> bool:
        if not self._is_reported(node):
            return True  # its SQL is part of its children's, and so is any error in it
        self._report(result)
        if result.failed and self._request.fail_fast:
            self._gate.stop()
        elif result.failed and self._gate.pause_on_failure:
            self._gate.close("failure")
        if result.status == "skipped":
            return False
        if self._request.command in ("compile", "generate"):
            return True  # its children need only its name
        return not result.failed or node.config.on_error == "continue"

    def _skip(self, unique_id: str, failed: str) -> None:
        if self._is_reported(self._nodes[unique_id]):
            above = self._nodes[failed].label if failed in self._nodes else failed
            reason = "the run stopped" if self.cancelled else f"{above} failed"
            self._report(NodeResult(unique_id=unique_id, status="skipped", reason=reason))

    def _pause(self, halt: Halt) -> None:
        """Let go of the warehouse, wait, and go on with whatever was edited meanwhile."""
        self._runner.close()
        expected = self._unfinished()
        while not self._gate.stopped:
            self._emit(Paused(*halt))
            self._gate.wait(halt.next)
            if self._gate.stopped:
                return
            try:
                self._adopt(self._prepare(self._invocation))
                if self._request.command in WRITING_COMMANDS:
                    self._create_schemas()
            except MinidbtError as error:
                self._runner.close()
                self._emit(Warned(Problem(error.message, error.path, error.line, "Mend this to go on.")))
                self._gate.close()
            else:
                left = self._unfinished()
                self._emit(Resumed(left - expected, expected - left))
                return
