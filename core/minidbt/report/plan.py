"""What a build would execute, as printed lines."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from minidbt.report.kinds import short_kind_words
from minidbt.report.tables import column
from minidbt.report.text import Line, width
from minidbt.resources.words import counted

if TYPE_CHECKING:
    from minidbt.resources.nodes import Node
    from minidbt.resources.results import PlanStep

_ACTION_ROLES = {"execute": "warning", "maybe": "primary", "reuse": "muted"}
_WIDEST_NAME = 40


def plan_lines(
    steps: Sequence[PlanStep], nodes: Mapping[str, Node], with_reused: bool, mask: Callable[[str], str]
) -> list[Line]:
    """A line for each step, then a summary of them all."""
    listed = [(step, nodes[step.unique_id]) for step in steps if with_reused or step.action != "reuse"]
    kind_width = max((width(short_kind_words(node)) for _, node in listed), default=0)
    name_width = min(_WIDEST_NAME, max((width(node.label) for _, node in listed), default=0))
    lines = [
        [
            (step.action.ljust(9), _ACTION_ROLES[step.action]),
            (column(short_kind_words(node), kind_width), "muted"),
            (f"  {column(node.label, name_width)}  ", ""),
            (mask(step.reason), "muted"),
        ]
        for step, node in listed
    ]
    if lines:
        lines.append([])
    actions = Counter(step.action for step in steps)
    summary = f"A build would execute {counted(actions['execute'], 'node')} and reuse {actions['reuse']:,}"
    if actions["maybe"]:
        summary += f"; {actions['maybe']:,} more only if a parent's rows change"
    return [*lines, [(f"{summary}.", "bold")]]
