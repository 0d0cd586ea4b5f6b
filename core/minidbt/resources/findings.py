"""The answers of `Session` about a project and its data: traces, CTE steps, lineage, profiles and diffs."""

from __future__ import annotations

from typing import Any, Literal

from msgspec import Struct

from minidbt.resources.results import NodeResult
from minidbt.resources.rows import Rows
from minidbt.resources.words import counted

# `minidbt.debugger.causes` has the causes of each kind.
CauseKind = Literal[
    "grouping",
    "fan_out",
    "outer_join",
    "union_overlap",
    "filter",
    "expression",
    "input",
    "history",
    "unknown",
]


class Hop(Struct, frozen=True, kw_only=True):
    """One place that a test's offending values pass through."""

    unique_id: str
    place: str  # "orders" or "orders.paid"
    column: str
    count: int  # offending rows here
    sql: str  # gives those rows
    file: str
    line: int | None = None
    lacking: bool = False  # the rows are the tested model's, and this place lacks their parents

    @property
    def amount(self) -> str:
        rows = counted(self.count, "row")
        return f"missing for {rows}" if self.lacking else rows


class Trace(Struct, frozen=True, kw_only=True):
    test_id: str
    hops: tuple[Hop, ...]  # from the tested model upstream
    origin: str | None  # "NODE" or "NODE.CTE"; None when it is not known
    cause: CauseKind
    explanation: str  # one sentence: the cause, or how far the trace got
    file: str | None = None
    line: int | None = None
    evidence: Rows | None = None


class CteStep(Struct, frozen=True, kw_only=True):
    name: str  # "final select" for the query that follows the CTEs
    sql: str  # gives its rows
    compiled_line: int  # in `Compiled.sql`
    source_line: int
    row_count: int | None  # None if it failed
    input_count: int | None = None  # rows of the relation in its FROM
    effect: Literal["multiplied", "dropped"] | None = None  # what its joins did to those rows
    error: str | None = None


class ColumnLink(Struct, frozen=True):
    unique_id: str
    column: str
    depth: int  # nodes away from the column asked about
    expression: str = ""  # how that node computes it, unless it is passed through


class ColumnLineage(Struct, frozen=True):
    upstream: tuple[ColumnLink, ...]  # depth first, so that indenting by depth draws the tree
    downstream: tuple[ColumnLink, ...]
    expression: str = ""  # of the column asked about, as in `ColumnLink`
    gaps: tuple[str, ...] = ()  # each place upstream whose SQL could not be followed, and why


class ColumnSources(Struct, frozen=True):
    column: str
    expression: str  # as in `ColumnLink`
    sources: tuple[ColumnLink, ...]  # the far ends of its lineage upstream
    gaps: tuple[str, ...] = ()  # as in `ColumnLineage`. The column `*` stands for those that are not known.


class ColumnProfile(Struct, frozen=True, kw_only=True):
    column: str
    rows: int
    nulls: int
    distinct: int
    minimum: Any
    maximum: Any
    top: tuple[tuple[Any, int], ...]


class Diff(Struct, frozen=True, kw_only=True):
    """What the last rebuild of a node changed. `unavailable` says why that cannot be told."""

    unavailable: str | None = None
    added_columns: tuple[str, ...] = ()
    removed_columns: tuple[str, ...] = ()
    retyped_columns: tuple[tuple[str, str, str], ...] = ()  # name, before, after
    key: tuple[str, ...] = ()
    added: int = 0
    removed: int = 0
    changed: int = 0
    changed_columns: tuple[str, ...] = ()  # those in which a changed row differs
    rows: Rows = Rows()  # the first column says: added, removed, before or after


class TimelineEntry(Struct, frozen=True):
    unique_id: str
    start: float  # seconds into the run
    seconds: float
    critical: bool  # on the longest chain of dependencies
    thread: str = "main"


class LastRun(Struct, frozen=True):
    """What a run_results.json says. The results hold only status, times, thread and reuse."""

    command: str
    seconds: float
    results: tuple[NodeResult, ...]
