"""How a thread works through ready nodes: quick models share a transaction, and tests share a scan."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from contextlib import suppress

from minidbt.context.workspace import Invocation, Workspace
from minidbt.errors import MinidbtError
from minidbt.events import NodeStarted
from minidbt.graph.scheduler import WorkQueue
from minidbt.resources.nodes import Model, Node
from minidbt.resources.results import NodeResult
from minidbt.runner.combined_tests import can_be_combined, combined_queries, may_be_combined
from minidbt.runner.maintenance import MaintenanceBarrier
from minidbt.runner.node_runner import NodeRun, NodeRunner

GROUP_SECONDS = 0.1  # a shared transaction takes no more nodes after this
PATIENCE_SECONDS = 0.4  # for a node that keeps finished ones from being committed
_WARY_SECONDS = 8  # without sharing, after a transaction was wasted


class WorkerPool:
    """What the workers of a run share. `report` gives whether a node's descendants may go on."""

    def __init__(
        self,
        workspace: Workspace,
        invocation: Invocation,
        nodes: Mapping[str, Node],
        runner: NodeRunner,
        report: Callable[[Node, NodeResult], bool],
        unseen: set[str],
    ) -> None:
        self.nodes = nodes
        self.runner = runner
        self.connections = runner.connections
        self.report = report
        self.unseen = unseen
        self.emit = invocation.emit
        self.shares = workspace.adapter.groups_nodes and not invocation.request.fail_fast
        self.wary_until = 0.0
        self.maintenance = MaintenanceBarrier()
        self.siblings: dict[tuple[str, ...], list[str]] = {}
        if self.shares and invocation.request.command in ("build", "test"):
            for key, node in nodes.items():
                if may_be_combined(node):
                    self.siblings.setdefault(node.parents, []).append(key)

    def work(self, key: str, queue: WorkQueue) -> None:
        with self.maintenance.working():
            _Turn(self, queue).take(key)
        self.maintenance.hold_if_due(self._free_memory)

    def _free_memory(self) -> None:
        if connection := self.connections.current():
            connection.free_memory()


class _Turn:
    def __init__(self, pool: WorkerPool, queue: WorkQueue) -> None:
        self._pool = pool
        self._queue = queue
        self._runner = pool.runner
        self._group: list[NodeRun] = []  # executed in the open transaction, so not yet reported
        self._began = 0.0
        self._lift_time_limit: Callable[[], None] | None = None
        self._queue_tick = 0
        self._ledger_tick = 0

    def take(self, first: str) -> None:
        node = self._pool.nodes[first]
        if self._pool.siblings and may_be_combined(node):
            self._run_tests([first, *self._queue.claim(self._pool.siblings[node.parents])])
            return
        key: str | None = first
        while key:
            job = self._start(key)
            if job.outcome is None and self._pool.shares and job.replayable and isinstance(job.node, Model):
                self._join(job)
            else:
                self._run_alone(job)
            goes_on = self._group and self._pool.wary_until < time.monotonic() < self._began + GROUP_SECONDS
            # A transaction does not see what was committed after it began.
            key = self._queue.follow(self._is_model, self._queue_tick) if goes_on else None
        self._commit()

    def _is_model(self, key: str) -> bool:
        return isinstance(self._pool.nodes[key], Model)

    def _start(self, key: str) -> NodeRun:
        if key not in self._pool.unseen:
            self._pool.emit(NodeStarted(key))
        return self._runner.start(self._pool.nodes[key], self._before_query)

    def _before_query(self) -> None:
        self._commit()
        self._queue.wake()

    def _run_alone(self, job: NodeRun) -> None:
        if job.outcome is None:
            self._before_query()
            self._runner.execute(job)
        self._finish(job)

    def _finish(self, job: NodeRun) -> None:
        if self._pool.shares and job.context.activity.executed_sql and not job.node.is_test:
            self._pool.maintenance.built += 1
        self._queue.finish(job.node.unique_id, self._pool.report(job.node, self._runner.finish(job)))

    # Models

    def _join(self, job: NodeRun) -> None:
        if job.decision and job.decision.tick > self._ledger_tick:
            self._commit()
        self._queue.wake()
        if not self._group:
            self._began = time.monotonic()
            self._queue_tick = self._queue.tick
            self._ledger_tick = self._runner.ledger_tick
        try:
            connection = self._pool.connections.get()
            connection.begin_group()
        except MinidbtError:
            self._group.append(job)
            self._replay()
            return
        if self._group and self._lift_time_limit is None:
            self._lift_time_limit = connection.limit_time(PATIENCE_SECONDS)
        self._runner.execute(job)
        self._group.append(job)
        if job.outcome and job.outcome.status != "success":
            self._replay()

    def _commit(self) -> None:
        if not self._group:
            return
        try:
            self._end_group(commit=True)
        except MinidbtError:
            self._replay()
        group, self._group = self._group, []
        for job in group:
            self._finish(job)

    def _replay(self) -> None:
        """An error undoes the whole transaction. Each node then runs alone, for a result of its own."""
        group, self._group = self._group, []
        self._end_group(commit=False)
        if time.monotonic() - self._began > PATIENCE_SECONDS and len(group) > 1:
            self._pool.wary_until = time.monotonic() + _WARY_SECONDS
        for job in group:
            self._runner.undo(job)
        for job in group:
            if len(group) > 1 or job.outcome is None or job.outcome.status == "success":
                self._queue.wake()
                self._runner.execute(job)
            self._finish(job)

    def _end_group(self, commit: bool) -> None:
        lift, self._lift_time_limit = self._lift_time_limit, None
        if lift:
            lift()
        if connection := self._pool.connections.current():
            connection.end_group(commit)

    # Tests

    def _run_tests(self, keys: list[str]) -> None:
        waiting = []
        for job in map(self._start, keys):
            if job.outcome is None and job.replayable:
                waiting.append(job)
            else:
                self._run_alone(job)
        if waiting:
            self._queue.wake()
        self._scan_together(waiting)
        for job in sorted(waiting, key=lambda job: job.outcome is None):
            self._run_alone(job)

    def _scan_together(self, jobs: list[NodeRun]) -> None:
        """Gives an outcome to those that a combined query shows to pass."""
        combinable = {}
        for index, job in enumerate(jobs):
            test = job.context.activity.column_test
            if test and job.compiled and can_be_combined(test, job.compiled.sql):
                combinable[index] = test
        for sql, covered in combined_queries(combinable):
            with suppress(MinidbtError):
                if not self._pool.connections.get().query(f"{sql} limit 1").data:
                    for index in covered:
                        jobs[index].pass_by_shared_scan(sql)
