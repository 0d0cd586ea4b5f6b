"""An error or a warning as printed lines."""

from __future__ import annotations

from typing import TYPE_CHECKING

from minidbt.report.text import Line, Span, paragraph
from minidbt.resources.words import counted

if TYPE_CHECKING:
    from minidbt.errors import Problem

MOST_PROBLEMS_SHOWN = 20
_LONGEST_QUOTE = 200


def problem_lines(problem: Problem, label: Span, indent: str = "  ") -> list[Line]:
    """`label` opens the first line; the others are indented."""
    first, _, rest = problem.message.strip().partition("\n")
    place = [(problem.location, "primary"), (": ", "")] if problem.path else []
    lines = [[label, *place, (first.removesuffix("\r"), "")]]
    if rest:
        lines += paragraph(rest, indent)
    if problem.hint:
        lines += paragraph(problem.hint, indent, "muted")
    return lines


def unshown_problems(total: int) -> str | None:
    """What to say after the first `MOST_PROBLEMS_SHOWN`, if there are more."""
    unshown = total - MOST_PROBLEMS_SHOWN
    return f"… and {counted(unshown, 'more error')}." if unshown > 0 else None


def quoted_line(text: str, number: int, indent: str) -> Line:
    """A line of a file, after its number."""
    return [(indent, ""), (f"{number} │ ", "muted"), (text[:_LONGEST_QUOTE], "")]
