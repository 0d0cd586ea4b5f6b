"""What came of running a node."""

from __future__ import annotations

from datetime import datetime
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from minidbt.errors import Problem
from minidbt.resources.nodes import Json
from minidbt.resources.rows import Rows

if TYPE_CHECKING:
    from minidbt.resources.compiled import Assumption

Status = Literal[
    "success", "pass", "warn", "fail", "error", "skipped", "no-op", "partial success", "runtime error"
]
FAILED_STATUSES = frozenset({"fail", "error", "partial success", "runtime error"})


class Freshness(Struct, frozen=True):
    max_loaded_at: datetime
    snapshotted_at: datetime
    criteria: Json

    @property
    def age_seconds(self) -> float:
        return (self.snapshotted_at - self.max_loaded_at).total_seconds()


class Batches(Struct, frozen=True):
    successful: tuple[tuple[datetime, datetime], ...] = ()
    failed: tuple[tuple[datetime, datetime], ...] = ()


class Overloads(Struct, frozen=True):
    """Those of a function, by their `defined_in`."""

    successful: tuple[str, ...] = ()
    failed: tuple[str, ...] = ()


class NodeResult(Struct, frozen=True, kw_only=True):
    unique_id: str
    status: Status
    message: str = ""
    failures: int | None = None
    error: Problem | None = None
    started: float = 0.0  # seconds since the epoch
    compiled: float = 0.0  # when rendering ended and execution began
    finished: float = 0.0
    thread: str = "main"
    compiled_sql: str | None = None
    compiled_overloads: tuple[str, ...] = ()  # the bodies of a function's overloads
    assumptions: tuple[Assumption, ...] = ()  # what `compiled_sql` rests on, if it was compiled offline
    executed_sql: str | None = None
    rows_affected: int | None = None
    response: Json = {}  # what the warehouse answered to the main statement, as dbt's `adapter_response`
    reused: bool = False
    reason: str | None = None  # why it was executed and not reused, or why it was skipped
    # A failed test's first failing rows, a unit test's expected against actual rows, or what `show` fetched.
    rows: Rows | None = None
    previous_rows: Rows | None = None  # what the relation held before, under `Request.keep_previous`
    freshness: Freshness | None = None
    batches: Batches | None = None
    overloads: Overloads | None = None

    @property
    def failed(self) -> bool:
        """Also for a node that is skipped with the error of an ephemeral model above it."""
        return self.status in FAILED_STATUSES or (self.status == "skipped" and self.error is not None)

    @property
    def seconds(self) -> float:
        return self.finished - self.started

    @property
    def adapter_response(self) -> Json:
        """As dbt reports it. A node that was reused, batched or tested with others has no `response`."""
        response = dict(self.response)
        if self.reused:
            response["reused"] = True
        if self.rows_affected is not None:
            response["rows_affected"] = self.rows_affected
        if "_message" not in response:
            if self.status in ("pass", "warn", "fail"):
                response["_message"] = "OK"
            elif self.status == "success" and (self.reused or self.executed_sql):
                response["_message"] = self.message or "OK"
        return response


class PlanStep(Struct, frozen=True):
    """What a build would do with a node. `maybe` depends on whether a parent's rows come out changed."""

    unique_id: str
    action: Literal["execute", "maybe", "reuse"]
    reason: str = ""
