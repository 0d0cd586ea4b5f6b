"""Puts a run's events into words."""

from __future__ import annotations

from collections import Counter
from contextlib import suppress
from functools import cached_property
from textwrap import shorten
from typing import TYPE_CHECKING, Any

from msgspec.structs import asdict, replace

from minidbt import events
from minidbt.cli.text import Line, Span, Style, duration, pad, paragraph, problem_lines, table, width
from minidbt.errors import MinidbtError
from minidbt.files import read_text
from minidbt.resources.nodes import REFABLE_KINDS
from minidbt.resources.words import counted

if TYPE_CHECKING:
    from minidbt.cli.console import Level
    from minidbt.cli.job import Job
    from minidbt.resources.nodes import Node
    from minidbt.resources.results import NodeResult
    from minidbt.resources.rows import Rows

# By status: the mark on a terminal, the word in a pipe, the colour, and the word in the summary.
_LOOKS: dict[str, tuple[str, str, Style, str]] = {
    "success": ("✓", "ok", "green", "ok"),
    "pass": ("✓", "pass", "green", "passed"),
    "no-op": ("·", "no-op", "dim", "no-op"),
    "warn": ("!", "WARN", "yellow", "warned"),
    "fail": ("✗", "FAIL", "red", "failed"),
    "partial success": ("✗", "PART", "red", "partly built"),
    "error": ("✗", "ERROR", "red", "errored"),
    "runtime error": ("✗", "ERROR", "red", "errored"),
    "skipped": ("-", "skip", "dim", "skipped"),
}
_KIND_WORDS = {"operation": "hook", "unit_test": "unit test", "saved_query": "query"}
_FAILING_ROWS = 5
_MOST_LOOKUPS = 10
_WIDEST_NAME = 40
_WIDEST_TABLE = 160  # in a pipe
_TEST_IDS = ("test.", "unit_test.")


def tally(statuses: Counter[str]) -> Line:
    counts: Counter[tuple[str, Style]] = Counter()
    for status, (_, _, style, word) in _LOOKS.items():
        counts[word, style] += statuses[status]
    spans: list[Span] = []
    for (word, style), number in (+counts).items():
        spans += [", " if spans else "", (f"{number:,} {word}", style)]
    return spans


def kind_word(node: Node) -> str:
    return node.materialized if node.kind == "model" else _KIND_WORDS.get(node.kind, node.kind)


class Reporter:
    """With `brief`, only what went wrong is told: the command prints its own result."""

    def __init__(self, job: Job, brief: bool = False) -> None:
        self._job, self._console, self._brief = job, job.console, brief
        self._nodes: dict[str, Node] = {}
        self._name_width = self._kind_width = 0
        self._hide_tests = False
        self._lookups_left = _MOST_LOOKUPS

    def label(self, unique_id: str) -> str:
        node = self._nodes.get(unique_id)
        return node.label if node else unique_id.rpartition(".")[2].replace("inline_query", "inline query")

    def tell(self, event: events.Event) -> None:
        console = self._console
        match event:
            case events.NodeFinished(result):
                self._node_finished(result)
            case events.NodeStarted(unique_id) if console.json:
                console.say([[f"started {self.label(unique_id)}"]], "info", "NodeStarted", asdict(event))
            case events.Logged(text, "print") if console.prints:
                console.say(paragraph(text), "result", "Printed", asdict(event))
            case events.Logged(text, "debug" | "info" as level):
                console.say(paragraph(text), level, "Logged", asdict(event))
            case events.Warned(problem):
                console.warning(problem)
            case events.RunStarted():
                self._started(event)
            case events.RunFinished():
                self._finished(event)

    def _started(self, event: events.RunStarted) -> None:
        console = self._console
        console.invocation_id = event.invocation_id
        self._nodes = self._job.session.manifest.nodes
        nodes = [self._nodes[unique_id] for unique_id in event.nodes if unique_id in self._nodes]
        # On a terminal, a build's passing tests would scroll its models away. They are counted instead.
        self._hide_tests = (
            console.terminal
            and not console.shows("debug")
            and any(node.kind in REFABLE_KINDS for node in nodes)
        )
        listed = [node for node in nodes if not (self._hide_tests and node.is_test)]
        self._kind_width = max((width(kind_word(node)) for node in listed), default=0)
        names = (width(node.label) for node in listed if not node.is_test or event.command == "test")
        self._name_width = min(_WIDEST_NAME, max(names, default=0))
        sizes = f"{counted(len(event.nodes), 'node')} · {counted(event.threads, 'thread')}"
        facts = f" · target {event.target} · {sizes}"
        heading: Line = [
            (f"{self._job.command_line.spec.name} {self._job.session.project.name}", "bold"),
            (facts, "dim"),
        ]
        console.say(
            [] if self._brief else [heading, []] if event.nodes else [heading],
            "info",
            "RunStarted",
            asdict(event),
        )

    def _node_finished(self, result: NodeResult) -> None:
        console = self._console
        if console.json:
            level: Level = "error" if result.failed else "warn" if result.status == "warn" else "info"
            console.say([self._status_line(result)], level, "NodeFinished", self._data(result))
        elif console.shows("info") and not self._brief:
            uneventful = result.status in ("pass", "skipped") and result.unique_id.startswith(_TEST_IDS)
            if not (self._hide_tests and uneventful):
                console.say([self._status_line(result)])
        if console.shows("debug") and not result.reused:
            told = [text.strip() for text in (result.reason, result.executed_sql) if text]
            if told:
                console.say(paragraph("\n".join(told), "      ", "dim"), "debug", "Executed")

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
        mark, word, style, _ = _LOOKS[result.status]
        node = self._nodes.get(result.unique_id)
        idle = result.reused or result.status in ("skipped", "no-op")
        timing = "reused" if result.reused else "" if idle else duration(result.seconds)
        detail = self._detail(result)
        name = self.label(result.unique_id)
        return [
            (mark if self._console.terminal and not self._console.json else word.ljust(5), style),
            (f"{timing:>8}  ", "cyan" if result.reused else "dim"),
            (pad(kind_word(node) if node else "macro", self._kind_width), "dim"),
            (f"  {pad(name, self._name_width) if detail else name}", "dim" if idle else "plain"),
            (f"  {detail}" if detail else "", "dim" if style == "green" else style),
        ]

    def _detail(self, result: NodeResult) -> str:
        if result.status == "skipped":
            return result.reason or "cancelled"
        if result.freshness:
            never = result.freshness.max_loaded_at.year <= 1
            return "never loaded" if never else f"loaded {duration(max(result.freshness.age_seconds, 0))} ago"
        if result.status in ("fail", "warn"):
            unit = result.unique_id.startswith("unit_test.")
            return "rows differ" if unit else counted(result.failures, "failure") if result.failures else ""
        if result.failed:
            return (
                shorten(result.error.message.strip().partition("\n")[0], 60, placeholder=" …")
                if result.error
                else result.status
            )
        known = result.rows_affected is not None and result.rows_affected >= 0
        return counted(result.rows_affected or 0, "row") if known else ""

    def _finished(self, event: events.RunFinished) -> None:
        console = self._console
        # Failures come last, where the eye is when the run ends.
        troubled = [result for result in event.results if result.failed or result.status == "warn"]
        gap: list[Line] = [] if self._brief or not console.shows("info") else [[]]
        for result in sorted(troubled, key=lambda result: result.failed):
            if not (event.cancelled and result.error and result.error.message == "Cancelled."):
                level: Level = "error" if result.failed else "warn"
                console.say(
                    [*gap, *self._trouble(result)], level, "NodeTrouble", {"unique_id": result.unique_id}
                )
                gap = [[]] if console.shows(level) else gap
        if event.error:
            console.error(event.error, quoted_line(self._job, event.error.path, event.error.line, "  "))
        statuses: Counter[str] = Counter(result.status for result in event.results)
        reused = sum(result.reused for result in event.results)
        verdict: Span = (
            ("Cancelled", "yellow")
            if event.cancelled
            else ("Done", "bold")
            if event.success
            else ("Failed", "red")
        )
        summary: list[Span] = [verdict, f" in {duration(event.seconds)}"]
        summary += [": ", *tally(statuses)] if statuses else [": nothing to run" if event.success else ""]
        summary += [(f" ({reused:,} reused)", "cyan")] if reused else []
        silent = not event.cancelled and (self._brief or (event.error is not None and not event.results))
        data: dict[str, Any] = {
            "success": event.success,
            "cancelled": event.cancelled,
            "seconds": event.seconds,
        }
        data |= {"statuses": statuses, "reused": reused}
        console.say([] if silent else [[], summary], "info", "RunFinished", data)

    def _trouble(self, result: NodeResult) -> list[Line]:
        node = self._nodes.get(result.unique_id)
        style = _LOOKS[result.status][2]
        title = {"warn": "Warning", "fail": "Failure"}.get(result.status, "Error")
        kind = f"{_KIND_WORDS.get(node.kind, node.kind)} " if node else ""
        heading: list[Span] = [(f"{title} in {kind}", style), (self.label(result.unique_id), "bold")]
        if node and not (result.error and result.error.path == node.file):
            heading += ["  ", (f"{node.file}:{node.line}" if node.line > 1 else node.file, "cyan")]
        lines: list[Line] = [heading]
        if result.error:
            lines += problem_lines(result.error, "  ")
            lines += quoted_line(self._job, result.error.path, result.error.line, "    ")
        elif result.message or result.freshness:
            lines += paragraph((result.message or self._detail(result)).strip(), "  ")
        if (rows := self._telling_rows(result)) and rows.data:
            most = 20 if node and node.kind == "unit_test" else _FAILING_ROWS
            first = replace(rows, data=rows.data[:most])
            lines += [[], *table(first, "    ", self._console.room or _WIDEST_TABLE, self._console.mask)]
            if rows.truncated or len(rows.data) > most:
                lines.append([("    … and more", "dim")])
        if node and node.kind == "test" and result.status in ("fail", "warn"):
            lines += [
                [],
                [("  Find the cause: ", "dim"), self._job.follow_up("why", self._unique_name(node))],
            ]
        return lines

    def _telling_rows(self, result: NodeResult) -> Rows | None:
        """`not_null` selects only the null. The model's whole rows say which ones they are."""
        rows, session = result.rows, self._job.session
        only_nulls = rows and rows.data and all(value is None for row in rows.data for value in row)
        if only_nulls and self._lookups_left and not (session.adapter.metered or self._job.signals.received):
            self._lookups_left -= 1
            with suppress(MinidbtError), self._job.signals.cancelling(session.cancel_queries):
                return session.failing_rows(result.unique_id, _FAILING_ROWS)
        return rows

    def _unique_name(self, test: Node) -> str:
        return test.name if self._name_uses[test.name] == 1 else test.unique_id

    @cached_property
    def _name_uses(self) -> Counter[str]:
        return Counter(node.name for node in self._nodes.values())


def quoted_line(job: Job, path: str | None, number: int | None, indent: str) -> list[Line]:
    """A line of a SQL or Python file. YAML is never quoted: a profile's line may hold a password."""
    if not (path and number and path.endswith((".sql", ".py"))):
        return []
    try:
        text = read_text(job.session.project.root / path, path).split("\n")[number - 1].strip()
    except (MinidbtError, IndexError):
        return []
    return [[indent, (f"{number} │ ", "dim"), job.console.mask(text)[:200]]] if text else []
