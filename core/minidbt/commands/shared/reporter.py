"""Prints a run's progress, failures and summary from its events."""

from __future__ import annotations

import os
from collections import Counter
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from msgspec.structs import asdict, replace

from minidbt import events
from minidbt.commands.shared.output import level_of
from minidbt.errors import MinidbtError
from minidbt.report.kinds import short_kind_words
from minidbt.report.problems import problem_lines
from minidbt.report.results import detail, failure_heading, status_line, summary_line
from minidbt.report.tables import first_rows
from minidbt.report.text import Line, paragraph, width
from minidbt.resources.nodes import DataTest, Node, RefableNode, UnitTest
from minidbt.resources.words import counted
from minidbt.session import submit

if TYPE_CHECKING:
    from minidbt.commands.shared.call import CommandCall
    from minidbt.commands.shared.dbt_events import DbtEvents
    from minidbt.resources.results import NodeResult
    from minidbt.resources.rows import Rows

_FAILING_ROWS = 5
_UNIT_TEST_ROWS = 20
_MOST_LOOKUPS = 10
_WIDEST_NAME = 40
_WIDEST_TABLE = 160  # where the output has no width of its own
_TEST_IDS = ("test.", "unit_test.")


class Reporter:
    """With `brief`, only failures and warnings are printed: the command prints its own result."""

    def __init__(self, call: CommandCall, brief: bool = False) -> None:
        self._call = call
        self._output = call.output
        self._brief = brief
        self._nodes: dict[str, Node] = {}
        self._name_width = 0
        self._kind_width = 0
        self._hide_tests = False
        self._lookups_left = _MOST_LOOKUPS
        self._dbt_events: DbtEvents | None = None
        if self._output.json:
            from minidbt.commands.shared import dbt_events

            self._dbt_events = dbt_events.DbtEvents(call)

    def label(self, unique_id: str) -> str:
        node = self._nodes.get(unique_id)
        if node:
            return node.label
        return unique_id.rpartition(".")[2].replace("inline_query", "inline query")

    def report(self, event: events.Event) -> None:
        output = self._output
        if isinstance(event, events.Logged):  # those of a load that is part of no run come unmasked
            event = replace(event, text=output.mask(event.text))
        if self._dbt_events:
            self._dbt_events.send(event)
        match event:
            case events.NodeFinished(result):
                self._node_finished(result)
            case events.NodeStarted(unique_id) if output.json:
                output.say([[(f"started {self.label(unique_id)}", "")]], "info", "NodeStarted", asdict(event))
            case events.Logged(text, "print") if output.prints:
                output.say(paragraph(text), "result", "Printed", asdict(event))
            case events.Logged(text, "debug" | "info" as level):
                output.say(paragraph(text), level, "Logged", asdict(event))
            case events.Warned(problem):
                output.warning(problem)
            case events.RunStarted():
                self._started(event)
            case events.RunFinished():
                self._report_failures(event)
                self._report_summary(event)
                self._report_to_airflow(event)

    def _started(self, event: events.RunStarted) -> None:
        output = self._output
        session = self._call.session
        self._nodes = session.manifest.nodes
        nodes = [self._nodes[unique_id] for unique_id in event.nodes if unique_id in self._nodes]
        # On a terminal, passing tests would scroll a build's models away, so they are only counted.
        builds = any(isinstance(node, RefableNode) for node in nodes)
        self._hide_tests = builds and output.is_live and not output.shows("debug")
        listed = [node for node in nodes if not (self._hide_tests and node.is_test)]
        self._kind_width = max((width(short_kind_words(node)) for node in listed), default=0)
        names = (width(node.label) for node in listed if not node.is_test or event.command == "test")
        self._name_width = min(_WIDEST_NAME, max(names, default=0))
        lines: list[Line] = []
        if not self._brief:
            title = f"{self._call.command_line.name} {session.project.name}"
            sizes = f"{counted(len(event.nodes), 'node')} · {counted(event.threads, 'thread')}"
            lines.append([(title, "bold"), (f" · target {event.target} · {sizes}", "muted")])
            if event.nodes:
                lines.append([])
        output.say(lines, "info", "RunStarted", asdict(event))

    def _node_finished(self, result: NodeResult) -> None:
        output = self._output
        if self._dbt_events:
            data = self._data(result) | self._dbt_events.finished_fields(result)
            output.say([self._status_line(result)], level_of(result), "NodeFinished", data)
        elif output.shows("info") and not self._brief:
            uneventful = result.status in ("pass", "skipped") and result.unique_id.startswith(_TEST_IDS)
            if not (self._hide_tests and uneventful):
                output.say([self._status_line(result)])
        if output.shows("debug") and not result.reused:
            told = [text.strip() for text in (result.reason, result.executed_sql) if text]
            if told:
                output.say(paragraph("\n".join(told), "      ", "muted"), "debug", "Executed")

    def _data(self, result: NodeResult) -> dict[str, Any]:
        node = self._nodes.get(result.unique_id)
        kept = ("status", "message", "failures", "error", "rows_affected", "reused", "reason", "seconds")
        data = {name: getattr(result, name) for name in ("unique_id", *kept)}
        if node:
            data |= {"name": node.label, "resource_type": node.kind, "path": node.file}
        if result.rows and not self._brief:
            data["rows"] = {"columns": result.rows.columns, "data": result.rows.data[:_FAILING_ROWS]}
        return data

    def _status_line(self, result: NodeResult) -> Line:
        node = self._nodes.get(result.unique_id)
        return status_line(
            result,
            kind=short_kind_words(node) if node else "macro",
            name=self.label(result.unique_id),
            kind_width=self._kind_width,
            name_width=self._name_width,
            marks=self._output.is_live and not self._output.json,
        )

    def _report_failures(self, event: events.RunFinished) -> None:
        """Warnings first, so that the errors are still on the screen when the run ends."""
        output = self._output
        needs_gap = output.shows("info") and not self._brief
        failed_or_warned = [result for result in event.results if result.failed or result.status == "warn"]
        for result in sorted(failed_or_warned, key=lambda result: result.failed):
            if event.cancelled and result.error and result.error.message == "Cancelled.":
                continue
            lines = self._failure_lines(result)
            if needs_gap:
                lines.insert(0, [])
            output.say(lines, level_of(result), "NodeTrouble", {"unique_id": result.unique_id})
            needs_gap = needs_gap or output.shows(level_of(result))
        output.errors(event.problems, lambda problem: self._call.quote(problem.path, problem.line, "  "))

    def _report_summary(self, event: events.RunFinished) -> None:
        statuses: Counter[str] = Counter(result.status for result in event.results)
        reused = sum(result.reused for result in event.results)
        never_began = event.error is not None and not event.results
        lines: list[Line] = []
        if event.cancelled or not (self._brief or never_began):
            lines = [[], summary_line(event, statuses, reused)]
        data = {
            "success": event.success,
            "cancelled": event.cancelled,
            "seconds": event.seconds,
            "statuses": statuses,
            "reused": reused,
        }
        self._output.say(lines, "info", "RunFinished", data)

    def _report_to_airflow(self, event: events.RunFinished) -> None:
        """In an Airflow task, end with the lines in which Cosmos looks for warnings."""
        if "AIRFLOW_CTX_DAG_ID" not in os.environ or self._output.json or self._brief or not event.results:
            return
        from minidbt.report.dbt_lines import airflow_lines

        lines = airflow_lines(event.results, self._nodes)
        self._output.say([[(self._output.mask_code(line), "")] for line in lines])

    def _failure_lines(self, result: NodeResult) -> list[Line]:
        node = self._nodes.get(result.unique_id)
        lines = [failure_heading(result, node, self.label(result.unique_id))]
        if result.error:
            lines += problem_lines(result.error, ("  ", ""))
            lines += self._call.quote(result.error.path, result.error.line, "    ")
        elif result.message or result.freshness:
            lines += paragraph((result.message or detail(result)).strip(), "  ")
        rows = self._rows_to_show(result)
        if rows and rows.data:
            most = _UNIT_TEST_ROWS if isinstance(node, UnitTest) else _FAILING_ROWS
            lines += [[], *first_rows(rows, most, self._output.room or _WIDEST_TABLE, self._output.mask)]
        if isinstance(node, DataTest) and result.status in ("fail", "warn"):
            command = self._call.follow_up("why", self._unique_name(node), *self._call.deferral_words())
            lines += [[], [("  Find the cause: ", "muted"), (command, "")]]
        return lines

    def _rows_to_show(self, result: NodeResult) -> Rows | None:
        """A failed test's rows. If they hold only nulls, as from `not_null`, fetch the model's whole rows."""
        rows = result.rows
        session = self._call.session
        cancellation = self._call.cancellation
        only_nulls = rows and rows.data and all(value is None for row in rows.data for value in row)
        if only_nulls and self._lookups_left and not (session.adapter.metered or cancellation.requested):
            self._lookups_left -= 1
            lookup = submit(session.failing_rows, result.unique_id, _FAILING_ROWS)
            with suppress(MinidbtError), cancellation.cancelling(lookup.cancel):
                return lookup.wait()
        return rows

    def _unique_name(self, test: Node) -> str:
        return test.name if self._name_uses[test.name] == 1 else test.unique_id

    @cached_property
    def _name_uses(self) -> Counter[str]:
        return Counter(node.name for node in self._nodes.values())
