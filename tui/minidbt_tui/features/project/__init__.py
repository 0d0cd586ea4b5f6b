"""Keeps the state in step with the project's files."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from minidbt.errors import MinidbtError, Problem
from minidbt.resources.nodes import Model, Node
from minidbt.resources.project import Project
from minidbt.resources.words import counted
from minidbt_tui.bridge import Lane
from minidbt_tui.content import problem_paragraphs
from minidbt_tui.feature import Feature, Services
from minidbt_tui.features.project.watcher import Watcher
from minidbt_tui.messages import (
    AdoptProject,
    BuildDownstream,
    Closed,
    FilesSaved,
    FirstPainted,
    LoadProject,
    Log,
    ProjectChanged,
    ReapplyFilter,
    RebuildTree,
    ReportProblem,
    RevealCursor,
    SaveLoaded,
)
from minidbt_tui.state.project_index import ProjectIndex

if TYPE_CHECKING:
    from minidbt.session import Session

_LOAD = Lane("load")


class _Loaded(NamedTuple):
    project: Project | None = None
    metered: bool = False
    new_index: ProjectIndex | None = None
    edited: Sequence[Node] = ()
    problem: Problem | None = None
    further_problems: tuple[Problem, ...] = ()


class ProjectFeature(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._watcher = Watcher(
            lambda paths: self.bridge.post(partial(self._files_saved, paths)),
            lambda error: self.bridge.post(partial(self._watch_failed, error)),
        )
        self._unread: set[str] = set()  # files whose save has not been read yet
        self.on(FirstPainted, lambda _: self._load())
        self.on(LoadProject, lambda _: self._load())
        self.on(AdoptProject, self._adopt)
        self.on(Closed, lambda _: self._watcher.close())

    def _load(self) -> None:
        self._ask(time.time(), from_disk=True)

    def _adopt(self, message: AdoptProject) -> None:
        if self.state.problem:
            self._ask(message.run_began, from_disk=True)
        elif not self.bridge.is_busy(_LOAD):
            self._ask(message.run_began, from_disk=False)

    def _ask(self, as_of: float, from_disk: bool) -> None:
        """Edits are dated `as_of`, so that what ran after them is not called out of date."""
        work = partial(_read, self.state.index, self.state.project, set(self._unread), from_disk)
        done = partial(self._loaded, as_of)
        self.bridge.ask(_LOAD, work, done, lambda problem: done(_Loaded(problem=problem)))

    def _loaded(self, as_of: float, loaded: _Loaded) -> None:
        state = self.state
        before = state.index
        old_problem = state.problem
        state.loading = False
        state.problem = loaded.problem
        further_changed = loaded.further_problems != state.further_problems
        state.further_problems = loaded.further_problems
        if old_problem and not state.problem and state.run.started is None:
            state.run = replace(state.run, finished=None)  # that run failed on the error that is now fixed
        if loaded.project:
            state.project = loaded.project
            state.metered = loaded.metered
        if loaded.new_index:
            state.index = loaded.new_index
            removed = (before.nodes[each] for each in before.nodes.keys() - state.index.nodes.keys())
            state.changes.saved(as_of, loaded.edited, removed)
        if state.index is not before or state.problem != old_problem or further_changed:
            self._log_problems(before, old_problem)
            self._announce_change()
        self._watch(as_of)
        if self._unread and not state.problem:
            self._unread = set()
            self.send(SaveLoaded(loaded.edited))

    def _log_problems(self, before: ProjectIndex, old_problem: Problem | None) -> None:
        state = self.state
        if state.problem and state.problem != old_problem:
            self.send(Log(problem_paragraphs(state.problem)))
        seen = set(before.manifest.warnings)
        if fresh := [warning for warning in state.index.manifest.warnings if warning not in seen]:
            self.send(Log([each for warning in fresh for each in problem_paragraphs(warning, warning=True)]))
            self.notify(f"The project has {counted(len(fresh), 'warning')}: see the Log tab.", "warning")

    def _announce_change(self) -> None:
        state = self.state
        before = state.cursor
        self.send(RebuildTree())
        if state.node is None:
            # If the cursor's node was removed, go to the node that now has its row in the tree.
            wanted = state.tree_node_id if before else state.saved.cursors.get(str(state.root))
            state.cursor = wanted if wanted in state.index.nodes else self._first_node_id()
        if before is None or not state.folder:
            self.send(RevealCursor())
        self.send(ReapplyFilter())
        self.send(ProjectChanged(cursor_moved=state.cursor != before))

    def _first_node_id(self) -> str | None:
        """The first model in the tree or, if there is none, its first node."""
        nodes = self.state.index.root.members()
        first = min(nodes, key=lambda node: not isinstance(node, Model), default=None)
        return first.unique_id if first else None

    def _watch(self, since: float) -> None:
        project = self.state.project
        root = self.state.root
        if project:
            outside = (project.target.profiles_file, project.env_file.path)
            self._watcher.watch(root, project.target_path, outside, since)
        else:
            folder = self.bridge.options.profiles_dir or Path.home() / ".dbt"
            profiles = folder / "profiles.yml" if folder.is_dir() else None
            self._watcher.watch(root, root / "target", (profiles,), since)

    def _watch_failed(self, error: Exception) -> None:
        self.send(ReportProblem(Problem(f"Files are not being watched: {error}")))

    def _files_saved(self, paths: set[Path]) -> None:
        state = self.state
        files = {_project_file(path, state.root) for path in paths}
        self.send(FilesSaved())
        models = [
            node for node in state.index.nodes.values() if isinstance(node, Model) and node.file in files
        ]
        only_models = {node.file for node in models} == files and all(path.is_file() for path in paths)
        is_settled = not (state.is_running or state.problem or self._unread)
        if state.build_on_save and only_models and is_settled:
            self.send(BuildDownstream(models))  # the run reads the project itself
        else:
            self._unread |= files
            self._load()


def _project_file(path: Path, root: Path) -> str:
    """The path as `Node.file` spells it; empty for a file outside the project, such as profiles.yml."""
    return path.relative_to(root).as_posix() if path.is_relative_to(root) else ""


def _read(
    known: ProjectIndex, project: Project | None, saved: set[str], from_disk: bool, session: Session
) -> _Loaded:
    try:
        manifest = session.load() if from_disk else session.manifest
        is_first_load = not (known.nodes or saved)
        edited = [] if is_first_load else session.edited_since(known.manifest, project, saved)
        index = None if manifest is known.manifest else ProjectIndex(manifest)
        loaded = _Loaded(new_index=index, edited=edited)
    except MinidbtError as error:
        loaded = _Loaded(problem=error.problem, further_problems=error.further_problems)
    try:
        return loaded._replace(project=session.project, metered=session.adapter.metered)
    except MinidbtError:
        return loaded


FEATURE = ProjectFeature
