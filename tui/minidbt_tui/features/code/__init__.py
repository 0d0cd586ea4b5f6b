"""Decides what the SQL pane shows, and opens the editor there."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from enum import StrEnum
from typing import TYPE_CHECKING

from minidbt.errors import UsageError
from minidbt.report.text import Line
from minidbt_tui.bridge import Lane
from minidbt_tui.content import CodeDocument, FileLine
from minidbt_tui.feature import Feature, Services
from minidbt_tui.keys import Action, Group
from minidbt_tui.messages import (
    ConnectionChanged,
    CursorMoved,
    CycleCodeTabs,
    FilesSaved,
    LendTerminal,
    Opened,
    PointAt,
    ProjectChanged,
    RunProgressed,
    SetCodeTabs,
    ShowCode,
    SwitchCodeTab,
    UserActed,
)
from minidbt_tui.state.app_state import Focus, NotNow

if TYPE_CHECKING:
    from minidbt.session import Session


class CodeTab(StrEnum):
    """Each value is the tab's title, and its name in layout.json."""

    COMPILED = "Compiled"
    SOURCE = "Source"
    EXECUTED = "Executed"
    DOCS = "Docs"


_TABS = tuple(CodeTab)
_CODE = Lane("code")


class CodeFeature(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._document = CodeDocument()
        self._place: FileLine | None = None  # what a finding points at, until the cursor moves
        self._notes: Mapping[int, Line] = {}
        self._shows_errors = True
        self._may_query = False  # opening a project runs no SQL
        if self.state.saved.code_tab not in _TABS:
            self.state.saved.code_tab = _TABS[0].value
        self.on(Opened, lambda _: self._draw_tabs())
        self.on(UserActed, lambda _: self._allow_queries())
        self.on(CursorMoved, lambda _: self._cursor_moved())
        self.on(PointAt, lambda message: self._point_at(message.place, message.notes))
        self.on(ProjectChanged, lambda _: self._point_at(None))
        self.on(FilesSaved, lambda _: self._update())
        self.on(ConnectionChanged, lambda _: self._update())
        self.on(RunProgressed, self._run_progressed)
        self.on(SwitchCodeTab, lambda message: self._switch(message.index))
        self.on(CycleCodeTabs, lambda message: self._switch(_TABS.index(self._tab) + message.by))

    @property
    def _pointed_at(self) -> FileLine | None:
        """The line of a finding or, failing that, of the project's or the node's error."""
        if self._place or not self._shows_errors:
            return self._place
        state = self.state
        fault = state.problem
        if fault is None and state.cursor and state.run.is_failure(state.cursor):
            fault = state.run.results[state.cursor].error
        if fault and fault.path:
            return FileLine(fault.path, fault.line, is_fault=True)
        return None

    @property
    def _tab(self) -> CodeTab:
        return CodeTab.SOURCE if self._pointed_at else CodeTab(self.state.saved.code_tab)

    def _point_at(self, place: FileLine | None, notes: Mapping[int, Line] | None = None) -> None:
        self._place = place
        self._notes = notes or {}
        self._shows_errors = True
        self._update()

    def _allow_queries(self) -> None:
        if not self._may_query:
            self._may_query = True
            if self._document.caveat:
                self._update()

    def _cursor_moved(self) -> None:
        self._place = None
        self._notes = {}
        self._shows_errors = self.state.problem is None
        self._update()

    def _run_progressed(self, message: RunProgressed) -> None:
        if self.state.cursor in message.done:
            self._update()

    def _switch(self, index: int) -> None:
        self.state.saved.code_tab = _TABS[index % len(_TABS)].value
        self._place = None
        self._shows_errors = False
        self._update()

    def _draw_tabs(self) -> None:
        self.send(SetCodeTabs([tab.value for tab in _TABS], _TABS.index(self._tab)))

    def _update(self) -> None:
        self._draw_tabs()
        self.bridge.ask(_CODE, self._document_maker(), self._show)

    def _document_maker(self) -> Callable[[Session], CodeDocument]:
        from minidbt_tui.features.code import render

        state = self.state
        node = state.node
        notes = self._notes
        if place := self._pointed_at:
            return lambda _: render.source(state.root, place, notes=notes)
        if node is None:
            return lambda _: CodeDocument()
        match self._tab:
            case CodeTab.SOURCE:
                return lambda _: render.source(state.root, FileLine(node.file), node.line)
            case CodeTab.EXECUTED:
                return lambda _: render.executed(node, state.run.results.get(node.unique_id))
            case CodeTab.DOCS:
                return lambda _: render.docs(node, state.index.tests.get(node.unique_id, []))
            case CodeTab.COMPILED:
                offline = state.metered or not self._may_query
                assume = state.metered or state.why_offline is not None
                return lambda session: render.compiled(session, state.root, node, offline, assume)

    def _show(self, document: CodeDocument) -> None:
        self._document = document
        self.send(ShowCode(document))

    def edit(self) -> None:
        import subprocess

        from minidbt_tui.features.code.editor import editor_command

        file, line = self._line_to_edit()
        path = self.state.root / file
        if not path.is_file():
            raise NotNow(f"There is no file {file}.")
        command = editor_command(path, line)
        try:
            self.send(LendTerminal(lambda: subprocess.run(command, check=False)))
        except OSError as error:
            hint = "Set $EDITOR to your editor's command."
            raise UsageError(f"{command[0]}: {error.strerror}.", hint=hint) from None

    def _line_to_edit(self) -> tuple[str, int]:
        """The file and line for the editor.

        The marked line of a finding or an error comes first, unless the SQL pane has the focus. Then comes
        the line under the pane's cursor, and last the node's own.
        """
        under_cursor = None
        if self._document.origin and not self.bridge.is_busy(_CODE):
            under_cursor = self._document.origin(self.state.code_line)
        place = self._pointed_at
        if under_cursor and (place is None or self.state.focus is Focus.CODE):
            return under_cursor
        if place:
            return place.file, place.line or 1
        node = self.state.require_node()
        return node.file, node.line

    actions = (Action("edit", ("e",), "Open $EDITOR at the line", Group.LOOK, edit),)


FEATURE = CodeFeature
