"""What the panes and dialogs can show. Features make these values, and widgets draw them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from msgspec import Struct

from minidbt.errors import Problem
from minidbt.report.text import Line
from minidbt.resources.rows import Rows

SCRATCH_FILE = "query"  # the path in the errors of SQL that is in no file
PAGE_ROWS = 200


class Tab(Struct, frozen=True):
    """A tab of the results pane."""

    title: str
    action: str = ""  # the name of the action that fills it
    invitation: str = ""  # shown after that action's key while the tab is empty
    redo: str = ""  # shown after that action's key once the tab is out of date
    about_cursor: bool = False  # it is emptied when the cursor moves
    grows: bool = False  # it is read as a whole, so the pane grows to fit it
    text_first: bool = False  # its paragraphs may take all but a few rows of the grid's room
    has_node_columns: bool = False  # its grid has the columns of the cursor's node


class FileLine(Struct, frozen=True):
    file: str
    line: int | None = None
    is_fault: bool = False


class Link(Struct, frozen=True):
    """Where a paragraph leads: any of a node, a line of a file, and rows."""

    unique_id: str | None = None
    place: FileLine | None = None
    sql: str | None = None
    title: str = ""  # of the rows
    column: str | None = None
    rows: Rows | None = None  # in place of `sql`, when they are already fetched
    notes: Mapping[int, Line] | None = None  # for the margin of the file, by line
    eager: bool = False  # followed as soon as the cursor reaches it


class Paragraph(Struct, frozen=True):
    text: Line | Callable[[int], Line]  # or what makes it for a width
    link: Link | None = None
    wraps: bool = True
    indent: int = 0

    def line(self, room: int) -> Line:
        return self.text(room) if callable(self.text) else self.text


class GridData(Struct, frozen=True):
    """Rows, with how they are sorted, searched and labelled."""

    rows: Rows
    title: str = ""
    focus: str | None = None  # the column that matters most
    compares: bool = False  # the first column says which side of a comparison each row is from
    is_kept: bool = False  # from a run's result, not from a query of the app's
    sort: str | None = None
    descending: bool = False
    search: str = ""
    total: int | None = None
    scanned_bytes: int | None = None
    note: str = ""  # where they come from, if that could be mistaken
    whole: Rows | None = None  # the rows as they came, before any sorting and searching


class TabContent(Struct, frozen=True):
    """Some paragraphs, and perhaps rows below them."""

    paragraphs: Sequence[Paragraph] = ()
    table: GridData | None = None


class CodeDocument(Struct, frozen=True):
    """What the SQL pane shows: numbered lines of code, or text to wrap."""

    identity: tuple[str, ...] = ()  # if the next document has the same one, the cursor stays put
    lines: Sequence[Line] = ()
    text: str = ""
    file: str = ""
    caveat: str = ""
    numbered: bool = False
    width: int = 0
    first: int = 1  # the number of the first line
    start: int = 1  # the line to open at
    mark: int | None = None
    is_fault: bool = False
    notes: Mapping[int, Line] = {}
    origin: Callable[[int], tuple[str, int] | None] | None = None  # a line's file and line in the project


class ChoiceItem(Struct, frozen=True):
    title: str
    chosen: Callable[[], object]
    note: str = ""


def remark(text: str) -> Paragraph:
    """A paragraph of muted text. If it wraps, it keeps its indentation."""
    return Paragraph([(text, "muted")], indent=len(text) - len(text.lstrip()))


def problem_paragraphs(problem: Problem, warning: bool = False, marked: bool = True) -> list[Paragraph]:
    """The message, a link to its place, and the hint. `marked=False` leaves out the leading ✗ or !."""
    if not marked:
        mark = ("  ", "")
    elif warning:
        mark = ("! ", "bold warning")
    else:
        mark = ("✗ ", "bold error")
    paragraphs = [Paragraph([mark, (problem.message.strip(), "")], indent=2)]
    if problem.path:
        link = Link(place=FileLine(problem.path, problem.line, not warning))
        paragraphs.append(Paragraph([("  at ", "muted"), (problem.location, "primary")], link, indent=2))
    if problem.hint:
        paragraphs.append(Paragraph([("  ", ""), (problem.hint, "muted")], indent=2))
    return paragraphs
