"""What the frames of the panes say along their lower edges."""

from __future__ import annotations

from minidbt.report.text import Line, clip, width
from minidbt.report.units import byte_size
from minidbt.resources.words import counted
from minidbt_tui.content import CodeDocument, GridData
from minidbt_tui.state.app_state import AppState
from minidbt_tui.widgets.dag_view import DagView
from minidbt_tui.widgets.grid import Grid
from minidbt_tui.widgets.pane import Pane


def tree_note(state: AppState) -> Line:
    if state.filter:
        return [(f"/{state.filter.text}", "bold primary"), (f" {len(state.filter.ids):,}", "muted")]
    if not state.index.nodes:
        return []
    return [(counted(state.index.model_count, "model"), "faint")]


def dag_note(state: AppState, dag: DagView) -> Line:
    if state.node is None:
        return []
    if state.run.paused and (waits := state.run.paused.waiting.get(state.node.unique_id)):
        return [(f"{state.node.label} waits on {state.labels(waits)}", "warning")]
    unseen = dag.unseen
    more = [(f" · {unseen:,} out of view", "muted")] if unseen else []
    if state.path:
        return [(f"path through {counted(len(state.path), 'node')}", "warning"), *more]
    fixed = "" if state.saved.dag_depth is None else ", fixed"
    return [(f"depth {dag.depth}{fixed}", "faint"), *more]


def code_note(document: CodeDocument) -> Line:
    if document.caveat:
        return [(document.caveat, "warning")]
    if document.mark:
        return [(f"{document.file}:{document.mark}", "muted")]
    return [(document.file, "muted")] if document.file else []


def grid_note(table: GridData, grid: Grid, pane: Pane) -> Line:
    rows = table.rows
    if not rows.truncated:
        size = counted(len(rows.data), "row")
    elif table.total:
        size = counted(table.total, "row")
    else:
        size = f"{len(rows.data):,}+ rows"
    parts = [f"{grid.cursor:,} of {size}" if grid.is_active and rows.data else size]
    if grid.width > pane.placed.width - 2:
        position = f"column {grid.column + 1} of {len(rows.columns)}"
        parts.append(position if grid.is_active else counted(len(rows.columns), "column"))
    if table.search:
        parts.append(f"with '{clip(table.search, 16)}'")
    if table.scanned_bytes is not None:
        parts.append(f"scans {byte_size(table.scanned_bytes)}")
    if table.note:
        parts.append(table.note)
    note = " · ".join(parts)
    titled = f"{clip(table.title, 32)} · {note}"
    # The title is left out if it does not fit, since the other panes name the node.
    if table.title and width(titled) <= pane.label_room:
        note = titled
    return [(note, "muted")]
