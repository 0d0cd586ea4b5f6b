"""What a session remembers of its runs, and the artifacts that it writes of them."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING

from minidbt.events import NodeFinished, RunFinished, RunStarted
from minidbt.resources.nodes import DataTest, UnitTest

if TYPE_CHECKING:
    from minidbt.context.workspace import Invocation, Workspace
    from minidbt.events import Event
    from minidbt.resources.nodes import Node
    from minidbt.resources.results import NodeResult
    from minidbt.resources.secrets import Secrets


class RunHistory:
    """Filled by `observe` and `record`, which a run calls on its own threads."""

    def __init__(self) -> None:
        self.results: dict[str, NodeResult] = {}  # each node's latest
        self.last_results: tuple[NodeResult, ...] = ()  # those of the last run that ended
        self._last_selection: tuple[str, ...] = ()
        self.last_invocation: Invocation | None = None  # artifacts that are written later belong to it

    def observe(self, event: Event) -> None:
        if isinstance(event, RunStarted):
            self._last_selection = event.nodes
        elif isinstance(event, NodeFinished):
            self.results[event.result.unique_id] = event.result
        elif isinstance(event, RunFinished):
            self.last_results = event.results

    def record(
        self, workspace: Workspace, invocation: Invocation, finished: RunFinished, secrets: Secrets
    ) -> None:
        """Write run_results.json, manifest.json and graph_summary.json, unless the request says not to."""
        from minidbt.artifacts.graph_summary import write_graph_summary
        from minidbt.artifacts.manifest import write_manifest
        from minidbt.artifacts.run_results import write_run_results

        self.last_invocation = invocation
        if invocation.request.write_json:
            finished = secrets.mask(finished)
            write_run_results(workspace, invocation, finished, secrets)
            write_manifest(workspace, finished.results, invocation, secrets)
            write_graph_summary(workspace, invocation)

    def selected_with(self, node: Node) -> Collection[str]:
        """The ids that count as selected in a preview or trace of a node. `favor_state` defers all others.

        A test must read the tables on which it failed, so a test of the last run has that run's selection.
        Any other test is selected together with the node that it is declared on.
        """
        if node.is_test and node.unique_id in self._last_selection:
            return set(self._last_selection)
        if isinstance(node, DataTest | UnitTest) and node.attached_node:
            return (node.attached_node, node.unique_id)
        return (node.unique_id,)
