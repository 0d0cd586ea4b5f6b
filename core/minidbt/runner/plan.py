"""What a build would execute, and why. It takes the same decisions as a run, and writes nothing."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from minidbt.adapters.base.evidence import Evidence
from minidbt.compile.compiler import Compiler
from minidbt.compile.inspector import Inspector
from minidbt.context.deferral import deferred_relations
from minidbt.context.run_context import RunContext
from minidbt.context.workspace import Invocation, Workspace
from minidbt.errors import Cancelled, MinidbtError
from minidbt.graph.state import PreviousState
from minidbt.resources.nodes import Function, Node, RefableNode, Seed, code_config
from minidbt.resources.request import Request
from minidbt.resources.results import PlanStep
from minidbt.runner.node_runner import EXECUTED_CLASSES
from minidbt.runner.operations import hooks
from minidbt.runner.reuse.decisions import Reuse
from minidbt.runner.reuse.ledger import display_name
from minidbt.runner.reuse.rules import NO_RECORDED_RUN, NodeRules, why_forced, why_target_has_no_reuse


def plan(
    inspector: Inspector, request: Request, nodes: Sequence[Node], deferred_to: PreviousState | None
) -> list[PlanStep]:
    """A step for each of the selected `nodes` that a build would execute or reuse."""
    workspace = inspector.workspace
    selected = dict.fromkeys(node.unique_id for node in nodes)
    deferred = deferred_relations(workspace, request, deferred_to, selected)
    executed = [node for node in nodes if isinstance(node, EXECUTED_CLASSES) and not node.is_ephemeral]
    evidence = workspace.adapter.evidence()
    reason = why_target_has_no_reuse(workspace, evidence) or why_forced(request)
    if reason or evidence is None:
        return [PlanStep(node.unique_id, "execute", reason or "") for node in executed]
    invocation = Invocation(request, selected=selected, deferred=deferred)
    return _Planner(workspace, invocation, evidence, inspector).steps(executed)


class _Planner:
    """Simulates the run on a ledger that is never saved.

    A relation that will change loses its version there, so its readers are executed. One that may come out
    the same keeps its version but gets a tick, so its readers are planned as "maybe".
    """

    def __init__(
        self, workspace: Workspace, invocation: Invocation, evidence: Evidence, inspector: Inspector
    ) -> None:
        self._workspace = workspace
        self._invocation = invocation
        self._evidence = evidence
        self._inspector = inspector
        self._compiler = Compiler()
        self._rules = NodeRules(workspace)
        self._reuse = Reuse(workspace, evidence, self._rules)
        self._reuse.compare(evidence.stamp())
        self._ledger = self._reuse.ledger

    def steps(self, nodes: Sequence[Node]) -> list[PlanStep]:
        for hook in hooks(self._workspace.manifest, "on-run-start"):
            self._apply_hook_writes(self._context(hook), [hook.raw_code])
        return [self._step(self._context(node)) for node in nodes]

    def _context(self, node: Node) -> RunContext:
        return RunContext(self._workspace, self._invocation, node, lambda: self._inspector.connection)

    def _step(self, context: RunContext) -> PlanStep:
        self._inspector.raise_if_cancelled()
        node = context.node
        key = self._evidence.key(context.this) if isinstance(node, RefableNode) else ""
        if reason := self._rules.why_always_executed(context):
            config = code_config(node)
            self._apply_hook_writes(context, [hook.sql for hook in config.pre_hooks + config.post_hooks])
            return self._rebuilt(node, key, reason)
        if node.unique_id not in self._ledger.record.runs:
            return self._rebuilt(node, key, NO_RECORDED_RUN)
        try:
            compiled = None if isinstance(node, Seed) else self._compiler.compile(context)
        except Cancelled:
            raise
        except MinidbtError as error:
            return self._rebuilt(node, key, f"it cannot be compiled yet: {error.message.splitlines()[0]}")
        decision = self._reuse.decide(context, compiled, None)
        if decision.reason is None:
            return self._unless_inputs_change(node, key, list(decision.recorded.inputs))
        old = self._ledger.record.objects.get(key)
        if old and node.materialized == "view" and old.version == decision.recorded.fingerprints["sql"]:
            # A view's version is the fingerprint of its SQL, so its readers see no change.
            return PlanStep(node.unique_id, "execute", decision.reason)
        return self._rebuilt(node, key, decision.reason)

    def _rebuilt(self, node: Node, key: str, reason: str) -> PlanStep:
        """The step for a node that will be executed. `key` is its relation's, or empty for a test."""
        if isinstance(node, Function):
            self._ledger.invalidate_macro(node.alias.lower(), "will change")
        elif key:
            may_stay_the_same = self._rules.rows_worth_comparing(node, key, self._ledger.record)
            self._ledger.assume_rebuilt(key, certain=not may_stay_the_same)
        return PlanStep(node.unique_id, "execute", reason)

    def _unless_inputs_change(self, node: Node, key: str, inputs: list[str]) -> PlanStep:
        """The step for a node that is reusable now: "maybe" if an earlier step touches an input."""
        touched = next((name for name in inputs if self._ledger.state(name).tick), None)
        if touched is None:
            return PlanStep(node.unique_id, "reuse")
        if key:
            self._ledger.assume_rebuilt(key, certain=False)
        input_name = display_name(touched, self._workspace.adapter)
        return PlanStep(node.unique_id, "maybe", f"`{input_name}` may change")

    def _apply_hook_writes(self, context: RunContext, templates: list[str]) -> None:
        """Invalidate what the hooks would write. One that cannot be rendered is passed over."""
        for template in templates:
            with suppress(MinidbtError):
                writes = self._evidence.writes_in(context.connection, context.render(template).text)
                self._ledger.apply_writes(writes, f"a hook of `{context.node.label}`", None)
