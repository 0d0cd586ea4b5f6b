"""What a worker thread does with the nodes that are ready.

Where the adapter allows it, work is batched in two ways. Quick models are executed in one transaction, called
a group, to save commits. Simple tests of one relation are checked with one query (`combined_tests.py`).
"""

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

GROUP_SECONDS = 0.1  # a group that is this old takes no more models
# A group is interrupted this long after its second model starts, and its models are executed one by one.
# Otherwise a slow model would keep the finished ones from being committed.
TIME_LIMIT_SECONDS = 0.4
_BACKOFF_SECONDS = 8  # how long models run alone after a slow group was rolled back


class WorkerPool:
    """What the workers of a run share.

    `report` is given each result, and returns whether the node's descendants may run.
    The nodes in `unreported` emit no `NodeStarted`.
    """

    def __init__(
        self,
        workspace: Workspace,
        invocation: Invocation,
        nodes: Mapping[str, Node],
        runner: NodeRunner,
        report: Callable[[Node, NodeResult], bool],
        unreported: set[str],
    ) -> None:
        self.nodes = nodes
        self.runner = runner
        self.connections = runner.connections
        self.report = report
        self.unreported = unreported
        self.emit = invocation.emit
        self.groups_nodes = workspace.adapter.groups_nodes and not invocation.request.fail_fast
        self.backoff_until = 0.0
        self.maintenance = MaintenanceBarrier()
        self.tests_by_parents: dict[tuple[str, ...], list[str]] = {}
        if self.groups_nodes and invocation.request.command in ("build", "test"):
            for key, node in nodes.items():
                if may_be_combined(node):
                    self.tests_by_parents.setdefault(node.parents, []).append(key)

    def work(self, key: str, queue: WorkQueue) -> None:
        """Run the node `key` on this thread, with any others from `queue` that can be batched with it."""
        with self.maintenance.working():
            _Task(self, queue).take(key)
        self.maintenance.hold_if_due(self._free_memory)

    def _free_memory(self) -> None:
        if connection := self.connections.current():
            connection.free_memory()


class _Task:
    """One call of `WorkerPool.work`. It finishes every node that it takes, and leaves no group open."""

    def __init__(self, pool: WorkerPool, queue: WorkQueue) -> None:
        self._pool = pool
        self._queue = queue
        self._runner = pool.runner
        self._group: list[NodeRun] = []  # executed in the open transaction, so not yet reported
        self._group_began = 0.0
        self._lift_time_limit: Callable[[], None] | None = None
        # The queue's and the ledger's counters when the group began. A transaction does not see what others
        # commit later, so a model that depends on anything newer cannot join.
        self._queue_tick = 0
        self._ledger_tick = 0

    def take(self, first: str) -> None:
        pool = self._pool
        node = pool.nodes[first]
        if pool.tests_by_parents and may_be_combined(node):
            others = self._queue.claim(pool.tests_by_parents[node.parents])
            self._run_tests([first, *others])
            return
        key: str | None = first
        while key:
            run = self._start(key)
            if run.outcome is None and pool.groups_nodes and run.replayable and isinstance(run.node, Model):
                self._execute_in_group(run)
            else:
                self._run_alone(run)
            key = self._next_for_group()
        self._commit()

    def _next_for_group(self) -> str | None:
        """Take another ready model from the queue, if a group is open and may still grow."""
        if not self._group:
            return None
        now = time.monotonic()
        if now <= self._pool.backoff_until or now >= self._group_began + GROUP_SECONDS:
            return None
        return self._queue.follow(self._is_model, self._queue_tick)

    def _is_model(self, key: str) -> bool:
        return isinstance(self._pool.nodes[key], Model)

    def _start(self, key: str) -> NodeRun:
        if key not in self._pool.unreported:
            self._pool.emit(NodeStarted(key))
        return self._runner.start(self._pool.nodes[key], self._before_query)

    def _before_query(self) -> None:
        """Commit the group before a query that is not part of it, and let another thread work meanwhile."""
        self._commit()
        self._queue.wake()

    def _run_alone(self, run: NodeRun) -> None:
        if run.outcome is None:
            self._before_query()
            self._runner.execute(run)
        self._finish(run)

    def _finish(self, run: NodeRun) -> None:
        if self._pool.groups_nodes and run.context.activity.executed_sql and not run.node.is_test:
            self._pool.maintenance.built += 1
        result = self._runner.finish(run)
        descendants_may_run = self._pool.report(run.node, result)
        self._queue.finish(run.node.unique_id, descendants_may_run)

    # Models

    def _execute_in_group(self, run: NodeRun) -> None:
        if run.decision and run.decision.tick > self._ledger_tick:  # an input is newer than the group
            self._commit()
        self._queue.wake()
        if not self._group:
            self._group_began = time.monotonic()
            self._queue_tick = self._queue.tick
            self._ledger_tick = self._runner.ledger_tick
        try:
            connection = self._pool.connections.get()
            connection.begin_group()
        except MinidbtError:
            self._group.append(run)
            self._replay()
            return
        if self._group and self._lift_time_limit is None:
            self._lift_time_limit = connection.limit_time(TIME_LIMIT_SECONDS)
        self._runner.execute(run)
        self._group.append(run)
        if run.outcome and run.outcome.status != "success":
            self._replay()

    def _commit(self) -> None:
        """Commit the open group, if there is one, and report its models."""
        if not self._group:
            return
        try:
            self._end_group(commit=True)
        except MinidbtError:
            self._replay()
        group, self._group = self._group, []
        for run in group:
            self._finish(run)

    def _replay(self) -> None:
        """Roll back the group after an error, and execute each model alone for a result of its own."""
        group, self._group = self._group, []
        self._end_group(commit=False)
        if time.monotonic() - self._group_began > TIME_LIMIT_SECONDS and len(group) > 1:
            self._pool.backoff_until = time.monotonic() + _BACKOFF_SECONDS
        for run in group:
            self._runner.undo(run)
        for run in group:
            failed_alone = len(group) == 1 and run.outcome is not None and run.outcome.status != "success"
            if not failed_alone:
                self._queue.wake()
                self._runner.execute(run)
            self._finish(run)

    def _end_group(self, commit: bool) -> None:
        if self._lift_time_limit:
            self._lift_time_limit()
            self._lift_time_limit = None
        if connection := self._pool.connections.current():
            connection.end_group(commit)

    # Tests

    def _run_tests(self, keys: list[str]) -> None:
        waiting = []
        for run in map(self._start, keys):
            if run.outcome is None and run.replayable:
                waiting.append(run)
            else:
                self._run_alone(run)
        if waiting:
            self._queue.wake()
        self._run_combined_queries(waiting)
        passed_first = sorted(waiting, key=lambda run: run.outcome is None)
        for run in passed_first:
            self._run_alone(run)

    def _run_combined_queries(self, runs: list[NodeRun]) -> None:
        """Pass the tests that a combined query clears. The others are left with no outcome."""
        combinable = {}
        for index, run in enumerate(runs):
            test = run.context.activity.column_test
            if test and run.compiled and can_be_combined(test, run.compiled.sql):
                combinable[index] = test
        for sql, covered in combined_queries(combinable):
            with suppress(MinidbtError):
                if not self._pool.connections.get().query(f"{sql} limit 1").data:
                    for index in covered:
                        runs[index].pass_by_shared_scan(sql)
