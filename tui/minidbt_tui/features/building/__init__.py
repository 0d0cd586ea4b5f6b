"""The keys that run, test and build: each turns what is selected or shown into a request."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from minidbt.errors import UsageError
from minidbt.report.kinds import kind_words
from minidbt.resources.nodes import Node
from minidbt.resources.request import Command, Request
from minidbt_tui.bridge import FILTER, Lane
from minidbt_tui.dag.neighbourhood import reachable
from minidbt_tui.feature import Feature, Services
from minidbt_tui.keys import Action, Group
from minidbt_tui.marks import BUILT_KINDS
from minidbt_tui.messages import BuildDownstream, BuildShown, Retry, StartRun
from minidbt_tui.state.app_state import NotNow

if TYPE_CHECKING:
    from minidbt.session import Session

_RETRY = Lane("retry")
_RUN_WITH: Mapping[str, Command] = {
    "model": "run",
    "seed": "seed",
    "snapshot": "snapshot",
    "function": "build",
    "test": "test",
    "unit_test": "test",
    "source": "freshness",
    "analysis": "compile",
}
_MOST_SELECTORS = 30  # beyond this, the graph is walked here and the run is given ids


class BuildingFeature(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.on(BuildShown, lambda message: self.build_shown(message.paused))
        self.on(BuildDownstream, self._build_downstream)
        self.on(Retry, lambda _: self.retry())

    def run(self) -> None:
        """Run the selected node or folder with the command for its kind, or `build` if the kinds differ."""
        chosen = self._chosen()
        nodes = [node for node in chosen if node.kind in _RUN_WITH and not node.is_ephemeral]
        if not nodes:
            how = f"{self.key('preview')} previews it." if chosen[0].is_ephemeral else ""
            raise NotNow(f"{chosen[0].label} ({kind_words(chosen[0])}) does not run by itself. {how}")
        commands = {_RUN_WITH[node.kind] for node in nodes}
        command = commands.pop() if len(commands) == 1 else "build"
        self._start(Request(command, only=tuple(node.unique_id for node in nodes)))

    def test(self) -> None:
        index = self.state.index
        ids = index.with_tests(node.unique_id for node in self._chosen())
        tests = tuple(each for each in ids if index.nodes[each].is_test)
        if not tests:
            raise NotNow("There are no tests here.")
        self._start(Request("test", only=tests))

    def build(self) -> None:
        self._start(self._with_relatives(self._chosen(), upstream=True))

    def build_shown(self, paused: bool = False) -> None:
        """Build what the filter shows, or the whole project. With `paused`, stop before the first node."""
        shown = self.state.filter
        if self.bridge.is_busy(FILTER):
            raise NotNow("The filter is still being applied.")
        if shown is None:
            self._start(Request(paused=paused))
        elif shown.is_selector:
            self._start(Request(select=tuple(shown.text.split()), paused=paused))
        elif shown.ids:
            self._start(Request(only=tuple(self.state.index.with_tests(sorted(shown.ids))), paused=paused))
        else:
            raise NotNow("The filter shows nothing to build.")

    def retry(self) -> None:
        self.require_idle()

        def last_run(session: Session) -> Request:
            request = session.retry_request()
            own = session.project
            earlier = session.for_request(request).project
            # The panes show one target with one set of vars, so they could not show such a run.
            if earlier.target.name != own.target.name:
                raise UsageError(f"The last run was on {earlier.target.name}. Switch to it to retry.")
            if earlier.cli_vars != own.cli_vars:
                raise UsageError("The last run had other --vars.", hint="Use `minidbt retry` in a shell.")
            return request

        def start(request: Request) -> None:
            if request.only == ():
                raise NotNow("The last run left nothing to retry.")
            self.send(StartRun(request))

        self.bridge.ask(_RETRY, last_run, start)

    def _build_downstream(self, message: BuildDownstream) -> None:
        kinds = {*BUILT_KINDS, "source"} - {"operation"}
        if nodes := [node for node in message.nodes if node.kind in kinds]:
            self._start(self._with_relatives(nodes, upstream=False))

    def _chosen(self) -> list[Node]:
        state = self.state
        return list(state.shown(state.folder)) if state.folder else [state.require_node()]

    def _with_relatives(self, nodes: Sequence[Node], upstream: bool) -> Request:
        index = self.state.index
        if len(nodes) <= _MOST_SELECTORS:
            shape = "+{}" if upstream else "{}+"
            return Request(select=tuple(index.selectors.of(node, shape) for node in nodes))
        edges = index.parents if upstream else index.children
        ids = reachable(edges, *(node.unique_id for node in nodes))
        return Request(only=tuple(index.with_tests(sorted(ids))))

    def _start(self, request: Request) -> None:
        """Start it with the defaults that the same command has in a shell: `flags:` and DBT_ variables."""
        from minidbt.commands.shared.prompt import request_from_arguments
        from minidbt.commands.shared.spelling import command_name

        project = self.state.project
        words = command_name(request).split()
        usual = request_from_arguments(words, project.flags if project else None)
        self.send(StartRun(replace(usual, select=request.select, only=request.only, paused=request.paused)))

    actions = (
        Action("run", ("r",), "Run this node, or this folder", Group.BUILD, run),
        Action("test", ("t",), "Test it", Group.BUILD, test),
        Action("build", ("b",), "Build up to it", Group.BUILD, build),
        Action("build_shown", ("B",), "Build everything shown", Group.BUILD, build_shown),
        Action("retry", ("R",), "Retry what failed", Group.BUILD, retry),
    )


FEATURE = BuildingFeature
