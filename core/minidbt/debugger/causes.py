"""Every cause that `why` can name, with the facts about it.

To add one, write its class under its kind and name it in `Cause`, return it from a tracer in a `Finding`, and
give it a sentence in `explanations.py`. Where it happens is in the `Finding`. SQL here is as the user wrote
it.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar, Literal

from msgspec import Struct

from minidbt.resources.findings import CauseKind

FaultKind = Literal["null", "value", "duplicate"]
Folding = Literal["group by", "distinct", "first row"]  # the ways in which a SELECT makes one row of several
Names = Sequence[str]


class Examples(Struct, frozen=True):
    """Some columns, and values that they have in the offending rows."""

    columns: Names
    rows: Sequence[tuple[Any, ...]]


class LineIn(Struct, frozen=True):
    """A line, and a model or CTE to know it by."""

    place: str | None
    line: int | None


class BadGrouping(Struct, frozen=True):
    kind: ClassVar[CauseKind] = "grouping"


class GroupsTooFinely(BadGrouping, frozen=True):
    """`group by order_id, method`, where order_id alone should be unique."""

    folding: Folding
    grain: Names
    key: Examples
    differing: Names  # the part of the grain that differs among the rows of one key


class KeepsTies(BadGrouping, frozen=True):
    """`qualify rank() over (...) = 1`, where two rows come first."""

    grain: Names
    key: Examples


class KeepsSeveralRanks(BadGrouping, frozen=True):
    """`where row_number <= 2`."""

    ranks: int
    partition: Names
    key: Examples


class KeepsOneRowOfOtherKey(BadGrouping, frozen=True):
    """An input is deduplicated, but by other columns than the tested key."""

    grain: Names
    table: str
    repeated: Examples


class SubtotalsRepeatKey(BadGrouping, frozen=True):
    """A rollup gives a key both in its details and in its totals."""

    group_by: str
    key: Examples


class SubtotalsMakeNull(BadGrouping, frozen=True):
    """A rollup leaves a column null in its totals."""

    group_by: str
    column: str


class FanOut(Struct, frozen=True):
    kind: ClassVar[CauseKind] = "fan_out"


class JoinRepeatsRows(FanOut, frozen=True):
    """The joined relation has several rows for one row of the other side."""

    condition: str
    key: Names
    joined: str
    repeated: Examples | None  # the joined relation's own repeated key, if it has one
    forgotten_column: str | None = None  # joining on this too would have picked one row


class FunctionMakesRows(FanOut, frozen=True):
    """`select id, unnest(tags)`."""

    expression: str


class OuterJoinFindsNothing(Struct, frozen=True):
    """A column is null because its side of an outer join has no row."""

    kind: ClassVar[CauseKind] = "outer_join"
    join: str  # "left outer join"
    joined: str
    column: str
    keys: Examples | None
    filter: LineIn | None  # what dropped the rows that would have matched


class BranchesOverlap(Struct, frozen=True):
    """Several branches of a union give the same key."""

    kind: ClassVar[CauseKind] = "union_overlap"
    key: Examples
    branches: Sequence[LineIn]  # each with the relation that it reads


class DropsKeys(Struct, frozen=True, kw_only=True):
    """A parent lacks keys that it had further upstream."""

    kind: ClassVar[CauseKind] = "filter"
    keys: Sequence[tuple[Any, ...]] = ()


class JoinDropsKeys(DropsKeys, frozen=True):
    join: str  # "inner join", or ","
    joined: str


class WhereDropsKeys(DropsKeys, frozen=True):
    condition: str


class ClauseDropsKeys(DropsKeys, frozen=True):
    """HAVING, QUALIFY, DISTINCT ON or LIMIT."""

    text: str
    keyword: str | None = None  # if `text` does not start with it


class SetOperationDropsKeys(DropsKeys, frozen=True):
    operator: str  # "except", "intersect", or the "limit" after a union


class SampleDropsKeys(DropsKeys, frozen=True):
    """TABLESAMPLE."""


class BadExpression(Struct, frozen=True):
    kind: ClassVar[CauseKind] = "expression"


class MakesBadValue(BadExpression, frozen=True):
    """An expression makes a null or an unwanted value of inputs that are not wrong themselves."""

    column: str
    expression: str  # empty if the column comes from a star
    part: str | None  # the part to blame, if it is inside an aggregate
    results: Sequence[tuple[Any, ...]]
    inputs: Examples | None


class ColumnsDisagree(BadExpression, frozen=True):
    """Of the columns that a test compares, one is computed, and nearly every row fails."""

    expression: str
    others: Names
    compared: Examples


class MergesKeys(BadExpression, frozen=True):
    """`lower(code)` makes one key of 'a' and 'A'."""

    expression: str
    key: Examples
    inputs: Names  # none for a constant
    of_nulls: bool  # the inputs are all null, as in `coalesce(id, 0)`


class KeyFromRepeatingColumn(BadExpression, frozen=True):
    """The key is taken from a column that repeats, and that no join is on."""

    column: str
    inputs: Names
    source: str


class KeyFromOtherColumn(BadExpression, frozen=True):
    """`customer_id as order_id`, from a table of orders that has a key of its own."""

    column: str
    inputs: Names
    table: str


class KeyOfTooFewColumns(BadExpression, frozen=True):
    """A hash or a concatenation leaves out what tells the input's rows apart."""

    column: str
    inputs: Names
    table: str
    repeated: Examples


class NumberingRestarts(BadExpression, frozen=True):
    """The key is `row_number() over (partition by ...)`."""

    expression: str
    partition: Names


class RanksTie(BadExpression, frozen=True):
    """The key is `rank()` or `dense_rank()`."""

    expression: str


class ChangesKeys(BadExpression, frozen=True):
    """A parent's expression turns some of the keys that its children use into others."""

    expression: str
    keys: Sequence[tuple[Any, ...]]


class ReadsWrongColumn(BadExpression, frozen=True):
    """`method as status`, from a table that has a column `status`."""

    column: str
    read: str
    table: str
    fitting: str


class BranchLacksColumn(BadExpression, frozen=True):
    """A union by name fills a column with nulls."""

    branch: LineIn
    column: str


class BranchesMisaligned(BadExpression, frozen=True):
    """A branch of a union has its columns in another order than the first."""

    line: int | None
    found: str
    expected: str


class BadInput(Struct, frozen=True, kw_only=True):
    """The rows were wrong before any SQL read them."""

    kind: ClassVar[CauseKind] = "input"
    lacking_parent: str | None = None  # for orphans: the parent that never had these keys
    has_other_key: bool = False  # for duplicates: each row has a key of its own, so the input may be right


class BadSourceRows(BadInput, frozen=True):
    fault: FaultKind
    examples: Examples


class BadSeedLines(BadInput, frozen=True):
    fault: FaultKind
    first: Examples  # one value
    lines: Sequence[int]  # the first few that have it
    has_more_lines: bool
    other_values: Sequence[tuple[Any, ...]]


class BadValuesList(BadInput, frozen=True):
    """`values (1), (1)` in a model."""

    fault: FaultKind
    examples: Examples


class BadHistory(Struct, frozen=True):
    kind: ClassVar[CauseKind] = "history"


class StoredByEarlierRuns(BadHistory, frozen=True):
    """An incremental model holds rows that its SQL no longer selects."""

    fault: FaultKind
    examples: Examples
    unique_key: Names


class StoredBySnapshot(BadHistory, frozen=True):
    """A snapshot holds rows that its SQL no longer selects."""

    fault: FaultKind
    examples: Examples


class SkippedByIncrementalRuns(BadHistory, frozen=True):
    """An incremental model selects these keys only when it is built from nothing."""

    keys: Sequence[tuple[Any, ...]]


class ReadsAllVersions(BadHistory, frozen=True):
    """A model reads a snapshot without choosing the current rows."""

    key: Examples
    snapshot: str
    valid_to: str  # the snapshot's name for dbt_valid_to


class UnknownCause(Struct, frozen=True):
    """The trace stops without blaming anything."""

    kind: ClassVar[CauseKind] = "unknown"


class CannotFollow(UnknownCause, frozen=True):
    reason: str  # the message of a `NotUnderstood`


class QueryFailed(UnknownCause, frozen=True):
    message: str  # the warehouse's


class NearlyAllRowsFail(UnknownCause, frozen=True):
    """So many of an input's rows fail that the test or a model has misread it."""

    examples: Examples


class KeyUsuallyRepeats(UnknownCause, frozen=True):
    """So many of an input's keys repeat that they were never meant to be unique there."""

    columns: Names


# mypy holds `explanations.py` to this list.
Cause = (
    GroupsTooFinely
    | KeepsTies
    | KeepsSeveralRanks
    | KeepsOneRowOfOtherKey
    | SubtotalsRepeatKey
    | SubtotalsMakeNull
    | JoinRepeatsRows
    | FunctionMakesRows
    | OuterJoinFindsNothing
    | BranchesOverlap
    | JoinDropsKeys
    | WhereDropsKeys
    | ClauseDropsKeys
    | SetOperationDropsKeys
    | SampleDropsKeys
    | MakesBadValue
    | ColumnsDisagree
    | MergesKeys
    | KeyFromRepeatingColumn
    | KeyFromOtherColumn
    | KeyOfTooFewColumns
    | NumberingRestarts
    | RanksTie
    | ChangesKeys
    | ReadsWrongColumn
    | BranchLacksColumn
    | BranchesMisaligned
    | BadSourceRows
    | BadSeedLines
    | BadValuesList
    | StoredByEarlierRuns
    | StoredBySnapshot
    | SkippedByIncrementalRuns
    | ReadsAllVersions
    | CannotFollow
    | QueryFailed
    | NearlyAllRowsFail
    | KeyUsuallyRepeats
)
