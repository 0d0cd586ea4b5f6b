"""Boxes that open over the main screen: a list to choose from, and text to read."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from textual import events
from textual.app import ComposeResult
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Input

from minidbt.report.text import Line, line_width, plain, spread, visible, wrap
from minidbt_tui.content import ChoiceItem
from minidbt_tui.messages import ShowText
from minidbt_tui.screens.keyed import KeyedScreen
from minidbt_tui.state.app_state import AppState
from minidbt_tui.widgets.line_view import LineView
from minidbt_tui.widgets.prompt import caught_up

_CLOSING_KEYS = ("escape", "ctrl+c")
_LIST_STEPS = {"up": -1, "down": 1, "shift+tab": -1, "tab": 1, "pageup": -10, "pagedown": 10}


class Dialog(KeyedScreen, ModalScreen[None], inherit_bindings=False):
    def __init__(self, state: AppState, title: str, note: str = "") -> None:
        super().__init__()
        self.state = state
        self._title = title
        self._note = note
        self.run_outcome: Callable[[Callable[[], object]], object] = lambda outcome: outcome()

    def box(self, *children: Widget) -> Widget:
        box = Widget(*children, classes="box")
        box.border_title = Content(visible(self._title))
        box.border_subtitle = Content(self._note)
        return box

    def close(self, outcome: Callable[[], object] | None = None) -> None:
        """Close the dialog, then call `outcome`. A second call does nothing."""
        if self.is_active:
            self.app.pop_screen()
            if outcome:
                self.run_outcome(outcome)

    def on_click(self, event: events.Click) -> None:
        if not self.query_one(".box").region.contains_point(event.screen_offset):
            self.close()


class _ChoiceList(LineView, can_focus=False):
    choices: Sequence[ChoiceItem] = ()

    def line(self, row: int) -> Line:
        if not self.choices:
            return [(" Nothing matches.", "muted")]
        choice = self.choices[row]
        return spread([(f" {choice.title}", "")], [(f" {choice.note} ", "primary")], self.room.width)

    def shade(self, row: int) -> str:
        return "cursor" if row == self.cursor and self.choices else ""


class ChoiceDialog(Dialog):
    def __init__(self, state: AppState, title: str, choices: Sequence[ChoiceItem]) -> None:
        super().__init__(state, title, "Enter chooses · Esc closes")
        self._choices = choices
        self._typed: str | None = None
        self._input = Input(placeholder="type to narrow", compact=True)
        self._input.cursor_blink = False
        self._list = _ChoiceList(state)
        self._list.styles.height = min(len(choices), 14)

    def compose(self) -> ComposeResult:
        yield self.box(self._input, self._list)

    def on_mount(self) -> None:
        self.set_focus(self._input)
        self.on_input_changed()

    def on_input_changed(self) -> None:
        if self._typed == (typed := self._input.value.lower()):
            return
        self._typed = typed
        found = [each for each in self._choices if all(word in each.title.lower() for word in typed.split())]
        found.sort(key=lambda each: (each.title.lower() != typed, not each.title.lower().startswith(typed)))
        self._list.choices = found
        self._list.cursor = 0
        self._list.set_extent(len(found) or 1)
        self._list.reveal()
        self._list.refresh()

    async def press(self, key: str) -> bool:
        if key in _CLOSING_KEYS:
            self.close()
        elif key == "enter" or key in _LIST_STEPS:
            await caught_up(self._input)
            self.on_input_changed()
            if key == "enter":
                self._choose(self._list.cursor)
            else:
                self._list.move(0, _LIST_STEPS[key])
        else:
            return False
        return True

    def _choose(self, index: int) -> None:
        if index < len(self._list.choices):
            self.close(self._list.choices[index].chosen)

    def on_line_view_clicked(self, message: LineView.Clicked) -> None:
        self._choose(message.row)


class _Page(LineView):
    def __init__(self, state: AppState, make: Callable[[int], list[Line]]) -> None:
        super().__init__(state)
        self._make = make
        self.lines: list[Line] = []

    def fill(self, room: int) -> None:
        self.lines = []
        for line in self._make(room):
            if _needs_wrap(line, room):
                self.lines += wrap(line, room)
            else:
                self.lines.append(line)
        self.set_extent(len(self.lines))
        self.refresh()

    def line(self, row: int) -> Line:
        return [(" ", ""), *self.lines[row]]

    def shade(self, row: int) -> str:
        return ""

    def resized(self) -> None:
        """It has no cursor to keep in view."""


def _needs_wrap(line: Line, room: int) -> bool:
    return line_width(line) > room or "\n" in plain(line)


class TextDialog(Dialog):
    def __init__(self, state: AppState, shown: ShowText) -> None:
        super().__init__(state, shown.title, f"↑ ↓ scroll · {state.keymap.label('copy')} copies · Esc closes")
        self._page = _Page(state, shown.lines)
        self._copied = shown.copied
        self._widest = 152 if shown.wide else 76
        self._box = self.box(self._page)

    def compose(self) -> ComposeResult:
        yield self._box

    def on_resize(self) -> None:
        width = max(min(self.size.width - 4, self._widest), 16)
        self._page.fill(width - 5)
        self._box.styles.width = width
        self._page.styles.height = max(min(self._page.count, self.size.height - 4), 1)

    async def press(self, key: str) -> bool:
        page = self._page
        action = self.state.keymap.action(key) or ""
        steps = {"up": -1, "down": 1, "page_up": -page.size.height, "page_down": page.size.height}
        steps |= {"first": -page.count, "last": page.count}
        if action in steps:
            page.scroll_at(y=page.scroll_offset.y + steps[action])
        elif action == "copy":
            text = self._copied
            if text is None:
                text = "\n".join(plain(line).rstrip() for line in page.lines)
            self.close(partial(self.app.copy_to_clipboard, text))
        elif key in _CLOSING_KEYS or action in ("back", "open", "quit", "help"):
            self.close()
        return True
