"""The first tab of the results pane: what came of a node, or what it waits for."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from minidbt.resources.nodes import Node
from minidbt.resources.results import NodeResult
from minidbt.resources.words import counted
from minidbt_tui import marks
from minidbt_tui.board import Board
from minidbt_tui.changes import Change
from minidbt_tui.marks import kind_words
from minidbt_tui.reports.sheet import Entry, Link, problem_entries, remark
from minidbt_tui.state import outcome
from minidbt_tui.text import Line, clip_middle, duration, pad, width

_PLAN_WORDS = {"execute": "A build would execute it", "maybe": "A build may execute it"}
_IDLE_WORDS = {
    marks.SOURCE: "read, not built",
    marks.INLINED: "inlined in its children",
    marks.NOTHING_TO_BUILD: "nothing to build",
}


def status_title(board: Board) -> str:
    node = board.node
    if board.problem:
        return "Error"
    if node is None or not board.run.is_failure(node.unique_id):
        return "Status"
    if not has_failing_rows(board, node):
        return "Error" if board.run.phase(node.unique_id) == "failed" else "Status"
    return "Expected and actual" if node.kind == "unit_test" else "Failing rows"


def has_failing_rows(board: Board, node: Node) -> bool:
    is_failure = node.is_test and board.run.is_failure(node.unique_id)
    return is_failure and board.run.results[node.unique_id].status in ("fail", "warn")


def out_of_date(change: Change, advice: str) -> Entry:
    cause, advice = f"{change.label} was {change.verb}.", "" if change.verb == "removed" else advice
    return Entry([("Out of date: ", "bold warning"), (cause, "warning"), (f" {advice}", "muted")])


def change_since_run(board: Board, test: Node) -> Change | None:
    ran, inputs = board.run.results[test.unique_id].started, board.outline.with_ancestors(test.unique_id)
    return board.changes.since(ran, inputs, edits_only=test.kind == "unit_test")


def status_entries(board: Board) -> list[Entry]:
    node, finished = board.node, board.run.finished
    problem = board.problem or (finished.error if finished and not board.is_running else None)
    entries = problem_entries(problem) if problem else []
    if board.problem and node:
        entries.append(remark("  The screen shows the project as it last parsed."))
    if node is None:
        return entries or [remark(board.why_empty)]
    return [*entries, *([Entry([])] if entries else []), *_node_entries(board, node)]


def _node_entries(board: Board, node: Node) -> Iterator[Entry]:
    run, unique_id = board.run, node.unique_id
    result = None if unique_id in run.unfinished else run.results.get(unique_id)
    if result and has_failing_rows(board, node):
        yield Entry(partial(_failure_heading, board, node, result), wraps=False)
        if change := change_since_run(board, node):
            key = board.keymap.label("build")
            yield out_of_date(change, f"{key} builds and tests it again." if key else "")
        return
    facts = " · ".join([kind_words(node), *(result_facts(result) if result else _prospects(board, node))])
    yield Entry([marks.glyph(board, node), (f" {node.label}", "bold"), (f"  {facts}", "muted")], indent=2)
    if result and result.error:
        yield from problem_entries(result.error, marked=False)
    elif result and result.message and outcome(result) in ("failed", "warned"):
        yield Entry([("  " + result.message.strip(), "")], indent=2)
    if result and result.freshness:
        age = result.freshness.age_seconds / 3600
        yield remark(
            f"  Last loaded at {result.freshness.max_loaded_at:%Y-%m-%d %H:%M}, {age:,.1f} hours ago."
        )
    if result and result.reason and not result.error:
        yield _labelled(f"It {'was skipped' if result.status == 'skipped' else 'ran'} because", result.reason)
    if run.paused and (waits := run.paused.waiting.get(unique_id)):
        yield _labelled("It waits on", board.labels(waits))
    if (step := board.plan.get(unique_id)) and step.action != "reuse" and not (result and result.error):
        words = [
            marks.STALE[step.action],
            (f" {_PLAN_WORDS[step.action]} because ", "muted"),
            (step.reason, ""),
        ]
        yield Entry(words, indent=2)
    for warning in board.outline.manifest.warnings:
        if warning.path == node.file and not node.is_test:
            yield from problem_entries(warning, warning=True)
    # An input's notice, such as that a seed's column is text, often explains an error.
    for each in (unique_id, *(node.parents if result and result.error else ())):
        for warning in run.warnings.get(each, ()):
            yield from problem_entries(warning, warning=True)
    yield from _test_entries(board, board.outline.tests.get(unique_id, []))


def _failure_heading(board: Board, test: Node, result: NodeResult, room: int) -> Line:
    """One line, since the rows below need the room."""
    facts = f"  {result_facts(result)[0]}"
    room -= width(facts) + 2
    name = test.label if width(test.label) <= room else clip_middle(marks.short_name(test), room)
    return [marks.glyph(board, test), (f" {name}", "bold"), (facts, "muted")]


def _labelled(label: str, text: str) -> Entry:
    return Entry([(f"  {label} ", "muted"), (text, "")], indent=2)


def _test_entries(board: Board, tests: list[Node]) -> Iterator[Entry]:
    room = min(max((width(marks.short_name(test)) for test in tests), default=0), 48)
    for test in tests:
        result = board.run.results.get(test.unique_id)
        line: Line = [("  ", ""), marks.glyph(board, test), (f" {pad(marks.short_name(test), room)}  ", "")]
        if result and test.unique_id not in board.run.unfinished:
            line.append((" · ".join(result_facts(result)), "muted"))
        yield Entry(line, Link(test.unique_id), wraps=False)


def result_facts(result: NodeResult) -> list[str]:
    words = {"success": "built", "pass": "passed", "fail": "failed", "warn": "warning"}
    facts = [words.get(result.status, result.status)]
    if result.status in ("fail", "warn") and result.failures:
        facts = [counted(result.failures, "failure") + (" (warning)" if result.status == "warn" else "")]
    if result.reused:
        return ["reused"] if result.status == "success" else [*facts, "reused"]
    if result.rows_affected is not None and result.rows_affected >= 0 and result.status == "success":
        facts.append(counted(result.rows_affected, "row"))
    return facts if result.status == "skipped" else [*facts, duration(result.seconds)]


def _prospects(board: Board, node: Node) -> list[str]:
    phase = board.run.phase(node.unique_id)
    if phase == "idle":
        return [_IDLE_WORDS.get(marks.glyph(board, node), "not run yet")]
    return ["next to run" if phase == "next" else phase]
