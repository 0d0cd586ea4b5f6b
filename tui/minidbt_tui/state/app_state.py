"""Everything that the panes show. The controls change it, and the panes only read it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from minidbt.errors import Problem
from minidbt.resources.manifest import Manifest
from minidbt.resources.nodes import Node
from minidbt.resources.project import Project
from minidbt.resources.results import PlanStep
from minidbt_tui.keys import Keymap
from minidbt_tui.palette import Palette
from minidbt_tui.state.changes import Changes
from minidbt_tui.state.project_index import ProjectIndex
from minidbt_tui.state.run_state import RunState

_MOST_LISTED = 6


@dataclass(frozen=True)
class Filter:
    text: str
    ids: frozenset[str]
    is_selector: bool


@dataclass
class AppState:
    root: Path
    keymap: Keymap
    palette: Palette
    project: Project | None = None
    metered: bool = False
    loading: bool = True
    problem: Problem | None = None  # why the project does not parse; `outline` is then the last good one
    index: ProjectIndex = field(default_factory=lambda: ProjectIndex(Manifest("", "", {})))
    filter: Filter | None = None
    cursor: str | None = None
    path: tuple[str, ...] = ()  # the nodes that a trace or a column's lineage lights up
    run: RunState = field(default_factory=RunState)
    running_since: float | None = None  # from the key press, so also while the run loads the project
    pauses: tuple[tuple[float, float], ...] = ()  # of the latest run: when each began, and its length
    changes: Changes = field(default_factory=Changes)
    plan: Mapping[str, PlanStep] = field(default_factory=dict)
    breakpoints: frozenset[str] = frozenset()
    pause_on_failure: bool = False
    build_on_save: bool = False

    @property
    def node(self) -> Node | None:
        return self.index.nodes.get(self.cursor or "")

    @property
    def is_running(self) -> bool:
        return self.running_since is not None

    @property
    def paused_seconds(self) -> float:
        return sum(length for _, length in self.pauses)

    @property
    def why_empty(self) -> str:
        """What a pane says when it has no node to show."""
        if self.loading:
            return "Loading…"
        if self.index.nodes:
            return "Nothing matches."
        return "The project does not parse." if self.problem else "No models yet."

    @property
    def marks_version(self) -> tuple[object, ...]:
        """All that a node's marks depend on. Each is replaced, never changed, so `is` compares them."""
        return self.index, self.run, self.plan, self.breakpoints, self.path, self.problem, self.loading

    def label(self, unique_id: str) -> str:
        node = self.index.nodes.get(unique_id)
        return node.label + self.index.kind_note(node) if node else unique_id

    def labels(self, ids: Sequence[str]) -> str:
        more = f" and {len(ids) - _MOST_LISTED} more" if len(ids) > _MOST_LISTED else ""
        return ", ".join(map(self.label, ids[:_MOST_LISTED])) + more

    def failures(self) -> list[str]:
        """Errors and failed or warning tests, in the order of the tree."""
        return [node.unique_id for node in self.index.in_order() if self.run.is_failure(node.unique_id)]
