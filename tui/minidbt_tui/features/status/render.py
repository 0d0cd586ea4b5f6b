"""What came of a node, or what it waits for."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from minidbt.errors import Problem
from minidbt.report.kinds import kind_words
from minidbt.report.problems import MOST_PROBLEMS_SHOWN, unshown_problems
from minidbt.report.text import Line, clip_middle, pad, width
from minidbt.resources.nodes import Node, UnitTest
from minidbt.resources.results import NodeResult
from minidbt_tui import marks
from minidbt_tui.content import Link, Paragraph, problem_paragraphs, remark
from minidbt_tui.marks import result_facts
from minidbt_tui.state.app_state import AppState
from minidbt_tui.state.changes import Change
from minidbt_tui.state.run_state import outcome

_PLAN_WORDS = {"execute": "A build would execute it", "maybe": "A build may execute it"}
_IDLE_WORDS = {
    marks.SOURCE: "read, not built",
    marks.INLINED: "inlined in its children",
    marks.NOTHING_TO_BUILD: "nothing to build",
}


def status_title(state: AppState) -> str | None:
    """The tab's title while it shows an error or a failed test; otherwise None."""
    node = state.node
    if state.problem:
        return "Error"
    if node is None:
        return None
    if state.has_failing_rows(node):
        return "Expected and actual" if isinstance(node, UnitTest) else "Failing rows"
    return "Error" if state.run.phase(node.unique_id) == "failed" else None


def _change_since_run(state: AppState, test: Node) -> Change | None:
    ran = state.run.results[test.unique_id].started
    inputs = state.index.with_ancestors(test.unique_id)
    return state.changes.since(ran, inputs, edits_only=isinstance(test, UnitTest))


def status_paragraphs(state: AppState) -> list[Paragraph]:
    """The errors of the project or of the last run, then the status of the cursor's node."""
    node = state.node
    finished = state.run.finished
    problems: tuple[Problem, ...] = ()
    if state.problem:
        problems = (state.problem, *state.further_problems)
    elif finished and not state.is_running:
        problems = finished.problems
    paragraphs = [each for problem in problems[:MOST_PROBLEMS_SHOWN] for each in problem_paragraphs(problem)]
    if rest := unshown_problems(len(problems)):
        paragraphs.append(remark(f"  {rest}"))
    if state.problem and node:
        paragraphs.append(remark("  The screen shows the project as it last parsed."))
    if node is None:
        return paragraphs or [remark(state.why_empty)]
    if paragraphs:
        paragraphs.append(Paragraph([]))
    return [*paragraphs, *_node_paragraphs(state, node)]


def _node_paragraphs(state: AppState, node: Node) -> Iterator[Paragraph]:
    run = state.run
    unique_id = node.unique_id
    result = None if unique_id in run.unfinished else run.results.get(unique_id)
    if result and state.has_failing_rows(node):
        yield Paragraph(partial(_failure_heading, state, node, result), wraps=False)
        if change := _change_since_run(state, node):
            key = state.keymap.label("build")
            yield change.notice(f"{key} builds and tests it again." if key else "")
        return
    progress = result_facts(result) if result else [_pending_words(state, node)]
    facts = " · ".join([kind_words(node), *progress])
    yield Paragraph([marks.glyph(state, node), (f" {node.label}", "bold"), (f"  {facts}", "muted")], indent=2)
    if result and result.error:
        yield from problem_paragraphs(result.error, marked=False)
    elif result and result.message and outcome(result) in ("failed", "warned"):
        yield Paragraph([("  " + result.message.strip(), "")], indent=2)
    if result and result.freshness:
        age = result.freshness.age_seconds / 3600
        yield remark(
            f"  Last loaded at {result.freshness.max_loaded_at:%Y-%m-%d %H:%M}, {age:,.1f} hours ago."
        )
    if result and result.reason and not result.error:
        verb = "was skipped" if result.status == "skipped" else "ran"
        yield _labelled(f"It {verb} because", result.reason)
    if run.paused and (waits := run.paused.waiting.get(unique_id)):
        yield _labelled("It waits on", state.labels(waits))
    if (step := state.plan.get(unique_id)) and step.action != "reuse" and not (result and result.error):
        words = [
            marks.STALE[step.action],
            (f" {_PLAN_WORDS[step.action]} because ", "muted"),
            (step.reason, ""),
        ]
        yield Paragraph(words, indent=2)
    for warning in state.index.manifest.warnings:
        if warning.path == node.file and not node.is_test:
            yield from problem_paragraphs(warning, warning=True)
    # An input's notice, such as that a seed's column is text, often explains an error.
    inputs = node.parents if result and result.error else ()
    for each in (unique_id, *inputs):
        for warning in run.warnings.get(each, ()):
            yield from problem_paragraphs(warning, warning=True)
    yield from _test_paragraphs(state, state.index.tests.get(unique_id, []))


def _failure_heading(state: AppState, test: Node, result: NodeResult, room: int) -> Line:
    """One line, since the rows below need the room."""
    facts = f"  {result_facts(result)[0]}"
    room -= width(facts) + 2
    name = test.label if width(test.label) <= room else clip_middle(marks.short_name(test), room)
    return [marks.glyph(state, test), (f" {name}", "bold"), (facts, "muted")]


def _labelled(label: str, text: str) -> Paragraph:
    return Paragraph([(f"  {label} ", "muted"), (text, "")], indent=2)


def _test_paragraphs(state: AppState, tests: list[Node]) -> Iterator[Paragraph]:
    room = min(max((width(marks.short_name(test)) for test in tests), default=0), 48)
    for test in tests:
        result = state.run.results.get(test.unique_id)
        line: Line = [("  ", ""), marks.glyph(state, test), (f" {pad(marks.short_name(test), room)}  ", "")]
        if result and test.unique_id not in state.run.unfinished:
            line.append((" · ".join(result_facts(result)), "muted"))
        yield Paragraph(line, Link(test.unique_id), wraps=False)


def _pending_words(state: AppState, node: Node) -> str:
    """The status of a node that has no result to show."""
    phase = state.run.phase(node.unique_id)
    if phase == "idle":
        return _IDLE_WORDS.get(marks.glyph(state, node), "not run yet")
    return "next to run" if phase == "next" else phase
