"""How a node's state is written. Every state has a glyph as well as a colour."""

from __future__ import annotations

from collections.abc import Mapping, Set

from minidbt.report.text import Line, Span
from minidbt.report.units import duration
from minidbt.resources.nodes import (
    Node,
    Source,
    generic_test_of,
)
from minidbt.resources.results import NodeResult
from minidbt.resources.words import counted
from minidbt_tui.state.app_state import AppState
from minidbt_tui.state.run_state import Phase

PHASES: Mapping[Phase, Span] = {
    "done": ("✓", "success"), "reused": ("↺", "accent"), "warned": ("!", "bold warning"),
    "failed": ("✗", "bold error"), "skipped": ("⊘", "muted"), "running": ("◐", "primary"),
    "next": ("▶", "bold warning"), "ready": ("▷", "warning"), "queued": ("◌", "muted"),
    "idle": ("○", "faint"),
}  # fmt: skip
SOURCE: Span = ("≡", "muted")
INLINED: Span = ("⊂", "muted")
NOTHING_TO_BUILD: Span = ("◇", "faint")
BREAKPOINT: Span = ("●", "error")
STALE: Mapping[str, Span] = {"execute": ("*", "bold warning"), "maybe": ("~", "muted")}
BUILT_KINDS = ("model", "seed", "snapshot", "function", "test", "unit_test", "operation")
QUERY_KINDS = ("model", "snapshot", "analysis", "test")  # their code is a query
_STATUS_WORDS = {"success": "built", "pass": "passed", "fail": "failed", "warn": "warning"}


def glyph(state: AppState, node: Node) -> Span:
    """The mark before a node's name: its phase in the run, or else why it is never built."""
    phase = state.run.phase(node.unique_id)
    if phase == "idle" and node.is_ephemeral:
        return INLINED
    if phase == "idle" and node.kind not in BUILT_KINDS:
        return SOURCE if isinstance(node, Source) else NOTHING_TO_BUILD
    return PHASES[phase]


def stale_mark(state: AppState, ids: Set[str]) -> Line:
    """One mark for these nodes: `*` if a build would execute any, `~` if it might, or else none."""
    actions = {state.plan[each].action for each in state.plan.keys() & ids}
    return [mark for action, mark in STALE.items() if action in actions][:1]


def badge(phase: Phase, count: int) -> Line:
    """A count with its phase's mark, such as `3✓`. Empty for a count of 0."""
    mark, roles = PHASES[phase]
    if phase in ("idle", "queued"):
        mark = "·"  # after a digit, ○ would read as 0
    return [(f"{count}{mark}", roles)] if count else []


def tests_badge(state: AppState, node: Node) -> Line:
    """The worst phase among the node's tests, and how many are in it."""
    return badge(*state.run.worst({test.unique_id for test in state.index.tests.get(node.unique_id, ())}))


def short_name(node: Node) -> str:
    """A generic test's name without its model's, such as "unique id". Any other node's label."""
    test = generic_test_of(node)
    if test is None or test.name not in node.name:
        return node.label
    return f"{test.name} {test.column_name or ''}".strip()


def result_facts(result: NodeResult) -> list[str]:
    """What came of a node, in a few short phrases."""
    if result.reused and result.status == "success":
        return ["reused"]
    if result.status in ("fail", "warn") and result.failures:
        failures = counted(result.failures, "failure")
        facts = [f"{failures} (warning)" if result.status == "warn" else failures]
    else:
        facts = [_STATUS_WORDS.get(result.status, result.status)]
    if result.reused:
        return [*facts, "reused"]
    if result.status == "success" and result.rows_affected is not None and result.rows_affected >= 0:
        facts.append(counted(result.rows_affected, "row"))
    if result.status != "skipped":
        facts.append(duration(result.seconds))
    return facts
