"""Which pane has the keys, how much room each has, and moving about in them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from textual.geometry import Region
from textual.widget import Widget

from minidbt_tui.controls.control import Control
from minidbt_tui.controls.results import TABS as RESULT_TABS
from minidbt_tui.widgets.dag_view import MAX_DEPTH
from minidbt_tui.widgets.line_view import LineView
from minidbt_tui.widgets.pane import Pane
from minidbt_tui.widgets.tiling import TREE_PERCENTS, tile

if TYPE_CHECKING:
    from minidbt_tui.screens.main_screen import MainScreen

_LEAST_GRID = 4  # a heading and three rows


class Panes(Control):
    def __init__(self, bench: MainScreen) -> None:
        super().__init__(bench)
        self._all = (bench.tree_pane, bench.dag_pane, bench.code_pane, bench.results_pane)
        self.view: LineView = bench.model_tree
        self.is_zoomed = False
        self._arranged_for = 0

    @property
    def _pane(self) -> Pane:
        return next(pane for pane in self._all if self.view in pane.views)

    def focus(self, view: LineView) -> None:
        before, self.view = self.view, view
        self.bench.set_focus(view, scroll_visible=False)
        self.arrange()
        before.redraw()
        view.redraw()
        self.bench.paging.draw_note()

    def reveal(self, pane: Pane, focus: bool) -> None:
        if focus or (self.is_zoomed and pane is not self._pane):
            bench = self.bench
            rows_first = bench.grid.display and not bench.report.has_links
            self.focus(bench.grid if pane is bench.results_pane and rows_first else pane.views[0])

    @property
    def _wanted_height(self) -> int:
        """Of the results pane, for the reports that are read as a whole."""
        bench = self.bench
        if self._pane is not bench.results_pane or bench.results.tab not in ("Why", "Lineage", "Timeline"):
            return 0
        return bench.report.count + 2 + (_LEAST_GRID + 1) * bench.grid.display

    def arrange(self) -> None:
        bench, active = self.bench, self._pane
        whole = Region(0, 0, bench.size.width, max(bench.size.height - 2, 0))
        wanted = self._arranged_for = self._wanted_height
        regions = tile(whole.width, whole.height, self._all.index(active), bench.memory.tree_percent, wanted)
        for pane, region in zip(self._all, regions, strict=True):
            pane.set_active(pane is active)
            _display(pane, pane is active or (bool(region.area) and not self.is_zoomed))
            if pane.display:
                pane.place(whole if self.is_zoomed else region)
        self.fit_report()

    def show_grid(self, shown: bool) -> None:
        bench = self.bench
        _display(bench.grid, shown)
        self.fit_report()
        if self._pane is bench.results_pane:
            view = bench.report if bench.report.has_links or not shown else bench.grid
            if view is not self.view and not (shown and self.view is bench.grid):
                self.focus(view)

    def fit_report(self) -> None:
        """Above rows, the report takes what it needs, up to a little over half; a trace may take more."""
        if self._wanted_height != self._arranged_for:
            self.arrange()
            return
        bench, report = self.bench, self.bench.report
        room = bench.results_pane.placed.height - 2
        most = room - _LEAST_GRID if room < 12 or bench.results.tab == "Why" else 0
        lines = min(report.count, max(room * 3 // 5, most, 1))
        lines += 1 < lines == report.count and room - lines > _LEAST_GRID  # a gap, where it can be spared
        height = str(lines) if bench.grid.display else "1fr"
        # Setting it lays the screen out again, even to the same value.
        if str(report.styles.height) != height:
            report.styles.height = height

    def clicked(self, pane: Pane, tab: int | None) -> None:
        self.reveal(pane, focus=True)
        if tab is not None and pane is self.bench.code_pane:
            self.bench.code.switch(tab)
        elif tab is not None and pane is self.bench.results_pane:
            self.bench.results.switch(RESULT_TABS[tab])

    # Moving

    def _move(self, dx: int, dy: int) -> None:
        """The report and the grid below it are walked as one."""
        bench, view = self.bench, self.view
        if view.move(dx, dy):
            return
        if view is bench.report and bench.grid.display and 1 in (dx, dy):
            self.focus(bench.grid)
        elif view is bench.grid and -1 in (dx, dy) and bench.report.has_links:
            self.focus(bench.report)

    def do_up(self) -> None:
        self._move(0, -1)

    def do_down(self) -> None:
        self._move(0, 1)

    def do_left(self) -> None:
        self._move(-1, 0)

    def do_right(self) -> None:
        self._move(1, 0)

    def do_page_up(self) -> None:
        self._move(0, -max(self.view.size.height - 1, 2))

    def do_page_down(self) -> None:
        self._move(0, max(self.view.size.height - 1, 2))

    def do_first(self) -> None:
        self.view.go_to(0)

    def do_last(self) -> None:
        self.view.go_to(self.view.count)

    def do_open(self) -> None:
        self.view.open()

    def do_back(self) -> None:
        bench = self.bench
        if self.view is bench.grid and bench.grid.table.search:
            bench.paging.search_for("")
        elif self.is_zoomed:
            self.do_zoom()
        elif self.view is bench.grid and bench.report.has_links:
            self.focus(bench.report)
        elif self.view is not bench.model_tree:
            self.focus(bench.model_tree)
        elif self.state.path:
            bench.cursor.light(())
        else:
            bench.finding.apply("")

    def do_copy(self) -> None:
        text = self.view.copied()
        self.bench.copy(self.node.label if text is None else text)

    # Panes and tabs

    def do_models_pane(self) -> None:
        self.reveal(self._all[0], focus=True)

    def do_dag_pane(self) -> None:
        self.reveal(self._all[1], focus=True)

    def do_sql_pane(self) -> None:
        self.reveal(self._all[2], focus=True)

    def do_results_pane(self) -> None:
        self.reveal(self._all[3], focus=True)

    def do_next_pane(self) -> None:
        self.reveal(self._all[self._pane.number % 4], focus=True)

    def do_previous_pane(self) -> None:
        self.reveal(self._all[self._pane.number - 2], focus=True)

    def _turn(self, by: int) -> None:
        """The tree and the DAG have no tabs, so from them the SQL pane's turn."""
        (self.bench.results if self._pane is self.bench.results_pane else self.bench.code).turn(by)

    def do_next_tab(self) -> None:
        self._turn(1)

    def do_previous_tab(self) -> None:
        self._turn(-1)

    def do_zoom(self) -> None:
        self.is_zoomed = not self.is_zoomed
        self.arrange()

    def do_widen(self) -> None:
        self.bench.memory.tree_percent = min(self.bench.memory.tree_percent + 4, TREE_PERCENTS[-1])
        self.arrange()

    def do_narrow(self) -> None:
        self.bench.memory.tree_percent = max(self.bench.memory.tree_percent - 4, TREE_PERCENTS[0])
        self.arrange()

    def set_depth(self, depth: int | None) -> None:
        dag = self.bench.dag
        dag.fixed_depth = self.bench.memory.dag_depth = (
            None if depth is None else max(1, min(depth, MAX_DEPTH))
        )
        dag.follow(afresh=True)

    def do_deeper(self) -> None:
        self.set_depth(self.bench.dag.depth + 1)

    def do_shallower(self) -> None:
        self.set_depth(self.bench.dag.depth - 1)

    def do_fit(self) -> None:
        self.set_depth(None)


def _display(widget: Widget, shown: bool) -> None:
    if widget.display != shown:
        widget.display = shown
