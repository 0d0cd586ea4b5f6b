"""What the results pane can show: some lines, and perhaps rows below them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from minidbt.errors import Problem
from minidbt.resources.rows import Rows
from minidbt_tui.text import Line

SCRATCH_FILE = "query"  # the path in the errors of SQL that is in no file


@dataclass(frozen=True)
class FileLine:
    file: str
    line: int | None = None
    is_fault: bool = False


@dataclass(frozen=True)
class Link:
    """Where a line leads: any of a node, a line of a file, and rows."""

    unique_id: str | None = None
    place: FileLine | None = None
    sql: str | None = None
    title: str = ""  # of the rows
    column: str | None = None
    rows: Rows | None = None  # in place of `sql`, when they are at hand
    notes: Mapping[int, Line] | None = None  # for the margin of the file, by line
    eager: bool = False  # followed as soon as the cursor reaches it


@dataclass(frozen=True)
class Paragraph:
    text: Line | Callable[[int], Line]  # or what makes it for a width
    link: Link | None = None
    wraps: bool = True
    indent: int = 0

    def line(self, room: int) -> Line:
        return self.text(room) if callable(self.text) else self.text


@dataclass(frozen=True)
class GridData:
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


@dataclass(frozen=True)
class TabContent:
    entries: Sequence[Paragraph] = ()
    table: GridData | None = None


def remark(text: str) -> Paragraph:
    return Paragraph([(text, "muted")], indent=len(text) - len(text.lstrip()))


def problem_paragraphs(problem: Problem, warning: bool = False, marked: bool = True) -> list[Paragraph]:
    """Not `marked` below a line that has the mark already."""
    mark = ("! ", "bold warning") if warning else ("✗ ", "bold error")
    entries = [Paragraph([mark if marked else ("  ", ""), (problem.message.strip(), "")], indent=2)]
    if problem.path:
        link = Link(place=FileLine(problem.path, problem.line, not warning))
        entries.append(Paragraph([("  at ", "muted"), (problem.location, "primary")], link, indent=2))
    if problem.hint:
        entries.append(Paragraph([("  ", ""), (problem.hint, "muted")], indent=2))
    return entries
