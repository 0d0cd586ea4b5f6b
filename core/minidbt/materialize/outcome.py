"""What a materialization tells the run about a node."""

from __future__ import annotations

from msgspec import Struct

from minidbt.errors import Problem
from minidbt.resources.results import Batches, Freshness, Overloads, Status
from minidbt.resources.rows import Rows


class Outcome(Struct, frozen=True):
    """Each field is copied to the `NodeResult` field of the same name."""

    status: Status = "success"
    message: str = ""
    failures: int | None = None
    error: Problem | None = None
    rows_affected: int | None = None
    compiled_sql: str | None = None  # only from a node that compiles itself
    rows: Rows | None = None
    freshness: Freshness | None = None
    batches: Batches | None = None
    overloads: Overloads | None = None
