"""The keys that the footer offers at each moment."""

from __future__ import annotations

from collections.abc import Iterator

from minidbt_tui.board import Board
from minidbt_tui.reports.status import has_failing_rows

_MOST_HINTS = 7  # the palette has the rest


def hints(board: Board, pane: str, can_open: bool) -> list[tuple[str, str]]:
    """`pane` is the id of the view that has the keys."""
    found: dict[str, str] = {}
    for action, words in _hints(board, pane, can_open):
        found.setdefault(action, words)
    return [
        *list(found.items())[:_MOST_HINTS],
        ("palette", "all actions"),
        ("quit", "quit"),
        ("help", "help"),
    ]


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
    if board.problem or (node and board.run.is_failure(node.unique_id) and not has_failing_rows(board, node)):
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
    elif node:
        if not board.is_running:
            yield "build_shown", "build shown" if board.filter else "build all"
            yield ("retry", "retry") if tally.get("failed") else ("build", "build to here")
        yield from (("preview", "preview"), ("filter", "filter"), ("edit", "edit"))
        if not (board.is_running or board.run.results):
            yield from (("run", "run"), ("step", "step"))
        yield from (("ctes", "into CTEs"), ("lineage", "lineage"), ("timeline", "timeline"))
