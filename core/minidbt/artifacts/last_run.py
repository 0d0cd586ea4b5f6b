"""Reads back from run_results.json when each node ran, and how it ended."""

from __future__ import annotations

from datetime import datetime
from pathlib import Path

from msgspec import Struct

from minidbt.artifacts.files import read_json
from minidbt.resources.findings import LastRun
from minidbt.resources.nodes import Json
from minidbt.resources.results import NodeResult, Status


class _Step(Struct):
    started_at: datetime | None = None
    completed_at: datetime | None = None


class _Result(Struct):
    unique_id: str
    status: Status
    timing: list[_Step] = []
    thread_id: str = "main"
    adapter_response: Json = {}


class _Run(Struct):
    results: list[_Result]
    elapsed_time: float
    args: Json = {}


def read_last_run(folder: Path) -> LastRun | None:
    """None if the folder has no run_results.json."""
    run = read_json(folder / "run_results.json", _Run)
    if run is None:
        return None
    command = str(run.args.get("which", "run"))
    return LastRun(command, run.elapsed_time, tuple(map(_result, run.results)))


def _result(result: _Result) -> NodeResult:
    moments = []
    for step in result.timing:
        moments += [at.timestamp() for at in (step.started_at, step.completed_at) if at]
    return NodeResult(
        unique_id=result.unique_id,
        status=result.status,
        thread=result.thread_id,
        started=min(moments, default=0.0),
        finished=max(moments, default=0.0),
        reused=bool(result.adapter_response.get("reused")),
    )
