"""The four panes under one cursor. It wires the controls to the widgets, and does no work of its own."""

from __future__ import annotations

import inspect
import operator
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.widget import Widget

from minidbt.errors import Problem
from minidbt.resources.words import counted
from minidbt_tui.bridge import Bridge, Options, problem_of
from minidbt_tui.content import problem_paragraphs
from minidbt_tui.controls.code import Code
from minidbt_tui.controls.commands import Commands
from minidbt_tui.controls.control import Control, NotNow
from minidbt_tui.controls.cursor import Cursor
from minidbt_tui.controls.finding import Finding
from minidbt_tui.controls.journal import Journal
from minidbt_tui.controls.loading import Loading
from minidbt_tui.controls.looking import Looking
from minidbt_tui.controls.paging import Paging
from minidbt_tui.controls.panes import Panes
from minidbt_tui.controls.prompting import Prompting
from minidbt_tui.controls.results import Results
from minidbt_tui.controls.running import Running
from minidbt_tui.controls.targets import Targets
from minidbt_tui.keys import ACTIONS
from minidbt_tui.screens.keyed import KeyedScreen
from minidbt_tui.settings import SavedLayout
from minidbt_tui.state.app_state import AppState
from minidbt_tui.text import clip
from minidbt_tui.widgets.bars import FooterBar, HeaderBar
from minidbt_tui.widgets.code_view import CodeView
from minidbt_tui.widgets.dag_view import DagView
from minidbt_tui.widgets.grid import Grid
from minidbt_tui.widgets.hints import hints
from minidbt_tui.widgets.line_view import LineView
from minidbt_tui.widgets.model_tree import ModelTree
from minidbt_tui.widgets.notes import dag_note, tree_note
from minidbt_tui.widgets.pane import Pane
from minidbt_tui.widgets.report_view import ReportView

if TYPE_CHECKING:
    from minidbt_tui.screens.dialogs import Dialog

_TREE_STEPS = ("up", "down", "page_up", "page_down")


class MainScreen(KeyedScreen):
    AUTO_FOCUS = "#tree"

    def __init__(
        self, state: AppState, options: Options, memory: SavedLayout, set_theme: Callable[[str], object]
    ) -> None:
        super().__init__()
        self.state, self.memory, self.set_theme = state, memory, set_theme
        self.bridge = Bridge(options, self.guarded, self.complain)
        self.last_action: str | None = None
        self._marks_drawn: tuple[object, ...] = ()

        self.cursor = Cursor(self)
        self.header, self.footer = HeaderBar(state), FooterBar(state)
        self.model_tree = ModelTree(state, partial(self.cursor.select, in_tree=True))
        self.dag = DagView(
            state, self.cursor.select, lambda node: self.finding.list_neighbours(node), self._draw_notes
        )
        self.code_view = CodeView(state)
        self.report = ReportView(
            state, lambda link, opened: self.results.follow(link, opened), lambda: self.panes.fit_report()
        )
        self.grid = Grid(
            state,
            lambda: self.paging.cursor_moved(),
            lambda: self.paging.show_cell(),
            lambda: self.paging.do_sort(),
        )
        self.tree_pane = Pane(state, 1, "Models", self.model_tree)
        self.dag_pane = Pane(state, 2, "DAG", self.dag)
        self.code_pane = Pane(state, 3, "Compiled", self.code_view)
        self.results_pane = Pane(state, 4, "Status", self.report, self.grid)

        self.panes = Panes(self)
        self.code = Code(self)
        self.results = Results(self)
        self.journal = Journal(self)
        self.loader = Loading(self)
        self.targets = Targets(self)
        self.running = Running(self)
        self.finding = Finding(self)
        self.looking = Looking(self)
        self.paging = Paging(self)
        self.prompting = Prompting(self)
        self.commands = Commands(self)
        controls = [each for each in vars(self).values() if isinstance(each, Control)]
        self._actions: dict[str, Callable[[], object]] = {
            name: getattr(control, f"do_{name}")
            for control in controls
            for name in ACTIONS
            if hasattr(control, f"do_{name}")
        }

    def compose(self) -> ComposeResult:
        yield self.header
        yield Widget(self.tree_pane, self.dag_pane, self.code_pane, self.results_pane, id="panes")
        yield self.footer

    def on_mount(self) -> None:
        self.dag.fixed_depth = self.memory.dag_depth
        self.model_tree.rebuild()
        self.results.draw()
        self.panes.focus(self.model_tree)
        self.redraw()
        self.call_after_refresh(self.loader.load)

    def on_resize(self) -> None:
        self.panes.arrange()

    def on_unmount(self) -> None:
        if self.state.cursor:
            self.memory.cursors[str(self.state.root)] = self.state.index.subject(self.state.cursor)
        self.cursor.stop_following()
        self.commands.cancel()
        self.loader.watcher.close()
        self.bridge.close()

    # Drawing

    def redraw(self) -> None:
        """After the state has changed. Only lines that differ reach the terminal."""
        self.header.redraw()
        marks = self.state.marks_version
        if not (self._marks_drawn and all(map(operator.is_, marks, self._marks_drawn))):
            self._marks_drawn = marks
            self.model_tree.redraw()
            self.dag.redraw()
        if self.cursor.is_ahead:
            return
        self.results.redraw()
        self._draw_notes()
        self.footer.set_hints(hints(self.state, self.panes.view.id or "", self.report.link is not None))

    def _draw_notes(self) -> None:
        dag = self.dag
        self.tree_pane.set_note(tree_note(self.state))
        self.dag_pane.set_note(dag_note(self.state, dag.depth, dag.fixed_depth is None, dag.unseen))

    def restyle(self) -> None:
        for widget in self.query(Widget):
            widget.refresh()

    def say(self, text: str, roles: str = "") -> None:
        self.footer.set_message([(" ".join(text.split()), roles)] if text else [])

    def complain(self, problem: Problem) -> None:
        self.say(f"✗ {problem}", "error")
        self.journal.add(problem_paragraphs(problem))

    def copy(self, text: str, what: str = "") -> None:
        self.app.copy_to_clipboard(text)
        lines = text.count("\n") + 1
        self.say(f"Copied {what or (counted(lines, 'line') if lines > 1 else repr(clip(text, 50)))}.")

    @contextmanager
    def handed_over(self) -> Iterator[None]:
        """Lend the terminal to another program."""
        with nullcontext() if self.app.is_headless else self.app.suspend():
            yield

    # Keys, clicks and answers. A fault in any of them is a message, and the app lives on.

    def guarded(self, callback: Callable[[], object]) -> None:
        with self.guard():
            callback()

    @contextmanager
    def guard(self) -> Iterator[None]:
        try:
            try:
                yield
            finally:
                self.redraw()
        except NotNow as refusal:
            self.say(refusal.message, "warning")
        except Exception as error:
            self.complain(problem_of(error, self.bridge.session))

    async def act(self, action: str) -> None:
        self.code.wake()
        self.say("")
        with self.guard():
            if action not in _TREE_STEPS:
                self.cursor.catch_up()
            if inspect.iscoroutine(outcome := self._actions[action]()):
                await outcome
        self.last_action = action

    def act_soon(self, action: str) -> None:
        self.app.call_next(self.act, action)

    async def press(self, key: str) -> bool:
        if self.prompting.is_open:
            return await self.prompting.press(key)
        if action := self.state.keymap.action(key):
            await self.act(action)
        return True

    def _clicked(self, callback: Callable[[], object]) -> None:
        self.code.wake()
        self.prompting.close()
        self.say("")
        self.guarded(self.cursor.catch_up)
        self.guarded(callback)

    def on_line_view_clicked(self, click: LineView.Clicked) -> None:
        self._clicked(partial(self.panes.focus, click.view))
        self.guarded(partial(click.view.click, click.x, click.row, click.double))

    def on_pane_clicked(self, click: Pane.Clicked) -> None:
        self._clicked(partial(self.panes.clicked, click.pane, click.tab))

    def on_footer_bar_clicked(self, click: FooterBar.Clicked) -> None:
        self.act_soon(click.action)

    # Dialogs

    def show(self, dialog: Dialog) -> Awaitable[None]:
        dialog.run_outcome = self.guarded
        return self.app.push_screen(dialog)

    def on_input_changed(self) -> None:
        self.guarded(self.prompting.typed)
