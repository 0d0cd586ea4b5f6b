"""After a save or a partial run: marks what a build would execute, or builds it."""

from __future__ import annotations

from minidbt.resources.results import PlanStep
from minidbt.resources.words import counted
from minidbt_tui.bridge import Lane
from minidbt_tui.feature import Feature, Services
from minidbt_tui.keys import Action, Group
from minidbt_tui.messages import BuildDownstream, LogCommand, RunEnded, RunRequested, SaveLoaded
from minidbt_tui.state.app_state import NotNow

_PLAN = Lane("plan")
_PLAN_DELAY_SECONDS = 0.3  # a plan is wasted if another save or run follows at once


class StalenessFeature(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._to_build: set[str] = set()
        self._is_plan_due = False
        self.on(RunRequested, lambda _: self.bridge.interrupt(_PLAN))
        self.on(RunEnded, lambda message: self._build_or_plan(message.built_everything))
        self.on(SaveLoaded, self._save_loaded)

    def plan(self) -> None:
        def planned(steps: list[PlanStep]) -> None:
            self._mark(steps)
            actions = [step.action for step in steps]
            self.notify(
                f"A build would execute {counted(actions.count('execute'), 'node')} (*), "
                f"perhaps {actions.count('maybe'):,} more (~), and reuse {actions.count('reuse'):,}."
            )

        if self.state.is_running:
            raise NotNow("A run is under way.")
        self.send(LogCommand("minidbt plan"))
        self.notify("Checking what is stale…")
        self.bridge.ask(_PLAN, lambda session: session.plan(), planned)

    def toggle_build_on_save(self) -> None:
        self.state.build_on_save = not self.state.build_on_save
        if self.state.build_on_save:
            self.notify("A save now builds what it changed, and everything downstream.")
        else:
            self.notify("Build on save is off.")

    def _save_loaded(self, message: SaveLoaded) -> None:
        self._is_plan_due = True
        if self.state.build_on_save:
            self._to_build |= {node.unique_id for node in message.edited}
        self._build_or_plan()

    def _build_or_plan(self, built_everything: bool = False) -> None:
        """When nothing is running: build what was saved meanwhile, or else mark what is stale."""
        state = self.state
        if state.is_running or state.problem:
            return
        nodes = [state.index.nodes[each] for each in sorted(self._to_build) if each in state.index.nodes]
        is_due = self._is_plan_due or not built_everything
        self._to_build = set()
        self._is_plan_due = False
        if not is_due:
            state.plan = {}
        if state.build_on_save:
            self.send(BuildDownstream(nodes))
        elif is_due and not state.metered:
            self.bridge.ask(
                _PLAN,
                lambda session: session.plan(),
                self._mark,
                lambda _: self._mark([]),
                _PLAN_DELAY_SECONDS,
            )

    def _mark(self, steps: list[PlanStep]) -> None:
        self.state.plan = {step.unique_id: step for step in steps}

    actions = (
        Action("plan", ("S",), "Mark what is stale", Group.BUILD, plan),
        Action("build_on_save", ("W",), "Build on save: on or off", Group.BUILD, toggle_build_on_save),
    )


FEATURE = StalenessFeature
