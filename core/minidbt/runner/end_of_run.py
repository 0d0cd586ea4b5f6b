"""What on-run-end hooks know of the run."""

from __future__ import annotations

import os
from collections.abc import Sequence
from datetime import UTC, datetime
from enum import StrEnum

from minidbt.context.node_objects import Fields, NodeObject, node_object, unit_test_fields
from minidbt.context.workspace import Workspace
from minidbt.resources.nodes import Json, Node, Operation, Source, UnitTest
from minidbt.resources.results import NodeResult


class ResultStatus(StrEnum):
    """Hooks read `status.name` and `status.value`."""

    Success = "success"
    Pass = "pass"
    Warn = "warn"
    Fail = "fail"
    Error = "error"
    Skipped = "skipped"
    NoOp = "no-op"
    PartialSuccess = "partial success"
    RuntimeErr = "runtime error"


def end_of_run_names(workspace: Workspace, results: Sequence[NodeResult]) -> Json:
    """The names that only on-run-end hooks have: `results`, `schemas` and `database_schemas`."""
    listed = []
    built_in: dict[tuple[str | None, str], None] = {}  # an ordered set of (database, schema)
    for result in results:
        node = workspace.manifest.nodes.get(result.unique_id)
        if node is None or (isinstance(node, Operation) and result.status == "success"):
            continue
        listed.append(_result(result, _node(workspace, node, result)))
        was_built = not result.failed and result.status != "skipped"
        if was_built and node.relation_name and not isinstance(node, Source):
            built_in[node.database, node.schema] = None
    return {
        "results": listed,
        "schemas": list(dict.fromkeys(schema for _, schema in built_in)),
        "database_schemas": list(built_in),
    }


def _node(workspace: Workspace, node: Node, result: NodeResult) -> NodeObject:
    """The node with what the run has added to it."""
    shown = node_object(node)
    shown["compiled_code"] = result.compiled_sql
    if isinstance(node, UnitTest) and node.attached_node:
        tested = node_object(workspace.manifest.nodes[node.attached_node])
        return NodeObject(tested | shown | unit_test_fields(node), relation_name=None)
    target_folder = os.path.relpath(workspace.project.target_path, workspace.project.root)
    if "compiled_path" in shown:
        shown["compiled"] = result.compiled_sql is not None
        if shown["compiled"]:
            shown["compiled_path"] = f"{target_folder}/compiled/{node.compiled_file}"
    if "build_path" in shown and result.executed_sql:
        shown["build_path"] = f"{target_folder}/run/{node.compiled_file}"
    return shown


def _result(result: NodeResult, node: NodeObject) -> Fields:
    fields = Fields(
        node=node,
        status=ResultStatus(result.status),
        skipped=result.status == "skipped",
        message=result.message or None,
        failures=result.failures,
        execution_time=result.seconds,
        thread_id=result.thread,
        timing=_timing(result),
        adapter_response=result.adapter_response,
        agate_table=None,
        batch_results=None,
    )
    if batches := result.batches:
        fields["batch_results"] = Fields(successful=list(batches.successful), failed=list(batches.failed))
    if fresh := result.freshness:
        fields.update(max_loaded_at=fresh.max_loaded_at, snapshotted_at=fresh.snapshotted_at)
        fields.update(age=fresh.age_seconds, criteria=node["freshness"])
    return fields


def _timing(result: NodeResult) -> list[Fields]:
    if not result.started:
        return []
    started = _naive_utc(result.started)
    compiled = _naive_utc(result.compiled)
    finished = _naive_utc(result.finished)
    return [
        Fields(name="compile", started_at=started, completed_at=compiled),
        Fields(name="execute", started_at=compiled, completed_at=finished),
    ]


def _naive_utc(timestamp: float) -> datetime:
    return datetime.fromtimestamp(timestamp, UTC).replace(tzinfo=None)
