"""The help, and the keys that the footer offers at each moment."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import zip_longest

from minidbt_tui import marks
from minidbt_tui.board import Board
from minidbt_tui.keys import GROUPS, Keymap
from minidbt_tui.reports.status import has_failing_rows
from minidbt_tui.text import Line, pad, spread

_COLUMN_WIDTH = 48
_LEGEND = (
    (marks.PHASES["done"], "Built, or passed"),
    (marks.PHASES["reused"], "Reused: nothing it reads changed"),
    (marks.PHASES["warned"], "Warning"),
    (marks.PHASES["failed"], "Failed"),
    (marks.PHASES["skipped"], "Skipped"),
    (marks.PHASES["running"], "Running"),
    (marks.PHASES["queued"], "Waiting"),
    (marks.PHASES["next"], "Next to run"),
    (marks.PHASES["idle"], "Not run yet"),
    (marks.SOURCE, "Source: read, not built"),
    (marks.INLINED, "Ephemeral: inlined in its children"),
    (marks.NOTHING_TO_BUILD, "Nothing to build, as in a metric"),
    (("2· 2✓", "muted"), "Its tests: not run yet, passed"),
    (marks.BREAKPOINT, "Breakpoint"),
    (marks.STALE["execute"], "Stale: a build would execute it"),
    (marks.STALE["maybe"], "Stale if a parent changes"),
    (("2‹ ›3", "muted"), "Parents and children not drawn"),
)


def help_lines(keymap: Keymap, room: int) -> list[Line]:
    blocks: list[list[Line]] = [
        [[(title, "bold")]]
        + [
            [(pad(keymap.labels(each.name), 10), "bold primary"), (each.title, "")]
            for each in actions
            if keymap.keys(each.name)
        ]
        for title, actions in GROUPS.items()
    ]
    blocks.append(
        [[("Marks", "bold")]] + [[(pad(mark, 10), roles), (text, "")] for (mark, roles), text in _LEGEND]
    )
    columns: list[list[Line]] = [[] for _ in range(max(room // _COLUMN_WIDTH, 1))]
    for block in blocks:
        min(columns, key=len).extend([*block, []])
    each = room // len(columns)
    return [
        [span for line in lines for span in spread(line or [], [], each)] for lines in zip_longest(*columns)
    ][:-1]


def hints(board: Board, pane: str, can_open: bool) -> list[tuple[str, str]]:
    """`pane` is the id of the view that has the keys."""
    found: dict[str, str] = {}
    for action, words in _hints(board, pane, can_open):
        found.setdefault(action, words)
    return [*found.items(), ("help", "help")]


def _hints(board: Board, pane: str, can_open: bool) -> Iterator[tuple[str, str]]:
    node, tally = board.node, board.run.tally
    if board.run.paused:
        yield from (
            ("step", "step"),
            ("resume", "continue"),
            ("cancel", "cancel"),
            ("breakpoint", "breakpoint"),
        )
    elif board.is_running:
        yield from (("cancel", "cancel"), ("step", "pause"))
    if board.problem:
        yield "edit", "edit"
    if pane == "report" and can_open:
        yield from (("open", "open"), ("edit", "edit"))
    elif node and node.kind == "test" and has_failing_rows(board, node):
        yield "why", "why"
    if tally.get("failed") or tally.get("warned"):
        yield "next_failure", "next failure"
    if pane == "grid":
        yield from (("sort", "order"), ("filter", "search"), ("open", "whole cell"), ("profile", "profile"))
        yield from (("copy", "copy"), ("export", "export"), *([("next_page", "next page")] * board.metered))
    elif pane == "dag":
        yield from (("deeper", "more"), ("shallower", "less"), ("open", "neighbours"))
    if pane in ("code", "report", "grid"):
        yield "next_tab", "tab"
    if pane != "tree":
        yield from (("zoom", "zoom"), ("back", "back"))
    if node and not board.is_running:
        yield from (
            ("build_shown", "build shown" if board.filter else "build all"),
            ("build", "build to here"),
        )
        yield from (("run", "run"), ("test", "test"), *([("retry", "retry")] * bool(tally.get("failed"))))
    if node:
        yield from (("preview", "preview"), ("filter", "filter"), ("edit", "edit"), ("ctes", "into CTEs"))
        yield from (("step", "step"), ("diff", "diff"), ("query", "query"))
    yield from (("command", "command"), ("palette", "palette"), ("quit", "quit"))
