"""Keeps the state in step with the project's files, and marks what is stale."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from minidbt.errors import MinidbtError, Problem
from minidbt.resources.nodes import Node
from minidbt.resources.project import Project
from minidbt.resources.results import PlanStep
from minidbt.resources.words import counted
from minidbt_tui.content import problem_paragraphs
from minidbt_tui.controls.control import Control, NotNow
from minidbt_tui.features.project.watcher import Watcher
from minidbt_tui.state.changes import changed_nodes, changed_vars
from minidbt_tui.state.project_index import ProjectIndex

if TYPE_CHECKING:
    from minidbt.session import Session
    from minidbt_tui.screens.main_screen import MainScreen

_QUIET_SECONDS = 0.3  # before planning, which is wasted if another save or run follows at once


@dataclass(frozen=True)
class Loaded:
    project: Project | None = None
    metered: bool = False
    outline: ProjectIndex | None = None
    edited: Sequence[Node] = ()
    problem: Problem | None = None


def _load(
    known: ProjectIndex, project: Project | None, saved: set[str], from_disk: bool, session: Session
) -> Loaded:
    try:
        manifest = session.load() if from_disk else session.manifest
        variables = changed_vars(project, session.project)
        edited = changed_nodes(known.manifest, manifest, saved, variables) if known.nodes or saved else []
        loaded = Loaded(
            outline=known if manifest is known.manifest else ProjectIndex(manifest), edited=edited
        )
    except MinidbtError as error:
        loaded = Loaded(problem=error.problem)
    try:
        return replace(loaded, project=session.project, metered=session.adapter.metered)
    except MinidbtError:
        return loaded


class Loading(Control):
    def __init__(self, bench: MainScreen) -> None:
        super().__init__(bench)
        post = self.bridge.post
        self.watcher = Watcher(
            lambda paths: post(partial(self.saved, paths)),
            lambda error: post(partial(bench.complain, Problem(f"Files are not being watched: {error}"))),
        )
        self._saved: set[str] = set()  # files whose save has not been read yet
        self._to_build: set[str] = set()
        self._is_plan_due = False

    def load(self) -> None:
        self._ask(time.time(), from_disk=True)

    def adopt(self, run_began: float) -> None:
        """Take what a run has read."""
        if self.state.problem:
            self._ask(run_began, from_disk=True)
        elif not self.bridge.is_busy("load"):
            self._ask(run_began, from_disk=False)

    def _ask(self, as_of: float, from_disk: bool) -> None:
        """Edits are dated `as_of`, so that what ran after them is not called out of date."""
        work, done = (
            partial(_load, self.state.index, self.state.project, set(self._saved), from_disk),
            partial(self._loaded, as_of),
        )
        self.bridge.ask("load", work, done, lambda problem: done(Loaded(problem=problem)))

    def _loaded(self, as_of: float, loaded: Loaded) -> None:
        state, bench = self.state, self.bench
        before, was_broken = state.index, state.problem
        state.loading, state.problem = False, loaded.problem
        if was_broken and not state.problem and state.run.started is None:
            state.run = replace(state.run, finished=None)  # that fault was all that it had to tell
        if loaded.project:
            state.project, state.metered = loaded.project, loaded.metered
        after = state.index = loaded.outline or before
        if after is not before:
            removed = (before.nodes[each] for each in before.nodes.keys() - after.nodes.keys())
            state.changes.saved(as_of, loaded.edited, removed)
        if after is not before or state.problem != was_broken:
            self._log_news(before, was_broken)
            bench.cursor.project_changed()
        self._watch(as_of)
        if self._saved and not state.problem:
            self._saved = set()
            if state.build_on_save:
                self._to_build |= {node.unique_id for node in loaded.edited}
            self.settle()

    def _log_news(self, before: ProjectIndex, was_broken: Problem | None) -> None:
        state = self.state
        if state.problem and state.problem != was_broken:
            self.bench.journal.add(problem_paragraphs(state.problem))
        seen = set(before.manifest.warnings)
        if fresh := [warning for warning in state.index.manifest.warnings if warning not in seen]:
            self.bench.journal.add(
                [entry for each in fresh for entry in problem_paragraphs(each, warning=True)]
            )
            self.bench.say(f"The project has {counted(len(fresh), 'warning')}: see the Log tab.", "warning")

    def _watch(self, since: float) -> None:
        project, root = self.state.project, self.state.root
        if project:
            outside = (project.target.profiles_file, project.env_file.path)
            self.watcher.watch(root, project.target_path, outside, since)
        else:
            folder = self.bridge.options.profiles_dir or Path.home() / ".dbt"
            profiles = folder / "profiles.yml" if folder.is_dir() else None
            self.watcher.watch(root, root / "target", (profiles,), since)

    def saved(self, paths: set[Path]) -> None:
        state = self.state
        files = {
            path.relative_to(state.root).as_posix() if path.is_relative_to(state.root) else ""
            for path in paths
        }
        self.bench.code.update()
        models = [node for node in state.index.nodes.values() if node.kind == "model" and node.file in files]
        only_models = {node.file for node in models} == files and all(path.is_file() for path in paths)
        if state.build_on_save and only_models and not (state.is_running or state.problem or self._saved):
            self.bench.running.build_from(models)  # the run reads the project itself
        else:
            self._saved |= files
            self._is_plan_due = True
            self.load()

    def settle(self, built_everything: bool = False) -> None:
        """When nothing is running: build what was saved meanwhile, or else mark what is stale."""
        state = self.state
        if state.is_running or state.problem:
            return
        nodes = [state.index.nodes[each] for each in sorted(self._to_build) if each in state.index.nodes]
        is_due = self._is_plan_due or not built_everything
        self._to_build, self._is_plan_due = set(), False
        state.plan = state.plan if is_due else {}
        if state.build_on_save:
            self.bench.running.build_from(nodes)
        elif is_due and not state.metered:
            self.bridge.ask(
                "plan", lambda session: session.plan(), self._planned, self._unplanned, _QUIET_SECONDS
            )

    def _planned(self, steps: list[PlanStep]) -> None:
        self.state.plan = {step.unique_id: step for step in steps}

    def _unplanned(self, problem: Problem) -> None:
        self._planned([])

    def do_plan(self) -> None:
        def planned(steps: list[PlanStep]) -> None:
            self._planned(steps)
            actions = [step.action for step in steps]
            self.bench.say(
                f"A build would execute {counted(actions.count('execute'), 'node')} (*), "
                f"perhaps {actions.count('maybe'):,} more (~), and reuse {actions.count('reuse'):,}."
            )

        if self.state.is_running:
            raise NotNow("A run is under way.")
        self.bench.journal.command("minidbt plan")
        self.bench.say("Checking what is stale…")
        self.bridge.ask("plan", lambda session: session.plan(), planned)

    def do_build_on_save(self) -> None:
        self.state.build_on_save = not self.state.build_on_save
        on = "A save now builds what it changed, and everything downstream."
        self.bench.say(on if self.state.build_on_save else "Build on save is off.")
