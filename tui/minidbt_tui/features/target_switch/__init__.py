"""Switches to another target of the profile."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from minidbt.resources.project import Project
from minidbt_tui.bridge import Lane
from minidbt_tui.content import ChoiceItem
from minidbt_tui.feature import Feature
from minidbt_tui.keys import Action, Group
from minidbt_tui.messages import Choose, LoadProject, TargetSwitched
from minidbt_tui.state.app_state import NotNow
from minidbt_tui.state.run_state import RunState

_PROFILE = Lane("profile")


class TargetFeature(Feature):
    def choose(self) -> None:
        project = self.state.project
        if self.state.is_running:
            raise NotNow(f"A run is under way. {self.key('cancel')} cancels it.")
        if project is None:
            raise NotNow("The profile could not be read.")
        if not project.target.other_names:
            raise NotNow("The profile has no other target.")
        choices = [ChoiceItem(name, partial(self._switch, name)) for name in project.target.other_names]
        self.send(Choose(f"Switch from {project.target.name} to", choices))

    def _switch(self, target: str) -> None:
        """The old target stays in use unless the new one's profile can be read."""
        options = replace(self.bridge.options, target=target)

        def switched(profile: tuple[Project, bool]) -> None:
            state = self.state
            if state.is_running:
                raise NotNow("A run began meanwhile, so the target was not switched.")
            self.bridge.reopen(options)
            state.project, state.metered = profile
            state.loading = True
            state.run = RunState()
            state.plan = {}
            state.path = ()
            state.build_on_save = False
            self.send(TargetSwitched())
            self.notify(f"The target is now {target}.")
            self.send(LoadProject())

        self.bridge.ask_new_session(
            _PROFILE, options, lambda session: (session.project, session.adapter.metered), switched
        )

    actions = (Action("target", ("ctrl+t",), "Switch target", Group.APP, choose),)


FEATURE = TargetFeature
