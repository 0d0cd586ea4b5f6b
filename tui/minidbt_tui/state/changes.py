"""When each node was last edited or rebuilt, which tells whether a finding still holds."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from minidbt.resources.nodes import Node
from minidbt.resources.results import NodeResult
from minidbt_tui.content import Paragraph


class Change(NamedTuple):
    at: float  # seconds since the epoch, as in a result
    label: str
    verb: Literal["edited", "removed", "rebuilt"]

    def notice(self, advice: str) -> Paragraph:
        """Says that a finding is out of date because of this change."""
        if self.verb == "removed":
            advice = ""
        cause = f"{self.label} was {self.verb}."
        return Paragraph([("Out of date: ", "bold warning"), (cause, "warning"), (f" {advice}", "muted")])


class ChangeLog:
    def __init__(self) -> None:
        self._edits: dict[str, Change] = {}
        self._rebuilds: dict[str, Change] = {}

    def saved(self, at: float, edited: Iterable[Node], removed: Iterable[Node]) -> None:
        self._edits |= {node.unique_id: Change(at, node.label, "edited") for node in edited}
        self._edits |= {node.unique_id: Change(at, node.label, "removed") for node in removed}

    def ran(self, results: Iterable[NodeResult], label: Callable[[str], str]) -> None:
        for each in results:
            if each.status in ("success", "partial success") and not each.reused:
                self._rebuilds[each.unique_id] = Change(each.finished, label(each.unique_id), "rebuilt")

    def since(self, moment: float, ids: Iterable[str], edits_only: bool = False) -> Change | None:
        """The latest change to any of these nodes, if it came after `moment`."""
        records = [self._edits] if edits_only else [self._edits, self._rebuilds]
        found = (record[each] for each in ids for record in records if each in record)
        # At the same moment, the shorter label wins: a model comes before its tests.
        latest = max(found, key=lambda change: (change.at, -len(change.label)), default=None)
        return latest if latest and latest.at > moment else None
