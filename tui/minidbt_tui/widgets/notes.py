"""What the frames of the tree and the DAG say along their lower edges."""

from __future__ import annotations

from minidbt.resources.words import counted
from minidbt_tui.state.app_state import AppState
from minidbt_tui.text import Line


def tree_note(state: AppState) -> Line:
    if state.filter:
        return [(f"/{state.filter.text}", "bold primary"), (f" {len(state.filter.ids):,}", "muted")]
    return [(counted(state.index.model_count, "model"), "faint")] if state.index.nodes else []


def dag_note(state: AppState, depth: int, is_fitted: bool, unseen: int) -> Line:
    if state.node is None:
        return []
    if state.run.paused and (waits := state.run.paused.waiting.get(state.node.unique_id)):
        return [(f"{state.node.label} waits on {state.labels(waits)}", "warning")]
    more = [(f" · {unseen:,} out of view", "muted")] if unseen else []
    if state.path:
        return [(f"path through {counted(len(state.path), 'node')}", "warning"), *more]
    return [(f"depth {depth}{'' if is_fitted else ', fixed'}", "faint"), *more]
