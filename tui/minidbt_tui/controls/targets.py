"""Switches to another target of the profile."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from minidbt.resources.project import Project
from minidbt_tui.controls.control import Control, NotNow
from minidbt_tui.state.run_state import RunState

if TYPE_CHECKING:
    from minidbt.session import Session


class Targets(Control):
    async def do_target(self) -> None:
        from minidbt_tui.screens.dialogs import Choice, ChoiceDialog

        project = self.state.project
        if self.state.is_running:
            raise NotNow(f"A run is under way. {self.key('cancel')} cancels it.")
        if project is None or not project.target.other_names:
            raise NotNow("The profile has no other target." if project else "The profile could not be read.")
        choices = [Choice(name, partial(self._switch, name)) for name in project.target.other_names]
        await self.bench.show(ChoiceDialog(self.state, f"Switch from {project.target.name} to", choices))

    def _switch(self, target: str) -> None:
        """The old target stays in use unless the new one's profile can be read."""
        options = replace(self.bridge.options, target=target)

        def switched(profile: tuple[Project, bool]) -> None:
            state = self.state
            if state.is_running:
                raise NotNow("A run began meanwhile, so the target was not switched.")
            self.bridge.reopen(options)
            (state.project, state.metered), state.loading = profile, True
            state.run, state.plan, state.path, state.build_on_save = RunState(), {}, (), False
            self.bench.results.forget()
            self.bench.say(f"The target is now {target}.")
            self.bench.loader.load()

        def read_profile(_: Session) -> tuple[Project, bool]:
            dry_run = options.open()
            return dry_run.project, dry_run.adapter.metered

        self.bridge.ask("target", read_profile, switched)
