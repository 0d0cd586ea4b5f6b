"""run_results.json and sources.json, and reading the former back for `retry`."""

from __future__ import annotations

import os
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from msgspec import Struct, field

from minidbt.artifacts.compiled import CompiledFields
from minidbt.artifacts.files import encode, metadata, read_json, unreadable, write_file
from minidbt.artifacts.secret_args import restored, withheld
from minidbt.context.workspace import Invocation, Workspace
from minidbt.errors import UsageError
from minidbt.events import RunFinished
from minidbt.resources.dbt_shape import freshness_dict
from minidbt.resources.nodes import COMPILED_KINDS, Json, Node
from minidbt.resources.project import Project
from minidbt.resources.request import Request
from minidbt.resources.results import FAILED_STATUSES, Batches, NodeResult
from minidbt.resources.secrets import Secrets

# The fields of a request that are recorded under their own names, and that a retry takes over.
_FLAGS = (
    "select", "exclude", "selector", "resource_types", "exclude_resource_types", "indirect_selection",
    "threads", "full_refresh", "fail_fast", "empty", "store_failures", "state", "defer", "defer_state",
    "favor_state", "event_time_start", "event_time_end", "sample", "macro", "sql", "inline", "reuse",
    "warn_error", "warn_error_options",
)  # fmt: skip
_FIRST_BEGAN = "first_started_at"  # in a retry's `args`: when the run that it goes back to began
_RETRYABLE = ("build", "run", "test", "seed", "snapshot", "clone", "compile", "generate", "run-operation")


class RecordedResult(Struct):
    unique_id: str
    status: str
    batch_results: Batches | None = None


class RecordedMetadata(Struct):
    invocation_started_at: datetime | None = None
    generated_at: datetime | None = None


class RecordedRun(Struct):
    """What `retry` and the `result:` selector read of run_results.json."""

    results: list[RecordedResult]
    args: Json = {}
    metadata: RecordedMetadata = field(default_factory=RecordedMetadata)


def write_run_results(
    workspace: Workspace, invocation: Invocation, finished: RunFinished, secrets: Secrets
) -> Path:
    """Write run_results.json, or sources.json after `source freshness`. Gives the file's path."""
    project = workspace.project
    request = invocation.request
    if request.command == "freshness":
        return _write_sources(project, finished, invocation, secrets)
    nodes = workspace.manifest.nodes
    compiled = CompiledFields(workspace, invocation)
    named = request.selected_words
    # As in dbt, a compiled ephemeral model has a result only if it was asked for by name.
    left_out = {key for key, node in nodes.items() if node.is_ephemeral and node.name not in named}
    document = {
        "metadata": metadata(project, "run-results/v6", invocation),
        "results": [
            msgspec.Raw(encode(_result(result, nodes.get(result.unique_id), compiled, secrets)))
            for result in finished.results
            if result.failed or result.unique_id not in left_out
        ],
        "elapsed_time": finished.seconds,
        "args": msgspec.Raw(encode(_arguments(project, request, secrets))),
    }
    return write_file(project.target_path / "run_results.json", encode(document))


def _write_sources(project: Project, finished: RunFinished, invocation: Invocation, secrets: Secrets) -> Path:
    sources = [result for result in finished.results if result.unique_id.startswith("source.")]
    document = {
        "metadata": metadata(project, "sources/v3", invocation),
        "results": [_freshness(result, secrets) for result in sources],
        "elapsed_time": finished.seconds,
    }
    return write_file(project.target_path / "sources.json", encode(document))


def read_retry(folder: Path, environment: Mapping[str, str] = os.environ, warned: bool = False) -> Request:
    """The request that runs what failed or was skipped, with that run's flags, vars and target.

    With `warned`, it also runs the nodes that ended with a warning.
    """
    path = folder / "run_results.json"
    run = read_json(path, RecordedRun)
    if run is None:
        raise UsageError(
            f"There is no run to retry: {path} does not exist.",
            hint="Pass --state with the folder that holds that run's run_results.json.",
        )
    args = restored(run.args, environment)
    command = args.get("which")
    if command not in _RETRYABLE:
        raise UsageError(f"The last command was '{command}', which cannot be retried.", str(path))
    unfinished = _unfinished(run, command, path, warned)
    fields = {flag: args[flag] for flag in _FLAGS if args.get(flag) is not None}
    fields |= {"command": command, "only": unfinished, "macro_args": args.get("args") or {}}
    if not unfinished and command in ("run-operation", "compile", "generate"):
        # Nothing is left, but these commands would still render their macro, inline query or hooks.
        # So the retry is a `run` of no nodes, which leaves run_results.json as it is.
        fields = {"command": "run", "only": (), "write_json": False}
    fields["failed_batches"] = _failed_batches(run)
    try:
        variables = msgspec.convert(args.get("vars") or {}, Json)
        began = args.get(_FIRST_BEGAN) or run.metadata.invocation_started_at or run.metadata.generated_at
        fields["retry_of"] = {"vars": variables, "target": args.get("target"), "started_at": began}
        return msgspec.convert(fields, Request)
    except msgspec.ValidationError as error:
        raise unreadable(path, error) from None


def _unfinished(run: RecordedRun, command: str, path: Path, warned: bool) -> list[str]:
    """The ids of the nodes that failed or were skipped, without the project's hooks."""
    statuses = {*FAILED_STATUSES, "skipped"}
    if warned:
        statuses.add("warn")
    left = [result.unique_id for result in run.results if result.status in statuses]
    if command == "run-operation":
        return left
    nodes = [key for key in left if not key.startswith("operation.")]
    if left and not nodes:
        # Hooks run only if some node does, so an empty retry would succeed and hide the failure.
        raise UsageError(
            "Only a hook of the project failed or was cancelled, and it cannot be retried alone.",
            str(path),
            hint="Run the command itself again.",
        )
    return nodes


def _failed_batches(run: RecordedRun) -> Json:
    """By id, for each microbatch model that partly succeeded. One that failed wholly is run as usual."""
    failed = {}
    for result in run.results:
        batches = result.batch_results
        if batches and batches.successful and batches.failed:
            failed[result.unique_id] = batches.failed
    return failed


def _arguments(project: Project, request: Request, secrets: Secrets) -> Json:
    """The `args` of run_results.json, from which `read_retry` makes the request again."""
    flags = {flag: value for flag in _FLAGS if (value := getattr(request, flag)) is not None}
    may_hold_secrets: Json = {"vars": project.cli_vars}
    if request.command == "run-operation":
        may_hold_secrets["args"] = request.macro_args
    if request.inline is not None:
        may_hold_secrets["inline"] = request.inline
    if request.sql is not None:
        may_hold_secrets["sql"] = request.sql
    if request.retry_of and request.retry_of.started_at:
        flags[_FIRST_BEGAN] = request.retry_of.started_at
    return {
        **secrets.mask(request.passed_on),
        "which": request.command,
        "write_json": request.write_json,
        "introspect": request.introspect,
        **flags,
        **withheld(may_hold_secrets, secrets),
        "target": project.target.name,
        "project_dir": str(project.root),
        "profiles_dir": str(project.target.profiles_file.parent),
    }


def _result(result: NodeResult, node: Node | None, compiled: CompiledFields, secrets: Secrets) -> Json:
    error = str(result.error) if result.error else None
    message = secrets.mask(result.message or error or None)
    can_be_compiled = node is None or node.kind in COMPILED_KINDS or node.is_test
    return _timing(result) | {
        "status": result.status,
        "adapter_response": secrets.mask(result.adapter_response),
        "message": message,
        "failures": result.failures,
        "unique_id": result.unique_id,
        "compiled": result.compiled_sql is not None if can_be_compiled else None,
        "compiled_code": secrets.mask_code(result.compiled_sql),
        "relation_name": secrets.mask_code(compiled.relation_name(node)) if node else None,
        "batch_results": _batches(result.batches) if result.batches else None,
        "overload_results": msgspec.to_builtins(result.overloads),
    }


def _batches(batches: Batches) -> Json:
    return {
        name: [[start.isoformat(), end.isoformat()] for start, end in windows]
        for name, windows in (("successful", batches.successful), ("failed", batches.failed))
    }


def _freshness(result: NodeResult, secrets: Secrets) -> Json:
    found = result.freshness
    if found is None:
        error = secrets.mask(result.message or str(result.error or result.status))
        return {"unique_id": result.unique_id, "error": error, "status": "runtime error"}
    return _timing(result) | {
        "unique_id": result.unique_id,
        "max_loaded_at": found.max_loaded_at.isoformat(),
        "snapshotted_at": found.snapshotted_at.isoformat(),
        "max_loaded_at_time_ago_in_s": found.age_seconds,
        "status": result.status,
        "criteria": freshness_dict(found.criteria),
        "adapter_response": secrets.mask(result.adapter_response),
    }


def _timing(result: NodeResult) -> Json:
    if not (result.started and result.finished):
        return {"timing": [], "thread_id": result.thread, "execution_time": 0.0}
    started = datetime.fromtimestamp(result.started, UTC)
    compiled = datetime.fromtimestamp(result.compiled or result.started, UTC)
    finished = datetime.fromtimestamp(result.finished, UTC)
    steps = [
        {"name": "compile", "started_at": started, "completed_at": compiled},
        {"name": "execute", "started_at": compiled, "completed_at": finished},
    ]
    return {"timing": steps, "thread_id": result.thread, "execution_time": result.seconds}
