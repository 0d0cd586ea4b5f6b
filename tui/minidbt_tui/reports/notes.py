"""What the frames of the tree and the DAG say along their lower edges."""

from __future__ import annotations

from minidbt.resources.words import counted
from minidbt_tui.board import Board
from minidbt_tui.text import Line


def tree_note(board: Board) -> Line:
    if board.filter:
        return [(f"/{board.filter.text}", "bold primary"), (f" {len(board.filter.ids):,}", "muted")]
    return [(counted(board.outline.model_count, "model"), "faint")] if board.outline.nodes else []


def dag_note(board: Board, depth: int, is_fitted: bool, unseen: int) -> Line:
    if board.node is None:
        return []
    if board.run.paused and (waits := board.run.paused.waiting.get(board.node.unique_id)):
        return [(f"{board.node.label} waits on {board.labels(waits)}", "warning")]
    more = [(f" · {unseen:,} out of view", "muted")] if unseen else []
    if board.path:
        return [(f"path through {counted(len(board.path), 'node')}", "warning"), *more]
    return [(f"depth {depth}{'' if is_fitted else ', fixed'}", "faint"), *more]
