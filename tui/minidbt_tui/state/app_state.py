"""The state that features and widgets share."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from enum import Enum, auto
from pathlib import Path

from msgspec import Struct, field

from minidbt.errors import MinidbtError, Problem
from minidbt.resources.manifest import Manifest
from minidbt.resources.nodes import Node
from minidbt.resources.project import Project
from minidbt.resources.results import PlanStep
from minidbt_tui.keys import Keymap
from minidbt_tui.palette import Palette
from minidbt_tui.settings import SavedLayout
from minidbt_tui.state.changes import ChangeLog
from minidbt_tui.state.project_index import Folder, ProjectIndex
from minidbt_tui.state.results import ResultTabs
from minidbt_tui.state.run_state import RunState

_MOST_LISTED = 6


class NotNow(MinidbtError):
    """A key does not apply at the moment. The user is told why, and no error is logged."""


class Focus(Enum):
    """The views that can have the focus. The results pane has two."""

    TREE = auto()
    DAG = auto()
    CODE = auto()
    REPORT = auto()
    GRID = auto()


class Filter(Struct, frozen=True):
    text: str
    ids: frozenset[str]
    is_selector: bool


class AppState(Struct, eq=False):
    root: Path
    keymap: Keymap
    palette: Palette
    themes: Mapping[str, bool]  # whether each is dark
    saved: SavedLayout

    # The project
    project: Project | None = None
    metered: bool = False
    why_offline: Problem | None = None
    loading: bool = True
    problem: Problem | None = None  # why the project does not parse; `index` is then the last good one
    further_problems: tuple[Problem, ...] = ()  # those found after `problem`
    index: ProjectIndex = field(default_factory=lambda: ProjectIndex(Manifest("", "", {})))
    changes: ChangeLog = field(default_factory=ChangeLog)
    plan: Mapping[str, PlanStep] = {}
    build_on_save: bool = False

    # What the user is looking at
    filter: Filter | None = None
    cursor: str | None = None
    cursor_is_ahead: bool = False  # the tree has moved, and the other panes have not followed yet
    path: tuple[str, ...] = ()  # the nodes that a trace or a column's lineage highlights
    traced_test: str | None = None
    results: ResultTabs = field(default_factory=ResultTabs)
    last_action: str | None = None

    # Runs
    run: RunState = field(default_factory=RunState)
    running_since: float | None = None  # from the key press, so also while the run loads the project
    is_continuing: bool = False  # the run was told to go on or to end, and has not paused or ended since
    pauses: tuple[tuple[float, float], ...] = ()  # of the latest run: when each began, and its length
    breakpoints: frozenset[str] = frozenset()
    pause_on_failure: bool = False

    # Kept up to date by the widgets
    focus: Focus = Focus.TREE
    tree_item: Folder | Node | None = None  # the tree's row under the cursor
    code_line: int = 1
    grid_column: str | None = None

    @property
    def node(self) -> Node | None:
        """The node under the cursor."""
        return self.index.nodes.get(self.cursor or "")

    def require_node(self) -> Node:
        """The node under the cursor, or `NotNow`."""
        if self.node is None:
            raise NotNow("The project is still loading." if self.loading else "No node is selected.")
        return self.node

    def require_subject(self) -> Node:
        """Like `require_node` but, on a test, the node that it tests."""
        return self.index.nodes[self.index.subject(self.require_node().unique_id)]

    @property
    def folder(self) -> Folder | None:
        """The folder under the tree's cursor, if it is on one."""
        return self.tree_item if isinstance(self.tree_item, Folder) else None

    @property
    def tree_node_id(self) -> str | None:
        """The node under the tree's cursor; on a folder, its first."""
        if isinstance(self.tree_item, Folder):
            return next(self.shown(self.tree_item)).unique_id
        return self.tree_item.unique_id if self.tree_item else None

    def passes_filter(self, node: Node) -> bool:
        return self.filter is None or node.unique_id in self.filter.ids

    def shown(self, folder: Folder) -> Iterator[Node]:
        """The nodes in and below a folder that pass the filter."""
        return filter(self.passes_filter, folder.members())

    @property
    def is_running(self) -> bool:
        return self.running_since is not None

    @property
    def paused_seconds(self) -> float:
        return sum(length for _, length in self.pauses)

    def has_failing_rows(self, node: Node) -> bool:
        """Whether it is a test that failed or warned because of rows, not because of an error."""
        is_failure = node.is_test and self.run.is_failure(node.unique_id)
        return is_failure and self.run.results[node.unique_id].status in ("fail", "warn")

    @property
    def inputs_were_rebuilt(self) -> bool:
        """Whether the last run rebuilt something upstream of the cursor's node, but left out that node."""
        node = self.node
        finished = self.run.finished
        if not (node and finished) or any(each.unique_id == node.unique_id for each in finished.results):
            return False
        inputs = self.index.with_ancestors(node.unique_id)
        return any(each.unique_id in inputs and not each.reused for each in finished.results)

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
        return (
            self.index,
            self.run,
            self.plan,
            self.breakpoints,
            self.path,
            self.problem,
            self.further_problems,
            self.loading,
        )

    def label(self, unique_id: str) -> str:
        """A node's name for the screen, or its id if it is not in the project."""
        node = self.index.nodes.get(unique_id)
        if node is None:
            return unique_id
        return node.label + self.index.kind_note(node)

    def labels(self, ids: Sequence[str]) -> str:
        """The first few labels, and how many more there are."""
        more = f" and {len(ids) - _MOST_LISTED} more" if len(ids) > _MOST_LISTED else ""
        return ", ".join(map(self.label, ids[:_MOST_LISTED])) + more
