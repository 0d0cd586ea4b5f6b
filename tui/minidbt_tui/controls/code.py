"""Decides what the SQL pane shows, and opens the editor there."""

from __future__ import annotations

import subprocess
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from minidbt.errors import UsageError
from minidbt_tui.content import FileLine
from minidbt_tui.controls.control import Control, NotNow
from minidbt_tui.features.code import render as listing
from minidbt_tui.features.code.editor import editor_command
from minidbt_tui.features.code.render import CodeDocument
from minidbt_tui.text import Line

if TYPE_CHECKING:
    from minidbt.session import Session
    from minidbt_tui.screens.main_screen import MainScreen

TABS = ("Compiled", "Source", "Executed", "Docs")


class Code(Control):
    def __init__(self, bench: MainScreen) -> None:
        super().__init__(bench)
        self._place: FileLine | None = (
            None  # a line that a finding points at; it lasts until the cursor moves
        )
        self._notes: Mapping[int, Line] = {}
        self._follows_faults = True
        self._may_query = False  # opening a project runs no SQL

    @property
    def _chosen_tab(self) -> str:
        tab = self.bench.memory.code_tab
        return tab if tab in TABS else TABS[0]

    def _pointed_at(self) -> FileLine | None:
        state = self.state
        result = state.run.results.get(state.cursor or "")
        fault = state.problem or (result.error if result and state.run.is_failure(result.unique_id) else None)
        if self._place is None and self._follows_faults and fault and fault.path:
            return FileLine(fault.path, fault.line, is_fault=True)
        return self._place

    def point_at(self, place: FileLine | None, notes: Mapping[int, Line] | None = None) -> None:
        self._place, self._notes, self._follows_faults = place, notes or {}, True
        self.update()

    def wake(self) -> None:
        """The user has pressed or clicked something."""
        if not self._may_query:
            self._may_query = True
            if self.bench.code_view.listing.caveat:
                self.update()

    def cursor_moved(self) -> None:
        self._place, self._notes, self._follows_faults = None, {}, self.state.problem is None
        self.update()

    def switch(self, index: int) -> None:
        self.bench.memory.code_tab = TABS[index % len(TABS)]
        self._place, self._follows_faults = None, False
        self.update()

    def turn(self, by: int) -> None:
        self.switch(TABS.index("Source" if self._pointed_at() else self._chosen_tab) + by)

    def update(self) -> None:
        place = self._pointed_at()
        tab = "Source" if place else self._chosen_tab
        self.bench.code_pane.set_tabs(TABS, TABS.index(tab))
        self.bridge.ask("code", self._maker(tab, place), self._show)

    def _maker(self, tab: str, place: FileLine | None) -> Callable[[Session], CodeDocument]:
        state, node, notes = self.state, self.state.node, self._notes
        if place:
            return lambda _: listing.source(state.root, place, notes=notes)
        if node is None:
            return lambda _: CodeDocument()
        if tab == "Source":
            return lambda _: listing.source(state.root, FileLine(node.file), node.line)
        if tab == "Executed":
            return lambda _: listing.executed(node, state.run.results.get(node.unique_id))
        if tab == "Docs":
            return lambda _: listing.docs(node, state.index.tests.get(node.unique_id, []))
        offline = state.metered or not self._may_query
        return lambda session: listing.compiled(session, state.root, node, offline)

    def _show(self, shown: CodeDocument) -> None:
        pane = self.bench.code_pane
        self.bench.code_view.show(shown)
        where = f"{shown.file}:{shown.mark}" if shown.mark else shown.file
        note = (shown.caveat, "warning") if shown.caveat else (where, "muted")
        pane.set_note([note] if note[0] else [])

    def do_edit(self) -> None:
        view, place = self.bench.code_view, self._pointed_at()
        where = None if self.bridge.is_busy("code") else view.listing.origin(view.line_number)
        if place and not (where and view.is_active):
            where = place.file, place.line or 1
        file, line = where or (self.node.file, self.node.line)
        path = self.state.root / file
        if not path.is_file():
            raise NotNow(f"There is no file {file}.")
        command = editor_command(path, line)
        failure = None
        with self.bench.handed_over():
            try:
                subprocess.run(command, check=False)
            except OSError as error:
                failure = error
        if failure:
            raise UsageError(
                f"{command[0]}: {failure.strerror}.", hint="Set $EDITOR to your editor's command."
            )
