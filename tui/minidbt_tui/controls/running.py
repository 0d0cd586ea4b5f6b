"""Starts runs, steps through them, and folds their events into the state."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from minidbt.errors import UsageError
from minidbt.events import Event, NodeFinished, Noticed, Paused, RunFinished, RunStarted
from minidbt.resources.nodes import Node
from minidbt.resources.request import Command, Request
from minidbt_tui.controls.control import Control, NotNow
from minidbt_tui.dag.neighbourhood import reachable
from minidbt_tui.features.log.render import log_entries
from minidbt_tui.marks import BUILT_KINDS, kind_words
from minidbt_tui.state.run_state import fold

if TYPE_CHECKING:
    from minidbt.runner.run import Run
    from minidbt.session import Session
    from minidbt_tui.screens.main_screen import MainScreen

_RUN_WITH: Mapping[str, Command] = {
    "model": "run", "seed": "seed", "snapshot": "snapshot", "test": "test", "unit_test": "test",
    "source": "freshness", "analysis": "compile",
}  # fmt: skip
_MOST_SELECTORS = 30  # beyond this, the graph is walked here and the run is given ids
_CLOCK_SECONDS = 0.25
_SHORT_RUN_SECONDS = 0.4


class Running(Control):
    def __init__(self, bench: MainScreen) -> None:
        super().__init__(bench)
        self._request = Request()
        self._began = 0.0
        self._adopt_by: float | None = None  # when the screen is to take the project as this run read it
        self._paused_at: float | None = None
        self.is_moving_on = False  # told to go on or to end, and not yet paused again or ended

    def start(self, request: Request) -> None:
        state = self.state
        self.require_idle()
        self._request = request = replace(
            request, keep_previous=not state.metered, breakpoints=state.breakpoints,
            pause_on_failure=state.pause_on_failure,
        )  # fmt: skip
        state.running_since, state.pauses, self._paused_at = time.monotonic(), (), None
        self._began = time.time()
        self.bench.looking.last_query = request.inline or self.bench.looking.last_query
        self.bridge.drop("plan")
        self.bridge.start(request, self._receive)
        self._tick()
        self._log_command(request)

    def _tick(self) -> None:
        """Keep the header's clock going while no event arrives."""
        self.bench.header.redraw()
        self._adopt()
        if self.state.is_running:
            self.bench.set_timer(_CLOCK_SECONDS, self._tick)

    def _adopt(self, at_once: bool = False) -> None:
        """A short run shows its results first, since this work would compete with it."""
        if self._adopt_by is not None and (at_once or time.monotonic() > self._adopt_by):
            self._adopt_by = None
            self.bench.loader.adopt(self._began)

    def require_idle(self) -> None:
        if self.state.run.paused:
            raise NotNow(
                f"A run is paused. {self.key('resume')} continues it, {self.key('cancel')} cancels it."
            )
        if self.state.is_running or self.bridge.is_busy("command"):
            raise NotNow(f"A run is under way. {self.key('cancel')} cancels it.")

    def _log_command(self, request: Request) -> None:
        from minidbt.commands.shared.spelling import spell

        self.bench.journal.command(command_line(request, self.state.index.manifest))

    def _receive(self, events: list[Event]) -> None:
        state, bench, last = self.state, self.bench, events[-1]
        state.run = fold(state.run, events)
        at_rest = isinstance(last, Paused | RunFinished)
        self.is_moving_on &= not at_rest
        if isinstance(last, RunFinished):
            state.running_since = None
        elif isinstance(last, Paused):
            self._paused_at = time.time()
        results = [event.result for event in events if isinstance(event, NodeFinished)]
        done = {result.unique_id for result in results}
        if self._request.command not in ("compile", "show"):
            state.changes.ran(results, state.label)
        if state.plan and done:
            state.plan = {key: step for key, step in state.plan.items() if key not in done}
        bench.journal.add([entry for event in events for entry in log_entries(state, event)])
        for event in events:
            if isinstance(event, Noticed):  # the log may not be in view
                bench.say(event.text)
        if any(isinstance(event, RunStarted) for event in events):
            self._adopt_by = time.monotonic() + _SHORT_RUN_SECONDS
        self._adopt(at_once=at_rest)
        if isinstance(last, Paused):
            bench.cursor.select(
                state.run.last_failure or last.next if last.reason == "failure" else last.next
            )
        if state.cursor in done:
            bench.code.update()
        bench.results.run_progressed(done, isinstance(last, RunFinished))
        if isinstance(last, RunFinished):
            self._finished(last)

    def _finished(self, finished: RunFinished) -> None:
        if finished.error:
            self.bench.say(str(finished.error), "error")
            self.bench.loader.load()
        elif not finished.results and not finished.cancelled and self._request.command != "run-operation":
            self.bench.say("That selects nothing to run.")
        elif self.state.pause_on_failure and (failure := self.state.run.last_failure):
            self.bench.cursor.select(failure)
            self.bench.say(f"The run has nothing left to do. {self.key('retry')} retries what failed.")
        if self._request.command == "show" and (
            shown := [each.rows for each in finished.results if each.rows]
        ):
            self.bench.results.show_rows(shown[-1])
        elif self._request.command == "run-operation":
            self.bench.results.switch("Log")
        request = self._request
        narrowed = request.select or request.exclude or request.selector or request.only is not None
        self.bench.loader.settle(request.command == "build" and finished.success and not narrowed)

    # What to run

    def _start_as_a_command(self, request: Request) -> None:
        """With the project's `flags:` and the DBT_ variables, as the command in the log would have."""
        from minidbt.commands.shared.prompt import request_from_arguments

        words: list[str] = ["source", "freshness"] if request.command == "freshness" else [request.command]
        usual = request_from_arguments(words, self.state.project.flags if self.state.project else None)
        self.start(replace(usual, select=request.select, only=request.only, paused=request.paused))

    def _chosen(self) -> list[Node]:
        tree = self.bench.model_tree
        return list(tree.shown(tree.folder)) if tree.folder else [self.node]

    def do_run(self) -> None:
        chosen = self._chosen()
        nodes = [node for node in chosen if node.kind in _RUN_WITH and not node.is_ephemeral]
        if not nodes:
            how = f"{self.key('preview')} previews it." if chosen[0].is_ephemeral else ""
            raise NotNow(f"{chosen[0].label} ({kind_words(chosen[0])}) does not run by itself. {how}")
        commands = {_RUN_WITH[node.kind] for node in nodes}
        command = commands.pop() if len(commands) == 1 else "build"
        self._start_as_a_command(Request(command, only=tuple(node.unique_id for node in nodes)))

    def do_test(self) -> None:
        outline = self.state.index
        ids = outline.with_tests(node.unique_id for node in self._chosen())
        if not (tests := tuple(each for each in ids if outline.nodes[each].is_test)):
            raise NotNow("There are no tests here.")
        self._start_as_a_command(Request("test", only=tests))

    def do_build(self) -> None:
        self._start_as_a_command(self._around(self._chosen(), upstream=True))

    def build_from(self, nodes: Sequence[Node]) -> None:
        if nodes := [
            node for node in nodes if node.kind in (*BUILT_KINDS, "source") and node.kind != "operation"
        ]:
            self._start_as_a_command(self._around(nodes, upstream=False))

    def _around(self, nodes: Sequence[Node], upstream: bool) -> Request:
        outline = self.state.index
        if len(nodes) <= _MOST_SELECTORS:
            return Request(
                select=tuple(outline.selectors.of(node, "+{}" if upstream else "{}+") for node in nodes)
            )
        ids = reachable(
            outline.parents if upstream else outline.children, *(node.unique_id for node in nodes)
        )
        return Request(only=tuple(outline.with_tests(sorted(ids))))

    def _shown(self) -> Request:
        chosen = self.state.filter
        if self.bridge.is_busy("filter"):
            raise NotNow("The filter is still being applied.")
        if chosen is None:
            return Request()
        if chosen.is_selector:
            return Request(select=tuple(chosen.text.split()))
        if not chosen.ids:
            raise NotNow("The filter shows nothing to build.")
        return Request(only=tuple(self.state.index.with_tests(sorted(chosen.ids))))

    def do_build_shown(self) -> None:
        self._start_as_a_command(self._shown())

    def do_retry(self) -> None:
        self.require_idle()
        options, project = self.bridge.options, self.state.project

        def last_run(_: Session) -> Request:
            # A session that is asked for this takes on that run's target, so a spare one is asked.
            spare = options.open()
            request = spare.retry_request()
            if project and spare.project.target.name != project.target.name:
                raise UsageError(f"The last run was on {spare.project.target.name}. Switch to it to retry.")
            if project and spare.project.cli_vars != project.cli_vars:
                raise UsageError("The last run had other --vars.", hint="Use `minidbt retry` in a shell.")
            return request

        def retry(request: Request) -> None:
            if request.only == ():
                raise NotNow("The last run left nothing to retry.")
            self.start(request)

        self.bridge.ask("retry", last_run, retry)

    # Stepping

    def _move_on(self, order: Callable[[Run], object]) -> None:
        if self._paused_at is not None:
            self.state.pauses += ((self._paused_at, time.time() - self._paused_at),)
        self.is_moving_on, self._paused_at = True, None
        self.bridge.order(order)

    def do_step(self) -> None:
        if not self.state.is_running:
            self._start_as_a_command(replace(self._shown(), paused=True))
        elif self.state.run.paused:
            self._move_on(lambda run: run.step())
        else:
            self.bridge.order(lambda run: run.pause())

    def do_resume(self) -> None:
        if self.state.is_running:
            self._move_on(lambda run: run.resume())
        elif self.state.breakpoints:
            self._start_as_a_command(self._shown())
        else:
            raise NotNow(f"Nothing is paused. {self.key('step')} starts a build and steps through it.")

    def do_breakpoint(self) -> None:
        node, state = self.node, self.state
        if self.bench.model_tree.folder or node.kind not in BUILT_KINDS or node.is_ephemeral:
            raise NotNow("A breakpoint goes on a node that a build runs.")
        state.breakpoints ^= {node.unique_id}
        if state.is_running:
            self.bridge.order(lambda run: run.set_breakpoints(state.breakpoints))

    def do_pause_on_failure(self) -> None:
        state = self.state
        state.pause_on_failure = not state.pause_on_failure
        if state.is_running:
            self.bridge.order(lambda run: run.set_pause_on_failure(state.pause_on_failure))

    def do_cancel(self) -> None:
        """A query that is under way is cancelled first, and a paused run outlives it."""
        stopped = self.bench.results.cancel() | self.bench.commands.cancel()
        if self.state.is_running and not (stopped and self.state.run.paused):
            self._move_on(lambda run: run.cancel())
        elif not stopped:
            raise NotNow("Nothing is running.")
