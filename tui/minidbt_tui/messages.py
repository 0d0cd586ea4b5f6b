"""What features, widgets and the screen say to each other, through the bus.

A name in the imperative asks for something. A name in the past tense announces what has happened.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence, Set
from enum import IntEnum
from typing import Any, Literal

from msgspec import Struct

from minidbt.errors import Problem
from minidbt.events import Event
from minidbt.report.text import Line
from minidbt.resources.nodes import Node
from minidbt.resources.request import Request
from minidbt.resources.rows import Rows
from minidbt_tui.content import ChoiceItem, CodeDocument, FileLine, GridData, Link, Paragraph, Tab


class Message(Struct, frozen=True):
    """The base of every message."""


# The app


class Opened(Message, frozen=True):
    """The screen is mounted, and not painted yet."""


class FirstPainted(Message, frozen=True):
    """Slow work may begin."""


class Closed(Message, frozen=True):
    pass


class UserActed(Message, frozen=True):
    """A key or a click, before its own effect."""


class Redraw(Message, frozen=True):
    """The state may have changed. Sent after each key, click and answer, unless `cursor_is_ahead`."""


class RunAction(Message, frozen=True):
    """Run an action, as if its key were the next one pressed."""

    name: str


class Notify(Message, frozen=True):
    """Show a notice in the footer, until the next key."""

    text: str
    roles: str = ""


class ReportProblem(Message, frozen=True):
    """Show an error in the footer, and keep it in the log."""

    problem: Problem


class Copy(Message, frozen=True):
    text: str
    description: str = ""


class SetTheme(Message, frozen=True):
    name: str


class LendTerminal(Message, frozen=True):
    """Give up the terminal while `work` runs another program."""

    work: Callable[[], object]


class Quit(Message, frozen=True):
    """As the quit key does: during a run, the user is asked first."""


class Exit(Message, frozen=True):
    pass


# Questions for the user


class Ask(Message, frozen=True):
    """Ask for a line of text, in the footer's place. Only an action may. `changed` is told each edit."""

    label: str
    placeholder: str
    answered: Callable[[str], object]
    value: str = ""
    history: Sequence[str] = ()
    changed: Callable[[str], object] | None = None
    abandoned: Callable[[], object] | None = None


class Choose(Message, frozen=True):
    title: str
    choices: Sequence[ChoiceItem]


class ShowText(Message, frozen=True):
    """Open a dialog with the `lines` for its width. The copy key takes `copied`, or else those lines."""

    title: str
    lines: Callable[[int], list[Line]]
    copied: str | None = None
    wide: bool = False


class EditSql(Message, frozen=True):
    """The text starts selected, so that typing replaces it, unless there is a `line` to correct."""

    title: str
    text: str
    history: Sequence[str]
    run: Callable[[str], object]
    line: int | None = None


# The panes


class PaneId(IntEnum):
    TREE = 0
    DAG = 1
    CODE = 2
    RESULTS = 3


class RevealPane(Message, frozen=True):
    """Bring a pane into view. Without `focus`, it takes the focus only if another pane is zoomed."""

    pane: PaneId
    focus: bool = True


class CyclePanes(Message, frozen=True):
    by: int


class CycleTabs(Message, frozen=True):
    """Change the tab of the results pane if it has the focus, or else that of the SQL pane."""

    by: int


class ToggleZoom(Message, frozen=True):
    pass


class ResizeTree(Message, frozen=True):
    percent: int  # to add to its width


class ChangeDagDepth(Message, frozen=True):
    by: int | None  # None: as deep as fits


class Move(Message, frozen=True):
    """Move the cursor of the focused view. The next five messages also go to that view."""

    dx: int
    dy: int


class MovePage(Message, frozen=True):
    direction: int


class MoveToEnd(Message, frozen=True):
    is_top: bool


class OpenItem(Message, frozen=True):
    pass


class CopyItem(Message, frozen=True):
    pass


class GoBack(Message, frozen=True):
    pass


# The cursor


class SelectNode(Message, frozen=True):
    """Move the cursor. From the tree, the other panes follow a moment later."""

    unique_id: str | None
    from_tree: bool = False
    by_link: bool = False


class CatchUp(Message, frozen=True):
    """Have the other panes follow the tree now."""


class CursorMoved(Message, frozen=True):
    by_link: bool
    left_path: bool  # the highlighted path has gone with this move


class HighlightPath(Message, frozen=True):
    """Highlight these nodes in the tree and the DAG; with none, clear the highlight."""

    unique_ids: Sequence[str] = ()


class PathChanged(Message, frozen=True):
    pass


class RebuildTree(Message, frozen=True):
    """The project or the filter has changed."""


class RevealCursor(Message, frozen=True):
    """Scroll the tree to the cursor, unfolding whatever hides it."""


class ListNeighbours(Message, frozen=True):
    unique_id: str


class ClearFilter(Message, frozen=True):
    pass


class ReapplyFilter(Message, frozen=True):
    pass


# The SQL pane


class ShowCode(Message, frozen=True):
    document: CodeDocument


class SetCodeTabs(Message, frozen=True):
    titles: Sequence[str]
    current: int


class SwitchCodeTab(Message, frozen=True):
    index: int


class CycleCodeTabs(Message, frozen=True):
    by: int


class PointAt(Message, frozen=True):
    """Show a line of a file until the cursor moves; with none, go back to the cursor's node."""

    place: FileLine | None = None
    notes: Mapping[int, Line] | None = None  # for the margin, by line


# The results pane


class SwitchTab(Message, frozen=True):
    """With `load`, an empty tab fills itself if it can."""

    tab: Tab
    load: bool = True


class ShowParagraphs(Message, frozen=True):
    """A log only grows, and is followed at its end unless the user has moved up."""

    paragraphs: Sequence[Paragraph]
    keep_place: bool = False
    is_log: bool = False


class ShowGrid(Message, frozen=True):
    """With no `table`, the grid is hidden."""

    table: GridData | None
    keep_row: bool = False


class FollowLink(Message, frozen=True):
    link: Link
    opened: bool  # by Enter or a click, not only reached by the cursor


class FollowCurrentLink(Message, frozen=True):
    """Follow the link under the report's cursor, as if the cursor had just reached it."""


class ShowLinkRows(Message, frozen=True):
    link: Link


class GridMoved(Message, frozen=True):
    last_row: int  # the furthest that is in view or under the cursor


class ShowCell(Message, frozen=True):
    value: Any
    column: str
    type_name: str


class SortRows(Message, frozen=True):
    """Sort the grid by its current column."""


class SearchRows(Message, frozen=True):
    text: str | None = None  # None: ask for it


class ShowStatus(Message, frozen=True):
    """Bring the node's status to the front."""

    load: bool = True


class ShowFailingRows(Message, frozen=True):
    """Show the status with the whole rows of a failed test, even where a query costs money."""


class TraceTest(Message, frozen=True):
    test: Node


class ShowQueryRows(Message, frozen=True):
    rows: Rows


class ReopenQuery(Message, frozen=True):
    line: int | None


class ShowLog(Message, frozen=True):
    pass


class Log(Message, frozen=True):
    paragraphs: Sequence[Paragraph]


class LogCommand(Message, frozen=True):
    """Record the `minidbt` command that does what a key has done."""

    command: str


# The project


class LoadProject(Message, frozen=True):
    """Read the project from disk again."""


class AdoptProject(Message, frozen=True):
    """Show the project as a run has just read it, without reading it again."""

    run_began: float


class ProjectChanged(Message, frozen=True):
    """The project's nodes have changed, or whether it parses."""

    cursor_moved: bool


class FilesSaved(Message, frozen=True):
    """Files of the project were saved, and have not been read yet."""


class SaveLoaded(Message, frozen=True):
    """Saved files have been read, and they parse."""

    edited: Sequence[Node]


class TargetSwitched(Message, frozen=True):
    pass


class ConnectionChanged(Message, frozen=True):
    """The app has gone offline, or is no longer."""


# Runs


class StartRun(Message, frozen=True):
    request: Request


class BuildShown(Message, frozen=True):
    paused: bool = False


class BuildDownstream(Message, frozen=True):
    nodes: Sequence[Node]


class Retry(Message, frozen=True):
    pass


class ContinueRun(Message, frozen=True):
    """Each of these ends a pause, if there is one."""

    how: Literal["step", "resume", "cancel"]


class Interrupt(Message, frozen=True):
    """Cancel one thing: the run, or else the queries, or else the command."""


class CancelCommand(Message, frozen=True):
    pass


class RunRequested(Message, frozen=True):
    request: Request


class EventsArrived(Message, frozen=True):
    """A batch of a run's events. The state includes them already."""

    events: Sequence[Event]


class RunProgressed(Message, frozen=True):
    """Sent after each batch of events. If the run has paused, the cursor has already moved there."""

    done: Set[str]  # the nodes that ended in this batch
    is_over: bool


class RunEnded(Message, frozen=True):
    built_everything: bool
