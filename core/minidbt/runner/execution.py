"""The order of a command's work: on-run-start hooks, the graph with its pauses, on-run-end hooks."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from minidbt.adapters.base.adapter import Adapter
from minidbt.compile.inspector import inline_node
from minidbt.context.deferral import deferred_relations
from minidbt.context.run_context import RunContext
from minidbt.context.workspace import Invocation, Workspace
from minidbt.errors import MinidbtError, Problem, ProjectError, offline_warning
from minidbt.events import NodeFinished, NodeStarted, Paused, Resumed, RunStarted, Warned
from minidbt.graph.ordering import in_starting_order, prerequisites
from minidbt.graph.scheduler import Gate, Halt, Scheduler, Work
from minidbt.graph.state import PreviousState
from minidbt.materialize.outcome import Outcome
from minidbt.resources.compiled import Compiled
from minidbt.resources.nodes import DataTest, Json, Node, Operation
from minidbt.resources.request import Request
from minidbt.resources.results import NodeResult
from minidbt.resources.secrets import Secrets
from minidbt.runner.connections import Connections
from minidbt.runner.node_runner import COMPILING_COMMANDS, Action, NodeRunner
from minidbt.runner.node_session import WRITING_COMMANDS
from minidbt.runner.operations import find_operation, hooks, run_hook
from minidbt.runner.previous_rows import PreviousRows
from minidbt.runner.schemas import create_schemas
from minidbt.runner.worker import WorkerPool
from minidbt.templating.templates import explained

if TYPE_CHECKING:
    from minidbt.compile.offline import OfflineCompiler

_NOTHING_TO_DO = Problem("There is nothing to run.", name="NothingToDo")


class Prepared(NamedTuple):
    """A loaded project, and the nodes selected from it."""

    workspace: Workspace
    nodes: list[Node]
    deferred_to: PreviousState | None
    secrets: Secrets
    offline_compiler: Callable[[], OfflineCompiler]  # made at the first call


def _obstacle(request: Request, adapter: Adapter) -> Problem | None:
    """What is known beforehand to stop the request, so that it is said once and not for each node."""
    if request.command in COMPILING_COMMANDS and request.introspect:
        return None
    if request.command in (*COMPILING_COMMANDS, "run-operation"):
        return adapter.target.fault  # it may need no connection, but nothing would mark a stand-in
    return adapter.obstacle()


class Execution:
    """Carries out one request. `prepare` is called at the start and after each pause, to pick up edits."""

    def __init__(self, invocation: Invocation, gate: Gate, prepare: Callable[[Invocation], Prepared]) -> None:
        self._invocation = invocation
        self._request = invocation.request
        self._emit = invocation.emit
        self._gate = gate
        self._prepare = prepare
        self._scheduler = Scheduler(gate)
        self._connections: Connections | None = None
        self._previous: PreviousRows | None = None
        if self._request.keep_previous and self._request.command in WRITING_COMMANDS:
            self._previous = PreviousRows()
        self.results: list[NodeResult] = []
        self.started = False  # whether `RunStarted` has been emitted
        self.cancelled = False

    def cancel(self) -> None:
        """Start no more nodes, and interrupt those under way. Any thread may call this."""
        self.cancelled = True
        self._gate.stop()
        if self._connections:
            self._connections.cancel()

    def run(self) -> None:
        """Blocks until the command ends. A node's failure is a result; what stops the whole run is raised."""
        try:
            self._load()
            if self._request.command == "run-operation" and self._request.sql:
                self._run_sql(self._request.sql)
            elif self._request.command == "run-operation":
                self._run_operation()
            elif self._request.inline is not None:
                self._run_alone(inline_node(self._workspace, self._request.inline))
            else:
                self._run_graph()
            if self._request.command in COMPILING_COMMANDS:
                self._warn_if_offline()
        finally:
            if self._connections:
                self._runner.close()

    def _load(self) -> None:
        """Load and select afresh, and make a runner for that version of the project."""
        prepared = self._prepare(self._invocation)
        workspace = prepared.workspace
        if obstacle := _obstacle(self._request, workspace.adapter):
            raise ProjectError.of(obstacle)
        self._workspace = workspace
        self._nodes = {node.unique_id: node for node in prepared.nodes}
        self._invocation.selected = dict.fromkeys(self._nodes)
        self._invocation.deferred = deferred_relations(
            workspace, self._request, prepared.deferred_to, self._nodes
        )
        self._invocation.relations.clear()
        self._runner = NodeRunner(
            workspace, self._invocation, prepared.secrets, self._previous, prepared.offline_compiler
        )
        self._connections = self._runner.connections
        if self.cancelled:  # `cancel` came while there were no connections to cancel
            self._connections.cancel()
        threads = self._request.threads or workspace.project.target.threads
        self._threads = min(threads, workspace.adapter.max_threads or threads)

    def _warn_if_offline(self) -> None:
        cause = self._runner.connections.why_offline or self._workspace.adapter.target.fault
        if cause and not self.cancelled:
            self._invocation.warn(offline_warning(cause))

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

        self._operate(node, call)

    def _run_sql(self, sql: str) -> None:
        self._operate(inline_node(self._workspace, sql), run_hook)

    def _operate(self, node: Node, action: Action) -> None:
        self._announce([node])
        self._emit(NodeStarted(node.unique_id))
        result = self._runner.run_outside_graph(node, action=action)
        self._report(replace(result, failures=1) if result.failed else result)

    def _run_hooks(self, nodes: Sequence[Node], names: Json | None = None) -> bool:
        """Run the hooks in order, skipping those after a failure. Returns whether none failed.

        `names` are added to their contexts.
        """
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
        start_hooks: Sequence[Node] = []
        end_hooks: Sequence[Node] = []
        if self._nodes and self._command_runs_hooks():
            start_hooks = hooks(manifest, "on-run-start")
            end_hooks = hooks(manifest, "on-run-end")
        has_selection = request.select or request.selector or request.only
        if request.command in COMPILING_COMMANDS and not has_selection:  # the hooks are compiled too
            for node in manifest.nodes.values():
                if isinstance(node, Operation):
                    self._nodes[node.unique_id] = node
        if self._nodes:
            if request.command in WRITING_COMMANDS:
                self._create_schemas()
            elif request.command == "freshness":
                self._runner.connections.get()  # so that no source waits in turn for a host that is down
        elif request.only is None and self._invocation.is_error(_NOTHING_TO_DO):
            self._invocation.warn(_NOTHING_TO_DO)  # raises, since the user has made this warning an error

        self._announce([*start_hooks, *filter(self._is_reported, self._nodes.values()), *end_hooks])
        hooks_passed = self._run_hooks(start_hooks)
        if hooks_passed or not self._workspace.project.flags.get("skip_nodes_if_on_run_start_fails", True):
            while halt := self._run_until_paused():
                self._pause(halt)
        for node in self._nodes.values():
            if node.unique_id not in self._scheduler.outcomes and self._is_reported(node):
                self._report(NodeResult(unique_id=node.unique_id, status="skipped", reason="the run stopped"))
        if end_hooks:
            from minidbt.runner.end_of_run import end_of_run_names

            self._run_hooks(end_hooks, end_of_run_names(self._workspace, self.results))

    def _command_runs_hooks(self) -> bool:
        if self._request.command == "freshness":
            return bool(self._workspace.project.flags.get("source_freshness_run_project_hooks", True))
        return self._request.command in WRITING_COMMANDS

    def _create_schemas(self) -> None:
        create_schemas(self._runner, self._workspace, list(self._nodes.values()), self._request)

    def _is_reported(self, node: Node) -> bool:
        """Whether the node gets events and a result. An ephemeral model has none in a build."""
        return not node.is_ephemeral or self._request.command in ("compile", "generate", "show")

    def _unfinished(self) -> frozenset[str]:
        reported = (key for key, node in self._nodes.items() if self._is_reported(node))
        return frozenset(reported).difference(self._scheduler.outcomes)

    def _run_until_paused(self) -> Halt | None:
        """Run the unfinished nodes. Returns where the run paused, or None if it has ended."""
        nodes = self._nodes
        waits = prerequisites(
            self._workspace.manifest, list(nodes.values()), self._request.command == "build"
        )
        waits = in_starting_order(waits, nodes)
        unreported = {key for key, node in nodes.items() if not self._is_reported(node)}
        pool = WorkerPool(self._workspace, self._invocation, nodes, self._runner, self._on_result, unreported)
        if pool.groups_nodes and not self._request.paused:
            # Tests go first. The models that wait for them then become ready together, and can share
            # transactions. One that waits for nothing keeps its place: its source may be a seed of this run.
            tests_first = sorted(waits, key=lambda key: not (waits[key] and isinstance(nodes[key], DataTest)))
            waits = {key: waits[key] for key in tests_first}
        return self._scheduler.drive(Work(waits, pool.work, self._skip, unreported), self._threads)

    def _on_result(self, node: Node, result: NodeResult) -> bool:
        """Report a node's result, and return whether the nodes that wait for it may run."""
        if not self._is_reported(node):
            return True  # its SQL is part of its children's, and so is any error in it
        self._report(result)
        if result.failed and self._request.fail_fast:
            self._gate.stop()
        elif result.failed and self._gate.pause_on_failure:
            self._gate.close("failure")
        if result.status == "skipped":
            return False
        if self._request.command in COMPILING_COMMANDS:
            return True  # its children need only its name
        return not result.failed or node.config.on_error == "continue"

    def _skip(self, unique_id: str, failed: str) -> None:
        if self._is_reported(self._nodes[unique_id]):
            blocker = self._nodes[failed].label if failed in self._nodes else failed
            reason = "the run stopped" if self.cancelled else f"{blocker} failed"
            self._report(NodeResult(unique_id=unique_id, status="skipped", reason=reason))

    def _pause(self, halt: Halt) -> None:
        """Close the connections, wait to be resumed, and reload the project.

        If it no longer loads, the run reports that and pauses again.
        """
        self._runner.close()
        expected = self._unfinished()
        while not self._gate.stopped:
            self._emit(Paused(*halt))
            self._gate.wait(halt.next)
            if self._gate.stopped:
                return
            try:
                self._load()
                if self._request.command in WRITING_COMMANDS:
                    self._create_schemas()
            except MinidbtError as error:
                self._runner.close()
                self._emit(Warned(Problem(error.message, error.path, error.line, "Fix this to continue.")))
                self._gate.close()
            else:
                unfinished = self._unfinished()
                added = unfinished - expected
                removed = expected - unfinished
                self._emit(Resumed(added, removed))
                return
