"""The keys that the footer offers at each moment."""

from __future__ import annotations

from collections.abc import Iterator

from minidbt.resources.nodes import DataTest
from minidbt_tui.state.app_state import AppState, Focus

_MOST_HINTS = 7  # the palette has the rest


def hints(state: AppState, can_open: bool) -> list[tuple[str, str]]:
    """Actions' names and their words, most useful first. `can_open`: the report's cursor is on a link."""
    found: dict[str, str] = {}
    for action, words in _hints(state, can_open):
        found.setdefault(action, words)
    return [
        *list(found.items())[:_MOST_HINTS],
        ("palette", "all actions"),
        ("quit", "quit"),
        ("help", "help"),
    ]


def _hints(state: AppState, can_open: bool) -> Iterator[tuple[str, str]]:
    node = state.node
    tally = state.run.tally
    if state.run.paused:
        yield from (
            ("step", "step"),
            ("resume", "continue"),
            ("cancel", "cancel"),
            ("breakpoint", "breakpoint"),
        )
    elif state.is_running:
        yield from (("cancel", "cancel"), ("step", "pause"))
    if state.problem or (node and state.run.is_failure(node.unique_id) and not state.has_failing_rows(node)):
        yield "edit", "edit"
    if state.focus is Focus.REPORT and can_open:
        yield from (("open", "open"), ("edit", "edit"))
    elif isinstance(node, DataTest) and state.has_failing_rows(node):
        yield "why", "why"
    if tally.get("failed") or tally.get("warned"):
        yield "next_failure", "next failure"
    if state.focus is Focus.GRID:
        yield from (("sort", "order"), ("filter", "search"), ("open", "whole cell"), ("profile", "profile"))
        yield from (("copy", "copy"), ("export", "export"))
        if state.metered:
            yield "next_page", "next page"
    elif state.focus is Focus.DAG:
        yield from (("deeper", "more"), ("shallower", "less"), ("open", "neighbours"))
    if state.focus in (Focus.CODE, Focus.REPORT, Focus.GRID):
        yield "next_tab", "tab"
    if state.focus is not Focus.TREE:
        yield from (("zoom", "zoom"), ("back", "back"))
    elif node:
        if not state.is_running:
            yield "build_shown", "build shown" if state.filter else "build all"
            yield ("retry", "retry") if tally.get("failed") else ("build", "build to here")
        yield from (("preview", "preview"), ("filter", "filter"), ("edit", "edit"))
        if not (state.is_running or state.run.results):
            yield from (("run", "run"), ("step", "step"))
        yield from (("ctes", "into CTEs"), ("lineage", "lineage"), ("timeline", "timeline"))
