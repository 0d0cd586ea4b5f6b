"""Joins the features to the widgets, hands keys to actions, and opens the prompt and the dialogs."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.widget import Widget

from minidbt.errors import Problem
from minidbt.report.text import clip
from minidbt.resources.words import counted
from minidbt_tui.bridge import Bridge, Options
from minidbt_tui.bus import Bus
from minidbt_tui.feature import Feature, Services
from minidbt_tui.keys import Action
from minidbt_tui.messages import (
    Ask,
    CatchUp,
    Choose,
    Closed,
    Copy,
    EditSql,
    Exit,
    FirstPainted,
    LendTerminal,
    Notify,
    Opened,
    RebuildTree,
    Redraw,
    ReportProblem,
    RunAction,
    ShowText,
    UserActed,
)
from minidbt_tui.screens.keyed import KeyedScreen
from minidbt_tui.state.app_state import AppState, NotNow
from minidbt_tui.widgets.bars import FooterBar, HeaderBar
from minidbt_tui.widgets.hints import hints
from minidbt_tui.widgets.line_view import LineView
from minidbt_tui.widgets.pane import Pane
from minidbt_tui.widgets.panes import Panes

if TYPE_CHECKING:
    from minidbt_tui.screens.dialogs import Dialog
    from minidbt_tui.widgets.prompt import Prompt

_PROMPT_KEYS = ("enter", "escape", "ctrl+c", "up", "down", "tab", "shift+tab")  # the others are typed


class MainScreen(KeyedScreen):
    AUTO_FOCUS = "#tree"

    def __init__(self, state: AppState, options: Options, features: Iterable[type[Feature]]) -> None:
        super().__init__()
        self.state = state
        self.bus = Bus()
        self.bridge = Bridge(options, self._guarded, self.report_problem)
        self.header = HeaderBar(state)
        self.footer = FooterBar(state)
        self._prompt: Prompt | None = None
        self._opening: Callable[[], Awaitable[object]] | None = None  # a prompt or a dialog, until it is up

        # The widgets subscribe first, so that they are up to date when a feature gets a message.
        self.panes = Panes(state, self.bus)
        self._subscribe(self.bus)
        services = Services(state, self.bus, self.bridge)
        self._actions: dict[str, tuple[Action, Feature]] = {}
        for feature_class in features:
            feature = feature_class(services)
            self._actions |= {action.name: (action, feature) for action in feature.actions}

    def _subscribe(self, bus: Bus) -> None:
        bus.subscribe(RunAction, lambda message: self._act_next(message.name))
        bus.subscribe(Notify, lambda message: self._say(message.text, message.roles))
        bus.subscribe(ReportProblem, lambda message: self._say(f"✗ {message.problem}", "error"))
        bus.subscribe(Copy, self._copy)
        bus.subscribe(LendTerminal, self._lend_terminal)
        bus.subscribe(Exit, lambda _: self.app.exit())
        bus.subscribe(Ask, self._ask)
        bus.subscribe(Choose, self._choose)
        bus.subscribe(ShowText, self._show_text)
        bus.subscribe(EditSql, self._edit_sql)

    def compose(self) -> ComposeResult:
        yield self.header
        yield self.panes
        yield self.footer

    def on_mount(self) -> None:
        self.bus.send(RebuildTree())
        self.bus.send(Opened())
        self.panes.focus_view(self.panes.model_tree)
        self._redraw()
        self.call_after_refresh(self.bus.send, FirstPainted())

    def on_resize(self) -> None:
        self.panes.share_room()

    def on_unmount(self) -> None:
        self.bus.send(Closed())
        self.bridge.close()

    # Drawing

    def _redraw(self) -> None:
        """After the state has changed. Only lines that differ reach the terminal."""
        self.header.redraw()
        self.panes.redraw_marks()
        if self.state.cursor_is_ahead:
            return
        self.bus.send(Redraw())
        self.panes.redraw_frames()
        self.footer.set_hints(hints(self.state, can_open=self.panes.report.link is not None))

    def restyle(self) -> None:
        """Repaint every widget, after a change of theme."""
        for widget in self.query(Widget):
            widget.refresh()

    def _say(self, text: str, roles: str = "") -> None:
        self.footer.set_message([(" ".join(text.split()), roles)] if text else [])

    def report_problem(self, problem: Problem) -> None:
        self.bus.send(ReportProblem(problem))

    # The terminal

    def _copy(self, message: Copy) -> None:
        self.app.copy_to_clipboard(message.text)
        lines = message.text.count("\n") + 1
        summary = counted(lines, "line") if lines > 1 else repr(clip(message.text, 50))
        self._say(f"Copied {message.description or summary}.")

    def _lend_terminal(self, message: LendTerminal) -> None:
        failure = None
        suspended = nullcontext() if self.app.is_headless else self.app.suspend()
        with suspended:
            try:
                message.work()
            except Exception as error:  # Textual does not take the terminal back after an exception
                failure = error
        if failure:
            raise failure

    # Keys, clicks and answers

    @contextmanager
    def _guard(self) -> Iterator[None]:
        """Redraw afterwards. An exception becomes a notice in the footer, and does not end the app."""
        try:
            try:
                yield
            finally:
                self._redraw()
        except NotNow as refusal:
            self._say(refusal.message, "warning")
        except Exception as error:
            self.report_problem(self.bridge.problem_of(error))

    def _guarded(self, callback: Callable[[], object]) -> None:
        with self._guard():
            callback()

    async def press(self, key: str) -> bool:
        if self._prompt:
            return await self._press_in_prompt(self._prompt, key)
        if name := self.state.keymap.action(key):
            await self._act(name)
        return True

    async def _act(self, name: str) -> None:
        action, feature = self._actions[name]
        self.bus.send(UserActed())
        self._say("")
        with self._guard():
            if not action.repeats:
                self.bus.send(CatchUp())
            await self._run(action, feature)
        self.state.last_action = name

    async def _run(self, action: Action, feature: Feature) -> None:
        """If the action opens a prompt or a dialog, wait for that: the next key is meant for it."""
        self._opening = None
        action.run(feature)
        if self._opening:
            await self._opening()

    def _act_next(self, name: str) -> None:
        self.app.call_next(self._act, name)

    def _clicked(self, callback: Callable[[], object]) -> None:
        self.bus.send(UserActed())
        self._close_prompt()
        self._say("")
        self._guarded(partial(self.bus.send, CatchUp()))
        self._guarded(callback)

    def on_line_view_clicked(self, click: LineView.Clicked) -> None:
        self._clicked(partial(self.panes.focus_view, click.view))
        self._guarded(partial(click.view.click, click.x, click.row, click.double))

    def on_pane_clicked(self, click: Pane.Clicked) -> None:
        self._clicked(partial(self.panes.click_frame, click.pane, click.tab))

    def on_footer_bar_clicked(self, click: FooterBar.Clicked) -> None:
        self._act_next(click.action)

    # The prompt

    def _ask(self, question: Ask) -> None:
        from minidbt_tui.widgets.prompt import Prompt

        prompt = Prompt(question)
        self._prompt = prompt
        self.footer.display = False
        mounted = self.mount(prompt)

        async def take_keys() -> None:
            await mounted
            self.set_focus(prompt.input)
            prompt.input.select_all()

        self._opening = take_keys

    async def _press_in_prompt(self, prompt: Prompt, key: str) -> bool:
        if key not in _PROMPT_KEYS:
            return False
        question = prompt.question
        text = await prompt.text()
        with self._guard():
            if key == "enter":
                self._close_prompt()
                question.answered(text)
            elif key in ("escape", "ctrl+c"):
                self._close_prompt()
                if question.abandoned:
                    question.abandoned()
            elif key in ("up", "down"):
                step = -1 if key == "up" else 1
                if question.changed:
                    self.panes.model_tree.move(0, step)  # through what the filter shows so far
                else:
                    prompt.recall(step)
        return True

    def on_input_changed(self) -> None:
        with self._guard():
            if self._prompt and self._prompt.question.changed:
                self._prompt.question.changed(self._prompt.input.value)

    def _close_prompt(self) -> None:
        if prompt := self._prompt:
            self._prompt = None
            prompt.display = False
            self.footer.display = True
            self.panes.focus_view(self.panes.view)
            prompt.remove()

    # Dialogs

    def _choose(self, message: Choose) -> None:
        from minidbt_tui.screens.dialogs import ChoiceDialog

        self._push(ChoiceDialog(self.state, message.title, message.choices))

    def _show_text(self, message: ShowText) -> None:
        from minidbt_tui.screens.dialogs import TextDialog

        self._push(TextDialog(self.state, message))

    def _edit_sql(self, message: EditSql) -> None:
        from minidbt_tui.screens.query_editor import QueryEditor

        self._push(QueryEditor(self.state, message))

    def _push(self, dialog: Dialog) -> None:
        dialog.run_outcome = self._guarded
        mounted = self.app.push_screen(dialog)
        self._opening = lambda: mounted
