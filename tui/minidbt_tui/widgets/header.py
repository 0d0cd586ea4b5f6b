"""The line at the top: the project, the target, and how the run is going."""

from __future__ import annotations

import time

from minidbt.report.text import Line, clip, clip_line, line_width, spread
from minidbt.report.units import duration
from minidbt_tui import marks
from minidbt_tui.state.app_state import AppState

_ACTIVITIES = {"build": "BUILDING", "test": "TESTING", "seed": "SEEDING", "compile": "COMPILING"}


def header_line(state: AppState, room: int) -> Line:
    """The header for this width.

    The target is always named. To fit, the progress bar is dropped, then the project's name, and then the
    status is cut.
    """
    project = state.project
    run = state.run
    name: Line = [(" " + clip(project.name if project else state.root.name, 28), "bold")]
    target: Line = []
    if project:
        facts = [] if project.target.type == project.target.name else [project.target.type]
        if state.metered:
            facts.append("metered")
        target = [
            (" " + project.target.name, "bold primary"),
            (f" ({', '.join(facts)})" if facts else "", "muted"),
        ]
        if state.why_offline:
            target.append((" offline", "bold warning"))
    modes = [("build on save", state.build_on_save), ("pause on failure", state.pause_on_failure)]
    status = _status(state) + [(f"  ◆ {mode}", "secondary") for mode, is_on in modes if is_on]
    counts = _counts(state)
    left = [*name, (" ·" if target else "", "faint"), *target, ("   ", ""), *status]
    if line_width(left + counts) > room and target:
        left = [*target, ("  ", ""), *status]
    length = min(room - line_width(left + counts) - 3, 32)
    if run.started and state.is_running and length >= 6:
        done = length * sum(run.tally.values()) // max(len(run.started.nodes), 1)
        counts = [("━" * done, _bar_colour(state)), ("─" * (length - done), "faint"), *counts]
    return spread(left, clip_line(counts, max(room - line_width(target), 0)), room)


def _bar_colour(state: AppState) -> str:
    if state.run.tally.get("failed"):
        return "error"
    return "warning" if state.run.paused else "primary"


def _status(state: AppState) -> Line:
    run = state.run
    if run.paused:
        return [(" PAUSED ", "bold warning reverse"), (f" before {state.label(run.paused.next)}", "warning")]
    if state.is_running:
        if run.started is None or run.finished:  # the new run has sent no event yet
            return [("STARTING", "bold primary")]
        return [(_ACTIVITIES.get(run.started.command, "RUNNING"), "bold primary")]
    if state.problem:
        more = f" and {len(state.further_problems):,} more" if state.further_problems else ""
        return [("✗ does not parse ", "bold error"), (state.problem.location + more, "error")]
    if state.loading:
        return [("loading…", "muted")]
    if run.finished is None:
        return []
    if run.finished.cancelled:
        return [("CANCELLED", "bold warning")]
    if run.finished.success:
        return [("DONE", "bold success")]
    return [("FAILED", "bold error")]


def _counts(state: AppState) -> Line:
    run = state.run
    if run.started is None or (run.finished and (state.is_running or state.problem)):
        return []
    line: Line = [(f"  {sum(run.tally.values()):,}/{len(run.started.nodes):,}", "muted")]
    for outcome in ("done", "reused", "warned", "failed", "skipped"):
        if count := run.tally.get(outcome):
            mark, roles = marks.PHASES[outcome]
            line.append((f"  {mark} {count:,}", roles))
    if run.finished:
        line.append((f"  {duration(run.finished.seconds)}", "muted"))
    elif state.running_since is not None and not run.paused:
        line.append((f"  {time.monotonic() - state.running_since - state.paused_seconds:.1f} s", "muted"))
    return [*line, (" ", "")]
