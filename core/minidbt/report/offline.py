"""How far SQL that was compiled offline can be trusted."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from minidbt.resources.compiled import Assumption
    from minidbt.resources.results import NodeResult


def caveat(assumptions: Sequence[Assumption]) -> str:
    """A few words for one node's SQL; empty if it is exact."""
    if any(assumption.is_unknown for assumption in assumptions):
        return "offline: parts are unknown"
    return "offline: not exact" if assumptions else ""


def assumptions_summary(results: Sequence[NodeResult]) -> str:
    """How many nodes are exact, and how many are not; empty if all are."""
    marked = [result.assumptions for result in results if result.assumptions]
    if not marked:
        return ""
    unknown = sum(any(assumption.is_unknown for assumption in each) for each in marked)
    failed = sum(result.failed for result in results)
    counts = {
        "exact": len(results) - len(marked) - failed,
        "as from nothing or from remembered or inferred columns": len(marked) - unknown,
        "with parts unknown": unknown,
        "not compiled": failed,
    }
    listed = ", ".join(f"{count:,} {words}" for words, count in counts.items() if count)
    return f"Offline: {listed}. SQL that is not exact says why in its first lines."
