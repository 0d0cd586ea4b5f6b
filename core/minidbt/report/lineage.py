"""Where a column comes from and where it goes, as a tree of lines."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from minidbt.report.tables import column
from minidbt.report.text import Line, Span, width
from minidbt.resources.findings import ColumnLineage, ColumnLink, ColumnSources

_MOST_SOURCES = 12  # on one line. A union of many models has hundreds.


class LineageSide(NamedTuple):
    heading: str
    links: list[tuple[ColumnLink, Line]]  # a line's first span is its indent and arrow
    gaps: list[str]  # an indented sentence for each place where the lineage could not be followed


def lineage_sides(
    lineage: ColumnLineage, label: Callable[[str], str], show_sql: Callable[[str], str], deepest: int
) -> list[LineageSide]:
    """Upstream, then downstream.

    `label` names a node by its id, and `show_sql` prepares an expression. Links further away than
    `deepest` are indented no further.
    """

    def line(link: ColumnLink, arrow: str) -> Line:
        indent = "  " * min(link.depth, deepest)
        return [
            (f"{indent}{arrow} ", "faint"),
            (f"{label(link.unique_id)}.", ""),
            (link.column, "primary"),
            formula(show_sql(link.expression)),
        ]

    def side(title: str, arrow: str, links: tuple[ColumnLink, ...], gaps: tuple[str, ...]) -> LineageSide:
        return LineageSide(
            title if links or gaps else f"{title} no other node.",
            [(link, line(link, arrow)) for link in links],
            [f"  ? It stops at {gap}." for gap in gaps],
        )

    return [
        side("Comes from", "←", lineage.upstream, lineage.gaps),
        side("Goes to", "→", lineage.downstream, ()),
    ]


def formula(sql: str) -> Span:
    """The " = expression" after a column's name; empty for a column that is only passed through."""
    text = f"  = {sql}" if sql else ""
    return text, "muted"


def source_lines(
    columns: Sequence[ColumnSources], label: Callable[[str], str], show_sql: Callable[[str], str]
) -> list[Line]:
    """For each column, the far ends of its lineage, or else how it is computed."""
    name_width = max(width(each.column) for each in columns)
    lines = []
    for each in columns:
        sources = ", ".join(f"{label(link.unique_id)}.{link.column}" for link in each.sources[:_MOST_SOURCES])
        if len(each.sources) > _MOST_SOURCES:
            sources += f" and {len(each.sources) - _MOST_SOURCES:,} more"
        origin = (f"  ← {sources}", "") if sources else formula(show_sql(each.expression))
        lines.append([("  ", ""), (column(each.column, name_width), "primary"), origin])
        if each.gaps:
            more = f" ({len(each.gaps) - 1} more)" if len(each.gaps) > 1 else ""
            lines[-1].append((f"  ? It stops at {show_sql(each.gaps[0])}{more}.", "muted"))
    return lines
