"""The life of a run: starts it, folds its events into the state, and tells the other features."""

from __future__ import annotations

import time

from msgspec.structs import replace

from minidbt.events import Event, NodeFinished, Noticed, Paused, RunFinished, RunStarted
from minidbt.resources.request import Request
from minidbt_tui.feature import Feature, Services
from minidbt_tui.messages import (
    AdoptProject,
    ContinueRun,
    EventsArrived,
    LoadProject,
    LogCommand,
    RunEnded,
    RunProgressed,
    RunRequested,
    SelectNode,
    ShowLog,
    ShowQueryRows,
    StartRun,
)
from minidbt_tui.state.run_state import fold

_CLOCK_SECONDS = 0.25
_SHORT_RUN_SECONDS = 0.4


class RunsFeature(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._request = Request()
        self._began = 0.0
        self._adopt_by: float | None = None  # when to send `AdoptProject` for this run
        self._paused_at: float | None = None
        self.on(StartRun, self._start)
        self.on(ContinueRun, self._continue)

    def _start(self, message: StartRun) -> None:
        from minidbt.commands.shared.spelling import spell

        state = self.state
        self.require_idle()
        self._request = replace(
            message.request,
            keep_previous=not state.metered,
            breakpoints=state.breakpoints,
            pause_on_failure=state.pause_on_failure,
        )
        state.running_since = time.monotonic()
        state.pauses = ()
        self._paused_at = None
        self._began = time.time()
        self.send(RunRequested(self._request))
        self.bridge.start(self._request, self._receive)
        self._tick()
        self.send(LogCommand(spell(self._request, state.index.manifest)))

    def _continue(self, message: ContinueRun) -> None:
        if self._paused_at is not None:
            self.state.pauses += ((self._paused_at, time.time() - self._paused_at),)
        self._paused_at = None
        self.state.is_continuing = True
        match message.how:
            case "step":
                self.bridge.order(lambda run: run.step())
            case "resume":
                self.bridge.order(lambda run: run.resume())
            case "cancel":
                self.bridge.order(lambda run: run.cancel())

    def _tick(self) -> None:
        """A redraw follows each call, which keeps the header's clock going while no event arrives."""
        self._adopt_project()
        if self.state.is_running:
            self.bridge.post_later(_CLOCK_SECONDS, self._tick)

    def _adopt_project(self, at_once: bool = False) -> None:
        """Have the panes show the project as the run read it.

        Indexing it takes CPU from the run, so that waits until a short run would have ended, unless
        `at_once`.
        """
        if self._adopt_by is not None and (at_once or time.monotonic() > self._adopt_by):
            self._adopt_by = None
            self.send(AdoptProject(self._began))

    def _receive(self, events: list[Event]) -> None:
        done = self._update_state(events)
        self.send(EventsArrived(events))
        for event in events:
            if isinstance(event, Noticed):  # the log may not be in view
                self.notify(event.text)
            elif isinstance(event, RunStarted):
                self._adopt_by = time.monotonic() + _SHORT_RUN_SECONDS
        last = events[-1]
        self._adopt_project(at_once=isinstance(last, Paused | RunFinished))
        if isinstance(last, Paused):
            failure = self.state.run.last_failure if last.reason == "failure" else None
            self.send(SelectNode(failure or last.next))
        self.send(RunProgressed(done, is_over=isinstance(last, RunFinished)))
        if isinstance(last, RunFinished):
            self._finished(last)

    def _update_state(self, events: list[Event]) -> frozenset[str]:
        """Fold the events into the state, and give the ids of the nodes that finished in them."""
        state = self.state
        state.run = fold(state.run, events)
        if isinstance(events[-1], RunFinished):
            state.is_continuing = False
            state.running_since = None
        elif isinstance(events[-1], Paused):
            state.is_continuing = False
            self._paused_at = time.time()
        results = [event.result for event in events if isinstance(event, NodeFinished)]
        if self._request.command not in ("compile", "show"):
            state.changes.ran(results, state.label)
        done = frozenset(result.unique_id for result in results)
        if state.plan and done:
            state.plan = {key: step for key, step in state.plan.items() if key not in done}
        return done

    def _finished(self, finished: RunFinished) -> None:
        request = self._request
        if finished.error:
            self.notify(str(finished.error), "error")
            self.send(LoadProject())
        elif not finished.results and not finished.cancelled and request.command != "run-operation":
            self.notify("That selects nothing to run.")
        elif self.state.pause_on_failure and (failure := self.state.run.last_failure):
            self.send(SelectNode(failure))
            self.notify(f"The run has nothing left to do. {self.key('retry')} retries what failed.")
        if request.command == "show":
            if shown := [result.rows for result in finished.results if result.rows]:
                self.send(ShowQueryRows(shown[-1]))
        elif request.command == "run-operation":
            self.send(ShowLog())
        is_narrowed = request.select or request.exclude or request.selector or request.only is not None
        self.send(RunEnded(request.command == "build" and finished.success and not is_narrowed))


FEATURE = RunsFeature
