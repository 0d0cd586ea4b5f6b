"""Pauses a run and steps through it, with breakpoints."""

from __future__ import annotations

from minidbt_tui.feature import Feature
from minidbt_tui.keys import Action, Group
from minidbt_tui.marks import BUILT_KINDS
from minidbt_tui.messages import BuildShown, ContinueRun
from minidbt_tui.state.app_state import NotNow


class SteppingFeature(Feature):
    def step(self) -> None:
        """Start a paused build, run one node of a paused one, or pause one that is running."""
        if not self.state.is_running:
            self.send(BuildShown(paused=True))
        elif self.state.run.paused:
            self.send(ContinueRun("step"))
        else:
            self.bridge.order(lambda run: run.pause())

    def resume(self) -> None:
        """Continue the run or, if there is none, start a build that stops at the breakpoints."""
        if self.state.is_running:
            self.send(ContinueRun("resume"))
        elif self.state.breakpoints:
            self.send(BuildShown())
        else:
            raise NotNow(f"Nothing is paused. {self.key('step')} starts a build and steps through it.")

    def toggle_breakpoint(self) -> None:
        state = self.state
        node = state.require_node()
        if state.folder or node.kind not in BUILT_KINDS or node.is_ephemeral:
            raise NotNow("A breakpoint goes on a node that a build runs.")
        state.breakpoints ^= {node.unique_id}
        if state.is_running:
            self.bridge.order(lambda run: run.set_breakpoints(state.breakpoints))

    def toggle_pausing(self) -> None:
        state = self.state
        state.pause_on_failure = not state.pause_on_failure
        if state.is_running:
            self.bridge.order(lambda run: run.set_pause_on_failure(state.pause_on_failure))

    actions = (
        Action("step", ("s",), "Step one node, or pause", Group.DEBUG, step),
        Action("resume", ("c",), "Continue", Group.DEBUG, resume),
        Action("breakpoint", ("space",), "Breakpoint: on or off", Group.DEBUG, toggle_breakpoint),
        Action("pause_on_failure", ("!",), "Pause on failure: on or off", Group.DEBUG, toggle_pausing),
    )


FEATURE = SteppingFeature
