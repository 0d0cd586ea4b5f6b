"""A column on Snowflake."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar, Self

from minidbt.adapters.base.column import Column


@dataclass
class SnowflakeColumn(Column):
    # Every whole number is a NUMBER with no decimals.
    INTEGERS: ClassVar[frozenset[str]] = frozenset()
    NUMERICS: ClassVar[frozenset[str]] = frozenset(
        {"number", "numeric", "decimal", "int", "integer", "bigint", "smallint", "tinyint", "byteint"}
    )

    @classmethod
    def from_description(cls, name: str, raw_data_type: str) -> Self:
        return super().from_description(name, raw_data_type.partition(" COLLATE ")[0])

    def string_size(self) -> int:
        return self.char_size or 16_777_216
