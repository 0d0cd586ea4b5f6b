"""What came of a node, and of a whole run, as printed lines."""

from __future__ import annotations

from collections import Counter
from textwrap import shorten
from typing import TYPE_CHECKING, NamedTuple

from minidbt.report.kinds import short_kind_name
from minidbt.report.tables import column
from minidbt.report.text import Line
from minidbt.report.units import compact_duration
from minidbt.resources.words import counted

if TYPE_CHECKING:
    from minidbt.events import RunFinished
    from minidbt.resources.nodes import Node
    from minidbt.resources.results import NodeResult


class _StatusWords(NamedTuple):
    mark: str
    word: str  # in place of the mark, for a log that is searched
    roles: str
    counted_as: str


_STATUSES = {
    "success": _StatusWords("✓", "ok", "success", "ok"),
    "pass": _StatusWords("✓", "pass", "success", "passed"),
    "no-op": _StatusWords("·", "no-op", "muted", "no-op"),
    "warn": _StatusWords("!", "WARN", "warning", "warned"),
    "fail": _StatusWords("✗", "FAIL", "error", "failed"),
    "partial success": _StatusWords("✗", "PART", "error", "partly built"),
    "error": _StatusWords("✗", "ERROR", "error", "errored"),
    "runtime error": _StatusWords("✗", "ERROR", "error", "errored"),
    "skipped": _StatusWords("-", "skip", "muted", "skipped"),
}


def status_line(
    result: NodeResult, kind: str, name: str, kind_width: int, name_width: int, marks: bool
) -> Line:
    """A node's line in the list of a run. With `marks`, its status is a glyph and not a word."""
    status = _STATUSES[result.status]
    idle = result.reused or result.status in ("skipped", "no-op")
    if result.reused:
        timing = ("  reused  ", "primary")
    elif idle:
        timing = (" " * 10, "muted")
    else:
        timing = (f"{compact_duration(result.seconds):>8}  ", "muted")
    details = detail(result)
    if details:  # padded only if something follows, so that no line ends in spaces
        name = column(name, name_width)
    line = [
        (status.mark if marks else status.word.ljust(5), status.roles),
        timing,
        (column(kind, kind_width), "muted"),
        (f"  {name}", "muted" if idle else ""),
    ]
    if details:
        line.append((f"  {details}", "muted" if status.roles == "success" else status.roles))
    return line


def detail(result: NodeResult) -> str:
    """A few words on a result, or none: "3 failures", "120 rows", the start of its error."""
    if result.status == "skipped":
        return result.reason or "cancelled"
    if result.freshness:
        if result.freshness.max_loaded_at.year <= 1:
            return "never loaded"
        return f"loaded {compact_duration(max(result.freshness.age_seconds, 0))} ago"
    if result.status in ("fail", "warn"):
        if result.unique_id.startswith("unit_test."):
            return "rows differ"
        return counted(result.failures, "failure") if result.failures else ""
    if result.failed:
        if result.error:
            return shorten(result.error.message.strip().partition("\n")[0], 60, placeholder=" …")
        return result.status
    if result.rows_affected is not None and result.rows_affected >= 0:
        return counted(result.rows_affected, "row")
    return ""


def failure_heading(result: NodeResult, node: Node | None, name: str) -> Line:
    """As in "Error in model orders", with the node's file unless the error below names it."""
    title = {"warn": "Warning", "fail": "Failure"}.get(result.status, "Error")
    kind = f"{short_kind_name(node.kind)} " if node else ""
    line = [(f"{title} in {kind}", _STATUSES[result.status].roles), (name, "bold")]
    if node and not (result.error and result.error.path == node.file):
        place = f"{node.file}:{node.line}" if node.line > 1 else node.file
        line += [("  ", ""), (place, "primary")]
    return line


def tally(statuses: Counter[str]) -> Line:
    """As in "3 ok, 1 failed"."""
    counts: Counter[tuple[str, str]] = Counter()
    for status, words in _STATUSES.items():
        counts[words.counted_as, words.roles] += statuses[status]
    line: Line = []
    for (word, roles), number in counts.items():
        if number:
            line += [(", " if line else "", ""), (f"{number:,} {word}", roles)]
    return line


def summary_line(finished: RunFinished, statuses: Counter[str], reused: int) -> Line:
    """As in "Done in 1.20s: 3 ok, 2 passed (1 reused)"."""
    if finished.cancelled:
        verdict = ("Cancelled", "warning")
    elif finished.success:
        verdict = ("Done", "bold")
    else:
        verdict = ("Failed", "error")
    line = [verdict, (f" in {compact_duration(finished.seconds)}", "")]
    if statuses:
        line += [(": ", ""), *tally(statuses)]
    elif finished.success:
        line.append((": nothing to run", ""))
    if reused:
        line.append((f" ({reused:,} reused)", "primary"))
    return line
