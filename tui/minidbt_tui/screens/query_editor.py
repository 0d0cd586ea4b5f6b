"""The box in which a scratch query is written."""

from __future__ import annotations

from functools import partial

from textual.app import ComposeResult
from textual.widgets import TextArea

from minidbt_tui.messages import EditSql
from minidbt_tui.screens.dialogs import Dialog
from minidbt_tui.state.app_state import AppState
from minidbt_tui.widgets.prompt import History, caught_up


class QueryEditor(Dialog):
    def __init__(self, state: AppState, edit: EditSql) -> None:
        super().__init__(state, edit.title, "Enter runs · Ctrl+J new line · ↑ history · Esc closes")
        is_latest = edit.history and edit.history[-1] == edit.text
        self._history = History(edit.history[:-1] if is_latest else edit.history)
        self._run = edit.run
        self._line = edit.line
        self._area = TextArea(edit.text, compact=True, highlight_cursor_line=False)
        self._area.cursor_blink = False

    def compose(self) -> ComposeResult:
        yield self.box(self._area)

    def on_mount(self) -> None:
        self.set_focus(self._area)
        if self._line is None:
            self._area.select_all()
        else:
            row = min(self._line, self._area.document.line_count) - 1
            self._area.move_cursor((row, len(self._area.document[row])))

    async def press(self, key: str) -> bool:
        area = self._area
        if key not in ("escape", "ctrl+c", "enter", "ctrl+j", "shift+enter", "alt+enter", "up", "down"):
            return False
        await caught_up(area)
        if key in ("escape", "ctrl+c"):
            self.close()
        elif key == "enter":
            sql = area.text.strip()
            self.close(partial(self._run, sql) if sql else None)
        elif key not in ("up", "down"):
            area.move_cursor(area.cursor_location)  # deselect, or the new line would replace the text
            area.insert("\n")
        elif key == "up" and area.cursor_at_first_line:
            self._recall(-1)
        elif key == "down" and area.cursor_at_last_line:
            self._recall(1)
        else:
            return False
        return True

    def _recall(self, by: int) -> None:
        area = self._area
        area.text = self._history.step(by, area.text)
        area.move_cursor(area.document.end)
