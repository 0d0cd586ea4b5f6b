"""When each node was last edited or rebuilt, which tells whether a finding still holds."""

from __future__ import annotations

import time
from collections.abc import Iterable
from typing import NamedTuple

from minidbt.resources.results import NodeResult


class Change(NamedTuple):
    at: float  # seconds since the epoch, as in a result
    unique_id: str
    verb: str


class Changes:
    def __init__(self) -> None:
        self._edits: dict[str, Change] = {}
        self._rebuilds: dict[str, Change] = {}

    def edited(self, ids: Iterable[str]) -> None:
        now = time.time()
        self._edits |= {each: Change(now, each, "edited") for each in ids}

    def ran(self, results: Iterable[NodeResult]) -> None:
        for result in results:
            if result.status in ("success", "partial success") and not result.reused:
                self._rebuilds[result.unique_id] = Change(result.finished, result.unique_id, "rebuilt")

    def since(self, moment: float, ids: Iterable[str], edits_only: bool = False) -> Change | None:
        """The latest change to any of these nodes."""
        records = [self._edits] if edits_only else [self._edits, self._rebuilds]
        latest = max((record[each] for each in ids for record in records if each in record), default=None)
        return latest if latest and latest.at > moment else None
