"""The keys that look into a node: preview, why, CTEs, diff, lineage, timeline and the scratch query."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from minidbt.resources.findings import ColumnLineage, CteStep, Trace
from minidbt.resources.nodes import Node
from minidbt.resources.rows import Rows
from minidbt_tui.content import SCRATCH_FILE, FileLine, GridData, Link, Paragraph, TabContent, remark
from minidbt_tui.controls.control import Control, NotNow
from minidbt_tui.controls.paging import PAGE
from minidbt_tui.features.status.render import has_failing_rows
from minidbt_tui.features.timeline.render import timeline_sheet
from minidbt_tui.features.why import render as findings
from minidbt_tui.marks import kind_words
from minidbt_tui.text import byte_size

if TYPE_CHECKING:
    from minidbt.session import Session
    from minidbt_tui.screens.main_screen import MainScreen

_KINDS_WITH_ROWS = ("model", "seed", "snapshot", "source", "analysis", "test")
_KINDS_WITH_SQL = ("model", "snapshot", "analysis", "test")
_COSTLY_BYTES = 10**9


class Looking(Control):
    def __init__(self, bench: MainScreen) -> None:
        super().__init__(bench)
        self._warned_of_cost: str | None = None
        self.last_query = ""

    @property
    def _subject(self) -> Node:
        """On a test, the model that it tests."""
        return self.state.index.nodes[self.state.index.subject(self.node.unique_id)]

    def _open(self, tab: str, focus: bool = False) -> None:
        self.bench.results.switch(tab, fetch=False)
        self.bench.panes.reveal(self.bench.results_pane, focus)

    def do_preview(self) -> None:
        node = self.node
        if has_failing_rows(self.state, node):
            self._open("Status")
            self.bench.results.failing_rows(node, asked=True)
            return
        self._open("Preview")
        if node.kind in _KINDS_WITH_ROWS:
            self.bench.journal.command(
                f"minidbt show --select {shlex.quote(self.state.index.selectors.of(node))}"
            )
        self.preview(node)

    def preview(self, node: Node, delay: float = 0) -> None:
        if node.kind not in _KINDS_WITH_ROWS:
            self.bench.results.put(
                "Preview", TabContent([remark(f"{node.label} ({kind_words(node)}) has no rows.")])
            )
            return
        check_cost = (
            self.state.metered and node.kind in _KINDS_WITH_SQL and self._warned_of_cost != node.unique_id
        )
        self._warned_of_cost = None

        def work(session: Session) -> Rows | int:
            size = session.estimate_bytes(session.compile(node.unique_id).sql) if check_cost else None
            return size if size and size >= _COSTLY_BYTES else session.preview(node.unique_id, PAGE)

        def present(answer: Rows | int) -> TabContent:
            if isinstance(answer, Rows):
                return TabContent(
                    (), GridData(answer, node.label, note="its SQL, run now" if node.kind == "model" else "")
                )
            self._warned_of_cost = node.unique_id
            words = f"This would scan about {byte_size(answer)}. {self.key('preview')} again runs it."
            return TabContent([Paragraph([(words, "warning")])])

        self.bench.results.ask("Preview", work, present, "Fetching rows…", delay, self._if_unbuilt(node))

    def _if_unbuilt(self, node: Node) -> TabContent:
        """Advice to go below an error, where a missing relation is the likely cause."""
        is_read_itself = node.kind in ("seed", "snapshot")
        read = [node.unique_id] if is_read_itself else node.parents
        if all(self.state.run.phase(each) in ("done", "reused") for each in read):
            return TabContent()
        cause = "it is" if is_read_itself else "it reads something that is"
        return TabContent([remark(f"  If {cause} not built yet, {self.key('build')} builds that.")])

    def do_why(self) -> None:
        node, state = self.node, self.state
        own = [test for test in state.index.tests.get(node.unique_id, ()) if has_failing_rows(state, test)]
        test = node if node.is_test else own[0] if own else None
        is_on_a_hop = state.path or self.bench.results.tab == "Why"
        if test is None and is_on_a_hop:
            test = state.index.nodes.get(self.bench.results.traced or "")
        if test is None:
            raise NotNow(f"Only a failed test can be traced. {self.key('next_failure')} goes to one.")
        self.why(test)

    def why(self, test: Node) -> None:
        if test.kind != "test":
            raise NotNow("Only a data test can be traced.")
        self.bench.cursor.select(test.unique_id)
        self._open("Why", focus=True)
        self.bench.journal.command(f"minidbt why {shlex.quote(test.name)}")
        waiting = f"Tracing {test.label} upstream…"
        self.bench.results.ask("Why", lambda session: session.why(test.unique_id), self._traced, waiting)
        self.bench.results.rests_on("Why", self.state.index.with_ancestors(test.unique_id))

    def _traced(self, trace: Trace) -> TabContent:
        self.bench.results.traced = trace.test_id
        if self.state.cursor == trace.test_id:
            self.bench.cursor.light(hop.unique_id for hop in trace.hops)
            if trace.file:
                self.bench.code.point_at(FileLine(trace.file, trace.line))
        return findings.trace_sheet(trace)

    def do_ctes(self) -> None:
        node = self._subject
        if node.kind not in _KINDS_WITH_SQL or node.language != "sql":
            raise NotNow(f"{node.label} ({kind_words(node)}) has no SQL to step into.")
        self.bench.cursor.select(node.unique_id)
        self._open("CTEs", focus=True)

        def present(steps: Sequence[CteStep]) -> TabContent:
            sheet = findings.cte_sheet(node, steps)
            self.bridge.post(self.bench.report.moved)  # shows the first CTE, once the list is there
            return sheet

        waiting = f"Counting the rows of each CTE in {node.label}…"
        self.bench.results.ask("CTEs", lambda session: session.ctes(node.unique_id), present, waiting)
        self.bench.results.rests_on("CTEs", self.state.index.with_ancestors(node.unique_id))

    def do_diff(self) -> None:
        self._open("Diff")
        self.diff(self.node)

    def diff(self, node: Node, delay: float = 0) -> None:
        subject = self.state.index.subject(node.unique_id)
        self.bench.results.ask(
            "Diff", lambda session: session.diff(subject), findings.diff_sheet, "Comparing…", delay
        )

    def do_timeline(self) -> None:
        self._open("Timeline", focus=True)
        self.bench.journal.command("minidbt timeline")
        self.timeline()

    def timeline(self) -> None:
        present = partial(timeline_sheet, self.state)
        self.bench.results.ask("Timeline", lambda session: session.timeline(), present)

    def do_lineage(self) -> None:
        node, grid = self._subject, self.bench.grid
        if grid.is_active and grid.column_name and self.bench.results.tab == "Preview":
            self._lineage(node, grid.column_name)
        else:
            self.bridge.ask(
                "column", lambda session: session.column_names(node.unique_id), partial(self._pick, node)
            )

    def _pick(self, node: Node, columns: list[str]) -> None:
        from minidbt_tui.screens.dialogs import Choice, ChoiceDialog

        if not columns:
            raise NotNow(f"The columns of {node.label} are not known. Build it first.")
        choices = [Choice(column, partial(self._lineage, node, column)) for column in columns]
        self.bench.show(ChoiceDialog(self.state, f"Lineage of a column of {node.label}", choices))

    def _lineage(self, node: Node, column: str) -> None:
        def present(lineage: ColumnLineage) -> TabContent:
            links = sorted((*lineage.upstream, *lineage.downstream), key=lambda link: link.depth)
            self.bench.cursor.light([node.unique_id, *(link.unique_id for link in links)])
            self.bench.results.rests_on("Lineage", self.state.path)
            return findings.lineage_sheet(self.state, node, column, lineage)

        self._open("Lineage", focus=True)
        self.bench.journal.command(shlex.join(["minidbt", "lineage", node.label, column]))
        waiting = f"Following {node.label}.{column}…"
        self.bench.results.ask(
            "Lineage", lambda session: session.lineage(node.unique_id, column), present, waiting
        )

    async def do_query(self) -> None:
        from minidbt_tui.screens.query_editor import QueryEditor

        history = self.bench.memory.history("query")
        repeat = history and (self.bench.results.tab == "Query" or self.state.node is None)
        text = history[-1] if repeat else _first_query(self._subject) if self.state.node else ""
        await self.bench.show(QueryEditor(self.state, text, history, self.query))

    def reopen_query(self, line: int | None) -> None:
        from minidbt_tui.screens.query_editor import QueryEditor

        history = self.bench.memory.history("query")
        self.bench.show(QueryEditor(self.state, self.last_query, history, self.query, line or 1))

    def query(self, sql: str) -> None:
        self.last_query = sql
        again = [(f"  {self.key('open')} reopens the query.", "muted")]
        self.bench.memory.add_history("query", sql)
        self._open("Query", focus=True)
        self.bench.journal.command(f"minidbt show --inline {shlex.quote(sql)}")
        self.bench.results.ask(
            "Query",
            lambda session: session.query(sql, PAGE),
            lambda rows: TabContent((), GridData(rows)),
            "Querying…",
            fallback=TabContent([Paragraph(again, Link(place=FileLine(SCRATCH_FILE)))]),
        )
        self.bench.results.rests_on("Query", self.state.index.named_in(sql))


def _first_query(node: Node) -> str:
    if node.kind == "source":
        return f"select * from {{{{ source({node.source_name!r}, {node.name!r}) }}}}"
    if node.kind not in ("model", "seed", "snapshot"):
        return "select "
    version = "" if node.version is None else f", v={node.version!r}"
    return f"select * from {{{{ ref({node.name!r}{version}) }}}}"
