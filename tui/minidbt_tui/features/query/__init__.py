"""The Query tab: the rows of a scratch query, or of `:show`."""

from __future__ import annotations

import shlex

from minidbt.resources.nodes import Model, Node, RefableNode, Source
from minidbt_tui.content import PAGE_ROWS, SCRATCH_FILE, FileLine, GridData, Link, Paragraph, Tab, TabContent
from minidbt_tui.feature import Services
from minidbt_tui.keys import Action, Group
from minidbt_tui.messages import EditSql, LogCommand, ReopenQuery, RunRequested, ShowQueryRows
from minidbt_tui.state.changes import Change
from minidbt_tui.tab import TabFeature

_HISTORY = "query"  # its name in layout.json


class QueryTab(TabFeature):
    tab = Tab(
        "Query",
        action="query",
        invitation="opens a scratch query, with ref() and macros.",
        redo="opens it again.",
    )

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._last_query = ""
        self.on(ReopenQuery, lambda message: self._edit(self._last_query, message.line or 1))
        self.on(RunRequested, self._run_requested)
        self.on(ShowQueryRows, self._show_rows)

    def write_query(self) -> None:
        state = self.state
        history = state.saved.history(_HISTORY)
        if history and (self.is_open or state.node is None):
            self._edit(history[-1])
        elif state.node:
            self._edit(_select_all(state.require_subject()))
        else:
            self._edit("")

    def _edit(self, text: str, line: int | None = None) -> None:
        history = self.state.saved.history(_HISTORY)
        self.send(EditSql("Scratch query, read-only", text, history, self._run, line))

    def _run(self, sql: str) -> None:
        self._last_query = sql
        self.state.saved.add_history(_HISTORY, sql)
        self.open(focus=True)
        self.send(LogCommand(f"minidbt show --inline {shlex.quote(sql)}"))
        words = f"  {self.key('open')} reopens the query."
        reopen = Paragraph([(words, "muted")], Link(place=FileLine(SCRATCH_FILE)))
        self.fetch(
            lambda session: session.query(sql, PAGE_ROWS),
            lambda rows: TabContent((), GridData(rows)),
            "Querying…",
            fallback=TabContent([reopen]),
        )
        self.depends_on(self.state.index.named_in(sql))

    def _run_requested(self, message: RunRequested) -> None:
        if message.request.inline:
            self._last_query = message.request.inline

    def _show_rows(self, message: ShowQueryRows) -> None:
        self.show(TabContent((), GridData(message.rows)))
        self.depends_on(self.state.index.named_in(message.rows.sql or ""))
        self.switch()

    def expire(self, change: Change) -> None:
        """Add the notice but keep the rows, so that the user can compare them with the next result."""
        if table := self.content.table:
            self.show(TabContent([self.expiry_notice(change)], table))

    actions = (Action("query", ("Q",), "Scratch query, with ref()", Group.LOOK, write_query),)


def _select_all(node: Node) -> str:
    if isinstance(node, Source):
        return f"select * from {{{{ source({node.source_name!r}, {node.name!r}) }}}}"
    if not isinstance(node, RefableNode):
        return "select "
    version = ""
    if isinstance(node, Model) and node.version is not None:
        version = f", v={node.version!r}"
    return f"select * from {{{{ ref({node.name!r}{version}) }}}}"


FEATURE = QueryTab
