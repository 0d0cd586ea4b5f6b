"""BigQuery's `partition_by` config."""

from __future__ import annotations

from typing import Any, Literal

import msgspec

from minidbt.errors import ProjectError
from minidbt.resources.nodes import Json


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
    copy_partitions: bool = False  # a cheaper way to the same rows, so a merge serves too

    @classmethod
    def of_config(cls, config: Json) -> Partitioning | None:
        written = config.get("partition_by")
        if not written:
            return None
        if isinstance(written, dict):
            written = {k: v.lower() if k in ("data_type", "granularity") else v for k, v in written.items()}
        try:
            partitioning = msgspec.convert(written, cls, strict=False)
        except msgspec.ValidationError as error:
            hint = "For example: {'field': 'created_at', 'data_type': 'timestamp', 'granularity': 'day'}"
            raise ProjectError(f"The config 'partition_by' is wrong: {error}", hint=hint) from None
        if partitioning.time_ingestion_partitioning:
            raise ProjectError(
                "'time_ingestion_partitioning' is not supported. Partition by the column itself."
            )
        if (partitioning.data_type == "int64") != (partitioning.range is not None):
            raise ProjectError("In 'partition_by', the data type int64 and a 'range' go together.")
        return partitioning

    @staticmethod
    def spec_of_table(table: Any) -> tuple[object, ...] | None:
        if by_range := table.range_partitioning:
            steps = by_range.range_
            return by_range.field.lower(), Range(steps.start, steps.end, steps.interval)
        if by_time := table.time_partitioning:
            return (by_time.field or "").lower(), by_time.type_.lower()
        return None

    @property
    def spec(self) -> tuple[object, ...]:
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
