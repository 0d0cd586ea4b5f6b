"""The line at the top: the project, the target, and how the run is going."""

from __future__ import annotations

import time

from minidbt_tui import marks
from minidbt_tui.board import Board
from minidbt_tui.text import Line, clip, clip_line, duration, line_width, spread

_GERUNDS = {"build": "BUILDING", "test": "TESTING", "seed": "SEEDING", "compile": "COMPILING"}


def header_line(board: Board, room: int) -> Line:
    """The target is always named. The project's name, the bar and the words give way, in that order."""
    project, run = board.project, board.run
    name: Line = [(" " + clip(project.name if project else board.root.name, 28), "bold")]
    target: Line = []
    if project:
        facts = [] if project.target.type == project.target.name else [project.target.type]
        facts += ["metered"] if board.metered else []
        target = [
            (" " + project.target.name, "bold primary"),
            (f" ({', '.join(facts)})" if facts else "", "muted"),
        ]
    modes = [("build on save", board.build_on_save), ("pause on failure", board.pause_on_failure)]
    status = _status(board) + [(f"  ◆ {mode}", "secondary") for mode, is_on in modes if is_on]
    counts = _counts(board)
    left = [*name, (" ·" if target else "", "faint"), *target, ("   ", ""), *status]
    if line_width(left + counts) > room and target:
        left = [*target, ("  ", ""), *status]
    length = min(room - line_width(left + counts) - 3, 32)
    if run.started and board.is_running and length >= 6:
        done = length * sum(run.tally.values()) // max(len(run.started.nodes), 1)
        colour = "error" if run.tally.get("failed") else "warning" if run.paused else "primary"
        counts = [("━" * done, colour), ("─" * (length - done), "faint"), *counts]
    return spread(left, clip_line(counts, max(room - line_width(target), 0)), room)


def _status(board: Board) -> Line:
    run = board.run
    if run.paused:
        return [(" PAUSED ", "bold warning reverse"), (f" before {board.label(run.paused.next)}", "warning")]
    if board.is_running:
        command = run.started.command if run.started and not run.finished else ""
        return [(_GERUNDS.get(command, "RUNNING") if command else "STARTING", "bold primary")]
    if board.problem:
        return [("✗ does not parse ", "bold error"), (board.problem.location, "error")]
    if board.loading:
        return [("loading…", "muted")]
    if run.finished is None:
        return []
    if run.finished.cancelled:
        return [("CANCELLED", "bold warning")]
    return [("DONE", "bold success")] if run.finished.success else [("FAILED", "bold error")]


def _counts(board: Board) -> Line:
    run = board.run
    if run.started is None or (run.finished and (board.is_running or board.problem)):
        return []
    line: Line = [(f"  {sum(run.tally.values()):,}/{len(run.started.nodes):,}", "muted")]
    for outcome in ("done", "reused", "warned", "failed", "skipped"):
        if count := run.tally.get(outcome):
            mark, roles = marks.PHASES[outcome]
            line.append((f"  {mark} {count:,}", roles))
    if run.finished:
        line.append((f"  {duration(run.finished.seconds)}", "muted"))
    elif board.running_since is not None and not run.paused:
        line.append((f"  {time.monotonic() - board.running_since - board.paused_seconds:.1f} s", "muted"))
    return [*line, (" ", "")]
