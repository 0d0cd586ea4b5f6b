"""The few lines of dbt's text log that other tools search for, with the markers that they match."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from minidbt.report.results import detail

if TYPE_CHECKING:
    from minidbt.resources.nodes import Node
    from minidbt.resources.results import NodeResult

_COUNTED_AS = {"success": "pass", "pass": "pass", "warn": "warn", "skipped": "skip", "no-op": "noop"}


def stats(results: Sequence[NodeResult]) -> dict[str, int]:
    """The counts of dbt's last line. A reused node counts by its status, as if it had been executed."""
    counts = dict.fromkeys(("pass", "warn", "error", "skip", "noop"), 0)
    for result in results:
        counts[_COUNTED_AS.get(result.status, "error")] += 1
    return counts | {"total": len(results)}


def stats_line(counts: Mapping[str, int]) -> str:
    return (
        f"Done. PASS={counts['pass']} WARN={counts['warn']} ERROR={counts['error']} "
        f"SKIP={counts['skip']} NO-OP={counts['noop']} TOTAL={counts['total']}"
    )


def airflow_lines(results: Sequence[NodeResult], nodes: Mapping[str, Node]) -> list[str]:
    """What Cosmos reads from a task's text to call its `on_warning_callback`. Each starts with a time."""
    lines = []
    for result in results:
        node = nodes.get(result.unique_id)
        if node is None or result.status != "warn":
            continue
        if result.freshness:
            lines.append(f"WARN freshness of {node.label} ({detail(result)})")
        elif node.is_test:
            lines.append(f"Warning in test {node.name} ({node.file})")
            lines.append(result.message.partition("\n")[0] or detail(result))
    lines.append(stats_line(stats(results)))
    return [f"{datetime.now(UTC):%H:%M:%S}  {line}" for line in lines]
