"""What a build would execute, and why. It takes the same decisions as a run, and writes nothing."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from minidbt.adapters.base.evidence import Evidence
from minidbt.compile.compiler import Compiler
from minidbt.compile.inspector import Inspector
from minidbt.context.node_context import NodeContext
from minidbt.context.workspace import Invocation, Workspace
from minidbt.errors import Cancelled, MinidbtError
from minidbt.resources.nodes import REFABLE_KINDS, TEST_KINDS, Node
from minidbt.resources.request import Request
from minidbt.resources.results import PlanStep
from minidbt.runner.operations import hooks
from minidbt.runner.reuse.decisions import Reuse
from minidbt.runner.reuse.parts import Parts, forced_by, obstacle


def plan(inspector: Inspector, request: Request, nodes: Sequence[Node]) -> list[PlanStep]:
    workspace = inspector.workspace
    executed = [n for n in nodes if n.kind in (*REFABLE_KINDS, *TEST_KINDS) and not n.is_ephemeral]
    evidence = workspace.adapter.evidence()
    reason = obstacle(workspace, evidence) or forced_by(request)
    if reason or evidence is None:
        return [PlanStep(node.unique_id, "execute", reason or "") for node in executed]
    invocation = Invocation(request, selected=tuple(node.unique_id for node in nodes))
    return _Planner(workspace, invocation, evidence, inspector).steps(executed)


class _Planner:
    """Plays the run on a ledger that is never saved. What may come out the same only moves its tick."""

    def __init__(
        self, workspace: Workspace, invocation: Invocation, evidence: Evidence, inspector: Inspector
    ) -> None:
        self._workspace, self._invocation = workspace, invocation
        self._evidence, self._inspector = evidence, inspector
        self._parts, self._compiler = Parts(workspace), Compiler()
        self._reuse = Reuse(workspace, evidence, self._parts)
        self._reuse.compare(evidence.stamp())
        self._ledger = self._reuse.ledger

    def steps(self, nodes: Sequence[Node]) -> list[PlanStep]:
        for hook in hooks(self._workspace.manifest, "on-run-start"):
            self._foresee(self._context(hook), [hook.raw_code])
        return [self._step(self._context(node)) for node in nodes]

    def _context(self, node: Node) -> NodeContext:
        return NodeContext(self._workspace, self._invocation, node, lambda: self._inspector.connection)

    def _step(self, context: NodeContext) -> PlanStep:
        node, same_query = context.node, False
        key = self._evidence.key(context.this) if node.kind in REFABLE_KINDS else ""
        reason = self._parts.why_not_plain(context)
        if reason:
            listed = [*node.raw_config.get("pre-hook", ()), *node.raw_config.get("post-hook", ())]
            self._foresee(context, [hook["sql"] for hook in listed])
        elif not self._reuse.has_entry(node):
            reason = "it has no recorded run"
        else:
            try:
                compiled = self._compiler.compile(context) if node.kind != "seed" else None
            except Cancelled:
                raise
            except MinidbtError as error:
                reason = f"it cannot be compiled yet: {error.message.splitlines()[0]}"
            else:
                decision = self._reuse.decide(context, compiled, None)
                if decision.reason is None:
                    return self._unless_inputs_change(node, key, list(decision.entry.inputs))
                reason, old = decision.reason, self._ledger.record.sources.get(key)
                if old and node.materialized == "view":  # a view's version is the fingerprint of its SQL
                    same_query = old.version == decision.entry.parts["sql"]
        if key and not same_query:
            self._ledger.foresee(key, certain=not self._reuse.rows_worth_comparing(node, key))
        return PlanStep(node.unique_id, "execute", reason)

    def _unless_inputs_change(self, node: Node, key: str, inputs: list[str]) -> PlanStep:
        unsure = next((name for name in inputs if self._ledger.state(name).tick), None)
        if unsure is None:
            return PlanStep(node.unique_id, "reuse")
        if key:
            self._ledger.foresee(key, certain=False)
        return PlanStep(node.unique_id, "maybe", f"`{self._reuse.shown(unsure)}` may change")

    def _foresee(self, context: NodeContext, templates: list[str]) -> None:
        for template in templates:
            with suppress(MinidbtError):
                writes = self._evidence.writes_in(context.connection, context.render(template).text)
                self._ledger.absorb(writes, f"a hook of `{context.node.label}`", None)
