"""One node from start to result: compile it, do what the command asks, and write its SQL down."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from msgspec.structs import asdict, replace

from minidbt.adapters.base.connection import Connection
from minidbt.adapters.base.relation import Relation
from minidbt.adapters.base.sql_effects import Write
from minidbt.compile.compiler import Compiler, place_error, render
from minidbt.context.macros.generic_tests import should_store_failures
from minidbt.context.node_context import NodeContext
from minidbt.context.workspace import Invocation, Workspace
from minidbt.errors import Cancelled, DatabaseError, MinidbtError, Problem
from minidbt.events import Noticed
from minidbt.materialize.data_tests import SHOWN_ROWS
from minidbt.materialize.execution import compiles_itself, execute
from minidbt.materialize.freshness import check_freshness
from minidbt.materialize.microbatch import is_microbatch
from minidbt.materialize.outcome import Outcome
from minidbt.resources.compiled import Compiled
from minidbt.resources.nodes import REFABLE_KINDS, Json, Node
from minidbt.resources.results import NodeResult
from minidbt.resources.rows import Rows
from minidbt.resources.secrets import Secrets
from minidbt.runner.connections import Access, Connections
from minidbt.runner.previous_rows import PreviousRows
from minidbt.runner.reuse.decisions import Decision, Reuse
from minidbt.runner.reuse.parts import Parts, forced_by, obstacle
from minidbt.runner.sql_files import SqlFiles

_EXECUTED_KINDS = (*REFABLE_KINDS, "test", "unit_test")
WRITING_COMMANDS = ("build", "run", "test", "seed", "snapshot", "clone")
_RECORDED_COMMANDS = (*WRITING_COMMANDS, "run-operation", "freshness")
_ACCESS: dict[str, Access] = {"show": "read", "compile": "trial", "generate": "trial"}
Action = Callable[[NodeContext, Compiled | None], Outcome]


@dataclass(slots=True)
class Job:
    """A node under way. Once it has an outcome, it needs no executing."""

    node: Node
    context: NodeContext
    started: float
    rendered: float = 0.0
    finished: float = 0.0
    compiled: Compiled | None = None
    outcome: Outcome | None = None
    reason: str | None = None  # why it is not reused
    decision: Decision | None = None  # for a plain node, on a warehouse that allows reuse
    replayable: bool = False  # executing it twice does no harm
    writes: list[Write] = field(default_factory=list)
    old: Relation | None = None
    previous: Rows | None = None
    has_session: bool = False  # its thread's connection has been made ready for it


class NodeRunner:
    def __init__(
        self, workspace: Workspace, invocation: Invocation, secrets: Secrets, previous: PreviousRows | None
    ) -> None:
        self._workspace, self._invocation = workspace, invocation
        self._compiler = Compiler()
        self._files = SqlFiles(workspace, secrets)
        self._previous = previous
        self._parts: Parts | None = None
        self._reuse: Reuse | None = None
        self._obstacle: str | None = None
        if invocation.request.command in _RECORDED_COMMANDS:
            evidence, self._parts = workspace.adapter.evidence(), Parts(workspace)
            self._obstacle = obstacle(workspace, evidence)
            if evidence and not self._obstacle:
                self._reuse = Reuse(workspace, evidence, self._parts)
        access = _ACCESS.get(invocation.request.command, "write")
        self.connections = Connections(workspace.adapter, self._reuse, secrets, access)
        self._hooks_have_session = False

    @property
    def ledger_tick(self) -> int:
        return self._reuse.ledger.tick if self._reuse else 0

    def run(self, node: Node, names: Json | None = None, action: Action | None = None) -> NodeResult:
        """A node outside the graph. `names` are added to its context; `action` replaces the command's."""
        job = self._new_job(node)
        job.context.connect = partial(self._connect_outside_graph, node)
        job.context.values.update(names or {})
        self._attempt(job, self._compile)
        if job.outcome is None:
            self._attempt(job, lambda job: (action or self._action)(job.context, job.compiled))
        return self.finish(job)

    def close(self) -> None:
        """Let go of the warehouse, and leave every node's SQL in its file."""
        try:
            self.connections.close()
        finally:
            self._files.flush()

    def end_hooks(self) -> None:
        """As in dbt, the hooks of one moment share a session, which no node gets."""
        if self._hooks_have_session:
            self._hooks_have_session = False
            self.connections.renew()

    def start(self, node: Node, before_query: Callable[[], None]) -> Job:
        """Compile it, and reuse it if that can be."""

        def connect() -> Connection:
            before_query()
            return self._connect(job)

        job = self._new_job(node)
        job.context.connect = connect
        self._attempt(job, self._compile)
        if job.outcome is None:
            self._attempt(job, self._decide)
        if job.outcome is None and (previous := self._previous):
            self._attempt(job, lambda job: previous.secure_views(job.context, self._connect(job)))
        job.context.connect = partial(self._connect, job)
        return job

    def execute(self, job: Job) -> None:
        self._attempt(job, self._execute)

    def undo(self, job: Job) -> None:
        """Forget an execution that was rolled back."""
        relations, adapter = self._invocation.relations, self._workspace.adapter
        if job.old:
            relations.add(adapter, job.old)
        elif job.outcome and job.outcome.status == "success":
            relations.remove(adapter, job.context.this)

    def finish(self, job: Job) -> NodeResult:
        """Once its work is committed."""
        node, context, outcome, decision = job.node, job.context, job.outcome, job.decision
        assert outcome
        reused = decision is not None and decision.reason is None and outcome.error is None
        if self._reuse and not reused:
            self._record(self._reuse, job, outcome)
        self._end_session(job)
        if context.executed_sql and node.kind != "source":
            self._files.write("run", node, context.executed_sql)
        status = outcome.status
        if status == "warn" and node.is_test and self._invocation.is_error(Problem("", name="LogTestResult")):
            status = "fail"
        sql = job.compiled.sql if job.compiled else outcome.compiled_sql
        return NodeResult(
            **asdict(replace(outcome, status=status, compiled_sql=sql)), unique_id=node.unique_id,
            started=job.started, compiled=job.rendered or job.finished, finished=job.finished,
            thread=threading.current_thread().name, executed_sql=context.executed_sql,
            previous_rows=job.previous, reused=reused, reason=None if status == "skipped" else job.reason,
        )  # fmt: skip

    def _new_job(self, node: Node) -> Job:
        return Job(node, NodeContext(self._workspace, self._invocation, node), time.time())

    # Sessions

    def _connect(self, job: Job) -> Connection:
        """A node gets its lock before its first look at the warehouse, such as that of `is_incremental()`."""
        if job.has_session:
            return self.connections.get()
        return self.connections.live(partial(self._start_session, job))

    def _start_session(self, job: Job, connection: Connection) -> None:
        context, relations = job.context, self._invocation.relations
        builds = context.this if _builds_a_relation(context) else None
        connection.tell = partial(self._tell, job.node)
        try:
            standing = connection.start_node(builds)
        except MinidbtError:
            connection.rollback()
            connection.end_node()
            raise
        job.has_session = True
        if builds and standing:  # another build may have changed it since the schema was listed
            if standing.type:
                relations.add(context.adapter, builds.incorporate(type=standing.type))
            else:
                relations.remove(context.adapter, builds)

    def _connect_outside_graph(self, node: Node) -> Connection:
        if self._hooks_have_session:
            connection = self.connections.get()
        else:
            connection = self.connections.live(lambda connection: connection.ping())
            self._hooks_have_session = True
        connection.tell = partial(self._tell, node)
        return connection

    def _tell(self, node: Node, text: str) -> None:
        self._invocation.emit(Noticed(f"{node.label}: {text}", "info", node.unique_id))

    def _end_batch(self, job: Job) -> None:
        """The session, and so the node's lock, is kept if the next batch can use it."""
        connection = self.connections.current()
        if connection and _needs_new_session(job.context, connection):
            self._end_session(job)

    def _end_session(self, job: Job) -> None:
        connection = self.connections.current()
        if connection is None or not job.has_session:
            return
        job.has_session = False
        connection.end_node()
        if self.connections.access == "trial" and job.context.template_sql:
            self._invocation.relations.clear()  # it may list what has just been undone
        if _needs_new_session(job.context, connection):
            if self._reuse:
                job.writes += self._reuse.take_writes(connection)
            self.connections.renew()

    # Steps

    def _attempt(self, job: Job, step: Callable[[Job], Outcome | None]) -> None:
        node = job.node
        try:
            job.outcome = step(job)
        except Cancelled:
            job.outcome = Outcome("skipped", "Cancelled.")
        except MinidbtError as error:
            if job.compiled and isinstance(error, DatabaseError):
                place_error(error, job.compiled)
            problem = error.at(node.file, None if node.raw_code and not node.test else node.line).problem
            job.outcome = Outcome(
                "runtime error" if node.kind == "source" else "error", error.message, error=problem
            )
        job.finished = time.time()
        if connection := self.connections.current():
            if job.outcome:
                connection.rollback()  # whatever the node left open
            if self._reuse:
                job.writes += self._reuse.take_writes(connection)

    def _compile(self, job: Job) -> None:
        node, context = job.node, job.context
        if (node.raw_code or node.kind == "model") and not compiles_itself(context):
            connect, request = context.connect, context.request
            context.connect = connect if request.introspect else None
            job.compiled = (
                self._compiler.compile(context) if request.inject_ephemeral_ctes else render(context)
            )
            context.connect = connect
            if request.inject_ephemeral_ctes:  # or it could not be run
                self._files.write("compiled", node, job.compiled.sql)
        job.rendered = time.time()

    def _decide(self, job: Job) -> Outcome | None:
        node, context, request = job.node, job.context, job.context.request
        if request.command in ("compile", "generate") or (node.is_ephemeral and request.command != "show"):
            return Outcome()
        if self._parts is None or node.kind not in _EXECUTED_KINDS:
            return None
        job.reason = (
            "its template writes to the database" if job.writes else self._parts.why_not_plain(context)
        )
        job.reason = "it is cloned" if request.command == "clone" else job.reason
        if job.reason:
            return None
        job.replayable = not (self._parts.overrides or (context.template_sql and not self._reuse))
        job.replayable &= not context.node.has_contract  # its keys tie it to other tables until it commits
        if self._reuse is None:
            job.reason = self._obstacle
            return None
        if context.template_sql:
            context.connection.commit()  # it has only read, and an open transaction would see old rows
        job.decision = decision = self._reuse.decide(context, job.compiled, forced_by(request))
        job.reason, entry = decision.reason, decision.entry
        job.replayable &= entry.rerun_reason is None
        if job.reason:
            return None
        for warning in entry.warnings:
            context.warn(warning)
        rows = None
        if entry.status in ("warn", "fail") and job.compiled:
            rows = replace(context.connection.query(job.compiled.sql, SHOWN_ROWS), sql=job.compiled.sql)
        return Outcome(
            entry.status, entry.message, entry.failures, rows_affected=entry.rows_affected, rows=rows
        )

    def _execute(self, job: Job) -> Outcome:
        context, reached = job.context, job.context.own_macros_reached
        if job.replayable and job.node.kind == "model":
            job.old = context.existing(context.this)
        if self._previous:
            job.previous = job.previous or self._previous.of(context)
        context.warnings.clear()
        if is_microbatch(job.node):
            context.end_session = partial(self._end_batch, job)
        outcome = self._action(context, job.compiled)
        if job.decision and context.own_macros_reached > reached:
            job.decision, job.reason = None, "it is built by a macro that replaces one of dbt's"
        return outcome

    def _record(self, reuse: Reuse, job: Job, outcome: Outcome) -> None:
        if outcome.status in ("error", "skipped"):
            reuse.failed(job.node)
        elif job.decision:
            reuse.settle(job.decision, job.context, outcome, job.writes)
            return
        reuse.void(job.writes, job.node)

    def _action(self, context: NodeContext, compiled: Compiled | None) -> Outcome:
        node, request = context.node, context.request
        if request.command == "freshness":
            return check_freshness(context)
        if request.command in ("compile", "generate"):
            return Outcome()
        if request.command == "show":
            sql = compiled.sql if compiled and node.language == "sql" else f"select * from {context.this}"
            return Outcome(rows=context.connection.query(sql, request.limit))
        return (
            execute(context, compiled)
            if node.kind in _EXECUTED_KINDS
            else Outcome("no-op", "NO-OP", failures=0)
        )


def _builds_a_relation(context: NodeContext) -> bool:
    node = context.node
    if context.request.command not in WRITING_COMMANDS:
        return False
    if node.kind == "test":
        return bool(should_store_failures(context))
    return node.kind in REFABLE_KINDS and not node.is_ephemeral


def _needs_new_session(context: NodeContext, connection: Connection) -> bool:
    config = context.node.raw_config
    has_hooks = config.get("pre-hook") or config.get("post-hook")
    if config.get("sql_header") or context.node.language == "python" or (has_hooks and context.template_sql):
        return True
    return connection.lost or connection.may_keep_state(context.template_sql)
