"""A run's events under dbt's names and with dbt's fields, which orchestrators read from the JSON log.

They are sent beside minidbt's own. Their messages are ours, but for `StatsLine`, whose text tools match on.
"""

from __future__ import annotations

import time
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from minidbt import __version__, events
from minidbt.commands.shared.output import MAIN_THREAD, Level, level_of
from minidbt.report.dbt_lines import stats, stats_line
from minidbt.report.kinds import short_kind_words
from minidbt.report.results import detail, failure_heading
from minidbt.report.text import plain
from minidbt.resources.nodes import DataTest, Json, Node, Operation, RefableNode, Source, UnitTest
from minidbt.resources.words import counted

if TYPE_CHECKING:
    from minidbt.commands.shared.call import CommandCall
    from minidbt.resources.results import NodeResult

# Only these report each node's start and result. A tool takes a `LogModelResult` to mean that the model was
# built, so `compile` and `show` must not send one.
_COMMANDS_WITH_RESULT_LINES = ("build", "run", "test", "seed", "snapshot", "freshness")
_RESULT_EVENTS = {
    "model": "LogModelResult",
    "seed": "LogSeedResult",
    "snapshot": "LogSnapshotResult",
    "function": "LogFunctionResult",
    "test": "LogTestResult",
    "unit_test": "LogTestResult",
    "source": "LogFreshnessResult",
    "operation": "LogHookEndLine",
}


class DbtEvents:
    """Give `send` each event of one run, in order."""

    def __init__(self, call: CommandCall) -> None:
        self._call = call
        self._output = call.output
        self._nodes: dict[str, Node] = {}
        self._command = ""
        self._total = 0
        self._indexes: dict[str, int] = {}  # each node's place among those that have begun, from 1
        self._started_at: dict[str, float] = {}

    def send(self, event: events.Event) -> None:
        match event:
            case events.RunStarted():
                self._run_started(event)
            case events.NodeStarted(unique_id) if unique_id in self._nodes:
                self._node_started(self._nodes[unique_id])
            case events.NodeFinished(result) if result.unique_id in self._nodes:
                self._node_finished(self._nodes[result.unique_id], result)
            case events.Noticed():
                pass  # no template wrote it
            case events.Logged(text, "print") if self._output.prints:
                self._output.event("PrintEvent", "result", text, {"msg": text})
            case events.Logged(text, "info", unique_id):
                self._from_template("JinjaLogInfo", "info", text, unique_id)
            case events.Logged(text, "debug", unique_id):
                self._from_template("JinjaLogDebug", "debug", text, unique_id)
            case events.Warned(problem, unique_id) if problem.name == "JinjaLogWarning":
                self._from_template("JinjaLogWarning", "warn", self._output.mask(problem.message), unique_id)
            case events.RunFinished() if self._command:
                self._run_finished(event)

    def finished_fields(self, result: NodeResult) -> Json:
        """What dbt's `NodeFinished` has. minidbt's event of that name carries these beside its own."""
        fields: Json = {"run_result": _run_result(result)}
        if node := self._nodes.get(result.unique_id):
            fields["node_info"] = self._result_info(node, result)
        return fields

    def _run_started(self, event: events.RunStarted) -> None:
        self._nodes = self._call.session.manifest.nodes
        self._command = event.command
        self._total = len(event.nodes)
        adapter = self._call.session.project.target.type
        data: Json = {"adapter_name": adapter, "adapter_version": f"={__version__}"}
        self._output.event("AdapterRegistered", "info", f"adapter {adapter}", data)
        data = {"num_threads": event.threads, "target_name": event.target, "node_count": self._total}
        message = f"{counted(event.threads, 'thread')} on target {event.target}"
        self._output.event("ConcurrencyLine", "info", message, data)

    def _from_template(self, name: str, level: Level, text: str, unique_id: str | None) -> None:
        if not self._output.shows(level):
            return
        data: Json = {"msg": text}
        if unique_id in self._started_at:  # not while its file is parsed
            data["node_info"] = self._node_info(self._nodes[unique_id], "executing")
        self._output.event(name, level, text, data)

    # A node's start and end

    def _node_started(self, node: Node) -> None:
        self._started_at[node.unique_id] = time.time()
        place = self._place(node)
        description = self._description(node)
        data: Json = {"node_info": self._node_info(node, "started")}
        self._output.event("NodeStart", "debug", f"began {node.unique_id}", data)
        if self._command not in _COMMANDS_WITH_RESULT_LINES:
            return
        message = f"{place['index']} of {self._total} start {description}"
        if isinstance(node, Operation):
            self._output.event("LogHookStartLine", "info", message, data | place | {"statement": node.name})
        elif node.kind in _RESULT_EVENTS:
            self._output.event("LogStartLine", "info", message, data | place | {"description": description})

    def _node_finished(self, node: Node, result: NodeResult) -> None:
        if self._command not in _COMMANDS_WITH_RESULT_LINES:
            return
        data: Json = {"node_info": self._result_info(node, result), **self._place(node)}
        description = self._description(node)
        if result.status == "skipped" and not isinstance(node, Operation):
            name = "SkippingDetails"
            data |= {"resource_type": node.kind, "node_name": node.name}
            data["schema"] = data["node_info"]["node_relation"]["schema"]
        else:
            name = _RESULT_EVENTS.get(node.kind, "LogNodeNoOpResult")
            data |= {"description": description, "status": result.status, "execution_time": result.seconds}
            data |= self._fields_of_kind(node, result)
        self._send_batches(node, result)
        message = f"{data['index']} of {self._total} {result.status} {description}"
        if details := "reused" if result.reused else detail(result):
            message += f": {details}"
        self._output.event(name, level_of(result), message, data, _thread(result))

    def _fields_of_kind(self, node: Node, result: NodeResult) -> Json:
        if isinstance(node, DataTest | UnitTest):
            return {
                "name": node.name,
                "num_models": self._total,
                "num_failures": result.failures or 0,
                "attached_node": node.attached_node or "",
            }
        if isinstance(node, Source):
            return {"source_name": node.source_name, "table_name": node.name}
        if isinstance(node, Operation):
            return {"statement": node.name}
        mask = self._output.mask_code
        if node.kind == "seed":
            names = {"schema": mask(node.schema), "relation": mask(node.alias)}
            return names | {"result_message": result.message}
        if node.kind == "snapshot":
            config = {key: mask(str(value)) for key, value in node.raw_config.items()}
            return {"cfg": config, "result_message": result.message}
        return {}

    def _send_batches(self, node: Node, result: NodeResult) -> None:
        if result.batches is None:
            return
        info = self._node_info(node, "executing")  # a final status here would end the node for a tool
        windows = sorted((*result.batches.successful, *result.batches.failed))
        failed = set(result.batches.failed)
        for index, window in enumerate(windows, 1):
            status = "error" if window in failed else "success"
            description = f"batch {window[0]:%Y-%m-%d %H:%M} of {self._description(node)}"
            data = {"node_info": info, "description": description, "status": status}
            numbers = {"batch_index": index, "total_batches": len(windows)}
            level: Level = "error" if window in failed else "info"
            self._output.event("LogBatchResult", level, f"{status} {description}", data | numbers)

    # The summary

    def _run_finished(self, event: events.RunFinished) -> None:
        for result in event.results:
            if result.failed or result.status == "warn":
                self._explain(result)
        if self._command in ("run-operation", "compile", "show", "generate", "freshness"):
            return
        self._summarize(event.results, event.cancelled)

    def _explain(self, result: NodeResult) -> None:
        text = str(result.error or result.message or detail(result))
        node = self._nodes.get(result.unique_id)
        if node is None:  # a macro, or SQL from the command line
            if self._command == "run-operation":
                self._output.event("RunningOperationCaughtError", "error", text, {"exc": text})
            return
        heading, body = "RunResultWarning", "RunResultWarningMessage"
        if result.failed:
            heading, body = "RunResultFailure", "RunResultError"
        data = {"node_info": self._result_info(node, result)}
        names = {"resource_type": node.kind, "node_name": node.name, "path": node.original_file_path}
        title = plain(failure_heading(result, node, node.label))
        self._output.event(heading, level_of(result), title, data | names)
        self._output.event(body, level_of(result), text, data | {"msg": text})

    def _summarize(self, results: Sequence[NodeResult], cancelled: bool) -> None:
        counts = stats(results)
        partial = sum(result.status == "partial success" for result in results)
        data = {
            "num_errors": counts["error"] - partial,
            "num_warnings": counts["warn"],
            "num_partial_success": partial,
            "keyboard_interrupt": cancelled,
        }
        message = f"{counted(counts['error'], 'failure')}, {counted(counts['warn'], 'warning')}"
        self._output.event("EndOfRunSummary", "info", message, data)
        self._output.event("StatsLine", "info", stats_line(counts), {"stats": counts})

    # Fields

    def _place(self, node: Node) -> Json:
        index = self._indexes.setdefault(node.unique_id, len(self._indexes) + 1)
        return {"index": index, "total": self._total}

    def _description(self, node: Node) -> str:
        name = f"{node.schema}.{node.alias}" if isinstance(node, RefableNode) else node.label
        return self._output.mask_code(f"{short_kind_words(node)} {name}")

    def _result_info(self, node: Node, result: NodeResult) -> Json:
        times = {"node_started_at": _naive(result.started), "node_finished_at": _naive(result.finished)}
        return self._node_info(node, result.status) | times

    def _node_info(self, node: Node, status: str) -> Json:
        mask = self._output.mask_code
        is_built = isinstance(node, RefableNode | DataTest | Operation)
        return {
            "unique_id": node.unique_id,
            "node_name": node.name,
            "node_path": node.path,
            "resource_type": node.kind,
            "materialized": node.materialized if is_built else "",
            "node_status": status,
            "node_started_at": _naive(self._started_at.get(node.unique_id, 0)),
            "node_finished_at": "",
            "node_checksum": node.checksum,
            "meta": self._output.masked_value(node.config.meta),
            "node_relation": {
                "database": mask(node.database or ""),
                "schema": mask(node.schema),
                "alias": "" if isinstance(node, Source) else mask(node.alias),
                "relation_name": mask(node.relation_name or ""),
            },
        }


def _run_result(result: NodeResult) -> Json:
    timing = []
    if result.started:
        steps = {"compile": (result.started, result.compiled), "execute": (result.compiled, result.finished)}
        for name, (began, ended) in steps.items():
            timing.append({"name": name, "started_at": _utc(began), "completed_at": _utc(ended)})
    return {
        "status": result.status,
        "message": str(result.error or result.message),
        "num_failures": result.failures or 0,
        "execution_time": result.seconds,
        "thread": _thread(result),
        "timing_info": timing,
        "adapter_response": result.response,
    }


def _thread(result: NodeResult) -> str:
    return MAIN_THREAD if result.thread == "main" else result.thread


def _utc(timestamp: float) -> datetime:
    return datetime.fromtimestamp(timestamp, UTC)


def _naive(timestamp: float) -> str:
    """In UTC with no zone, as in `node_info`. A time that has not come is empty."""
    return _utc(timestamp).replace(tzinfo=None).isoformat() if timestamp else ""
