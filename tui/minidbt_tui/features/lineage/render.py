"""A column's lineage, with a link to each node on it."""

from __future__ import annotations

from minidbt.report.lineage import formula, lineage_sides
from minidbt.report.text import width
from minidbt.resources.findings import ColumnLineage
from minidbt.resources.nodes import Node
from minidbt_tui.content import Link, Paragraph, TabContent, remark
from minidbt_tui.state.app_state import AppState


def lineage_content(state: AppState, node: Node, column: str, lineage: ColumnLineage) -> TabContent:
    title = [(f"{node.label}.", "bold"), (column, "bold warning"), formula(_one_line(lineage.expression))]
    paragraphs = [Paragraph(title, Link(node.unique_id), indent=2)]
    for side in lineage_sides(lineage, state.label, _one_line, deepest=12):
        paragraphs.append(remark(side.heading))
        for link, line in side.links:
            arrow, _ = line[0]
            paragraphs.append(Paragraph(line, Link(link.unique_id), indent=width(arrow) + 2))
        paragraphs += map(remark, side.gaps)
    return TabContent(paragraphs)


def _one_line(sql: str) -> str:
    return " ".join(sql.split())
