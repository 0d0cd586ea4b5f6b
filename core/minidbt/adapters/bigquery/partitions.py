"""BigQuery's `partition_by` config."""

from __future__ import annotations

from typing import Any, Literal

import msgspec

from minidbt.adapters.base.configs import WrongConfig


class Range(msgspec.Struct, frozen=True):
    start: int
    end: int
    interval: int


class Partitioning(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    field: str
    data_type: Literal["date", "timestamp", "datetime", "int64"] = "date"
    granularity: Literal["hour", "day", "month", "year"] = "day"
    range: Range | None = None
    time_ingestion_partitioning: bool = False
    copy_partitions: bool = False  # accepted and ignored: it only makes the same rows more cheaply

    @staticmethod
    def spec_of_table(table: Any) -> tuple[object, ...] | None:
        """Like `spec`, for a table as the API describes it. None if it has no partitions."""
        if by_range := table.range_partitioning:
            steps = by_range.range_
            return by_range.field.lower(), Range(steps.start, steps.end, steps.interval)
        if by_time := table.time_partitioning:
            return (by_time.field or "").lower(), by_time.type_.lower()
        return None

    @property
    def spec(self) -> tuple[object, ...]:
        """A value that is equal for two tables that are partitioned alike."""
        return self.field.lower(), self.range or self.granularity

    @property
    def definition(self) -> str:
        if steps := self.range:
            return f"range_bucket({self.field}, generate_array({steps.start}, {steps.end}, {steps.interval}))"
        return self.start_of(self.field)

    def start_of(self, column: str) -> str:
        """The first value of the partition that a row belongs to."""
        if steps := self.range:
            offset = f"mod({column} - {steps.start}, {steps.interval})"
            return column if steps.interval == 1 else f"({column} - {offset})"
        if (self.data_type, self.granularity) == ("date", "day"):
            return column
        return f"{self.data_type}_trunc({column}, {self.granularity})"


def partitioning(key: str, written: Any) -> Partitioning | None:
    """The typed form of the config."""
    if not written:
        return None
    if isinstance(written, dict):
        words = {name: str(written[name]).lower() for name in ("data_type", "granularity") if name in written}
        written = written | words
    try:
        found = msgspec.convert(written, Partitioning, strict=False)
    except msgspec.ValidationError as error:
        hint = "For example: {'field': 'created_at', 'data_type': 'timestamp', 'granularity': 'day'}"
        raise WrongConfig(key, f"The config '{key}' is wrong: {error}", hint) from None
    if found.time_ingestion_partitioning:
        raise WrongConfig(
            key, "'time_ingestion_partitioning' is not supported. Partition by the column itself."
        )
    if (found.data_type == "int64") != (found.range is not None):
        raise WrongConfig(key, f"In '{key}', the data type int64 and a 'range' go together.")
    return found
