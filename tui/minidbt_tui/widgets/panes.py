"""The four panes together: which has the focus, how much room each has, and moving about in them."""

from __future__ import annotations

import operator

from textual.geometry import Region
from textual.widget import Widget

from minidbt_tui.bus import Bus
from minidbt_tui.messages import (
    ClearFilter,
    Copy,
    CopyItem,
    CycleCodeTabs,
    CyclePanes,
    CycleTabs,
    GoBack,
    GridMoved,
    HighlightPath,
    Move,
    MovePage,
    MoveToEnd,
    OpenItem,
    PaneId,
    ResizeTree,
    RevealPane,
    SearchRows,
    SetCodeTabs,
    ShowCode,
    ShowGrid,
    SwitchCodeTab,
    SwitchTab,
    ToggleZoom,
)
from minidbt_tui.state.app_state import AppState, Focus
from minidbt_tui.widgets.code_view import CodeView
from minidbt_tui.widgets.dag_view import DagView
from minidbt_tui.widgets.grid import Grid
from minidbt_tui.widgets.line_view import LineView
from minidbt_tui.widgets.model_tree import ModelTree
from minidbt_tui.widgets.notes import code_note, dag_note, grid_note, tree_note
from minidbt_tui.widgets.pane import Pane
from minidbt_tui.widgets.report_view import ReportView
from minidbt_tui.widgets.tiling import clamp_tree_percent, tile

_LEAST_GRID = 4  # a heading and three rows
_BARS = 2  # the header's row and the footer's


class Panes(Widget):
    def __init__(self, state: AppState, bus: Bus) -> None:
        self.model_tree = ModelTree(state, bus)
        self.dag = DagView(state, bus, laid_out=self._draw_notes)
        self.code_view = CodeView(state)
        self.report = ReportView(state, bus, laid_out=self._fit_report)
        self.grid = Grid(state, bus)
        self.tree_pane = Pane(state, PaneId.TREE, "Models", self.model_tree)
        self.dag_pane = Pane(state, PaneId.DAG, "DAG", self.dag)
        self.code_pane = Pane(state, PaneId.CODE, "", self.code_view)
        self.results_pane = Pane(state, PaneId.RESULTS, "", self.report, self.grid)
        self._panes = (self.tree_pane, self.dag_pane, self.code_pane, self.results_pane)
        super().__init__(*self._panes, id="panes")

        self.state = state
        self._send = bus.send
        self._focus_of: dict[LineView, Focus] = {
            self.model_tree: Focus.TREE,
            self.dag: Focus.DAG,
            self.code_view: Focus.CODE,
            self.report: Focus.REPORT,
            self.grid: Focus.GRID,
        }
        self.view: LineView = self.model_tree  # the one that has the focus
        self._is_zoomed = False
        self._arranged_for = 0  # the `_wanted_height` at the last `share_room`
        self._marks_drawn: tuple[object, ...] = ()
        self._subscribe(bus)

    def _subscribe(self, bus: Bus) -> None:
        bus.subscribe(ShowCode, self._show_code)
        bus.subscribe(SetCodeTabs, lambda message: self.code_pane.set_tabs(message.titles, message.current))
        bus.subscribe(ShowGrid, self._show_grid)
        bus.subscribe(GridMoved, lambda _: self._draw_grid_note())
        bus.subscribe(RevealPane, lambda message: self._reveal(self._panes[message.pane], message.focus))
        bus.subscribe(CyclePanes, self._cycle_panes)
        bus.subscribe(CycleTabs, self._cycle_tabs)
        bus.subscribe(ToggleZoom, lambda _: self._toggle_zoom())
        bus.subscribe(ResizeTree, self._resize_tree)
        bus.subscribe(Move, lambda message: self._move(message.dx, message.dy))
        bus.subscribe(MovePage, self._move_page)
        bus.subscribe(MoveToEnd, lambda message: self.view.go_to(0 if message.is_top else self.view.count))
        bus.subscribe(OpenItem, lambda _: self.view.open())
        bus.subscribe(CopyItem, lambda _: self._copy())
        bus.subscribe(GoBack, lambda _: self._go_back())

    # Drawing

    def redraw_marks(self) -> None:
        """Repaint the nodes' marks in the tree and the DAG, if any can have changed."""
        marks = self.state.marks_version
        if not (self._marks_drawn and all(map(operator.is_, marks, self._marks_drawn))):
            self._marks_drawn = marks
            self.model_tree.redraw()
            self.dag.redraw()

    def redraw_frames(self) -> None:
        results = self.state.results
        self.results_pane.set_tabs(list(results.titles.values()), list(results.titles).index(results.tab))
        self._draw_notes()

    def _draw_notes(self) -> None:
        self.tree_pane.set_note(tree_note(self.state))
        self.dag_pane.set_note(dag_note(self.state, self.dag))

    def _draw_grid_note(self) -> None:
        table = self.state.results.table
        self.results_pane.set_note(grid_note(table, self.grid, self.results_pane) if table else [])

    def _show_code(self, message: ShowCode) -> None:
        self.code_view.show(message.document)
        self.code_pane.set_note(code_note(message.document))

    def _show_grid(self, message: ShowGrid) -> None:
        table = message.table
        if table and table is not self.grid.table:
            self.grid.show(table, message.keep_row)
        _display(self.grid, table is not None)
        self._fit_report()
        if self.view is self.grid and table is None:
            self.focus_view(self.report)
        elif self.view is self.report and table and not self.report.has_links:
            self.focus_view(self.grid)
        self._draw_grid_note()

    # Focus

    @property
    def _active_pane(self) -> Pane:
        return next(pane for pane in self._panes if self.view in pane.views)

    def focus_view(self, view: LineView) -> None:
        before = self.view
        self.view = view
        self.state.focus = self._focus_of[view]
        self.screen.set_focus(view, scroll_visible=False)
        self.share_room()
        before.redraw()
        view.redraw()
        self._draw_grid_note()

    def _reveal(self, pane: Pane, focus: bool = True) -> None:
        is_hidden = self._is_zoomed and pane is not self._active_pane
        if not (focus or is_hidden):
            return
        if pane is self.results_pane and self.grid.display and not self.report.has_links:
            self.focus_view(self.grid)
        else:
            self.focus_view(pane.views[0])

    def click_frame(self, pane: Pane, tab: int | None) -> None:
        self._reveal(pane)
        if tab is None:
            return
        if pane is self.code_pane:
            self._send(SwitchCodeTab(tab))
        elif pane is self.results_pane:
            self._send(SwitchTab(list(self.state.results.titles)[tab]))

    def _cycle_panes(self, message: CyclePanes) -> None:
        self._reveal(self._panes[(self._active_pane.pane_id + message.by) % len(self._panes)])

    def _cycle_tabs(self, message: CycleTabs) -> None:
        if self._active_pane is self.results_pane:
            tabs = list(self.state.results.titles)
            position = tabs.index(self.state.results.tab) + message.by
            self._send(SwitchTab(tabs[position % len(tabs)]))
        else:
            self._send(CycleCodeTabs(message.by))

    # Room

    @property
    def _wanted_height(self) -> int:
        """The height that would show the whole report, if its tab `grows` and has the focus; else 0."""
        if self._active_pane is not self.results_pane or not self.state.results.tab.grows:
            return 0
        grid = _LEAST_GRID + 1 if self.grid.display else 0
        return self.report.count + 2 + grid

    def share_room(self) -> None:
        """Place the panes for the screen's size, the focus and the zoom."""
        active = self._active_pane
        width, height = self.screen.size
        whole = Region(0, 0, width, max(height - _BARS, 0))
        self._arranged_for = self._wanted_height
        regions = tile(width, whole.height, active.pane_id, self.state.saved.tree_percent, self._arranged_for)
        for pane, region in zip(self._panes, regions, strict=True):
            pane.set_active(pane is active)
            _display(pane, pane is active or (bool(region.area) and not self._is_zoomed))
            if pane.display:
                pane.place(whole if self._is_zoomed else region)
        self._fit_report()

    def _fit_report(self) -> None:
        if self._wanted_height != self._arranged_for:
            self.share_room()
            return
        height = str(self._report_height()) if self.grid.display else "1fr"
        # Setting it lays the screen out again, even to the same value.
        if str(self.report.styles.height) != height:
            self.report.styles.height = height

    def _report_height(self) -> int:
        """Above rows, the report takes what it needs, up to a little over half; some tabs may take more."""
        room = self.results_pane.placed.height - 2
        most = max(room * 3 // 5, 1)
        if room < 12 or self.state.results.tab.text_first:
            most = max(most, room - _LEAST_GRID)
        lines = min(self.report.count, most)
        can_spare_a_gap = 1 < lines == self.report.count and room - lines > _LEAST_GRID
        return lines + 1 if can_spare_a_gap else lines

    def _toggle_zoom(self) -> None:
        self._is_zoomed = not self._is_zoomed
        self.share_room()

    def _resize_tree(self, message: ResizeTree) -> None:
        saved = self.state.saved
        saved.tree_percent = clamp_tree_percent(saved.tree_percent + message.percent)
        self.share_room()

    # Keys inside a view

    def _move(self, dx: int, dy: int) -> None:
        """Move in the focused view. At the edge between the report and the grid, go to the other."""
        view = self.view
        if view.move(dx, dy):
            return
        if view is self.report and self.grid.display and 1 in (dx, dy):
            self.focus_view(self.grid)
        elif view is self.grid and -1 in (dx, dy) and self.report.has_links:
            self.focus_view(self.report)

    def _move_page(self, message: MovePage) -> None:
        self._move(0, message.direction * max(self.view.size.height - 1, 2))

    def _go_back(self) -> None:
        if self.view is self.grid and self.grid.table.search:
            self._send(SearchRows(""))
        elif self._is_zoomed:
            self._toggle_zoom()
        elif self.view is self.grid and self.report.has_links:
            self.focus_view(self.report)
        elif self.view is not self.model_tree:
            self.focus_view(self.model_tree)
        elif self.state.path:
            self._send(HighlightPath())
        else:
            self._send(ClearFilter())

    def _copy(self) -> None:
        text = self.view.copied()
        self._send(Copy(self.state.require_node().label if text is None else text))


def _display(widget: Widget, shown: bool) -> None:
    if widget.display != shown:
        widget.display = shown
