"""A column on Trino."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

from minidbt.adapters.base.column import Column


@dataclass
class TrinoColumn(Column):
    TYPE_LABELS: ClassVar[dict[str, str]] = {"STRING": "VARCHAR", "FLOAT": "DOUBLE"}
    STRINGS: ClassVar[frozenset[str]] = frozenset({"varchar", "char"})

    @classmethod
    def string_type(cls, size: int) -> str:
        return f"varchar({size})"

    @property
    def data_type(self) -> str:
        return self.sql_type

    def string_size(self) -> int:
        return self.char_size or 2**31 - 2

    def literal(self, value: Any) -> str:
        return f"cast({value} as {self.data_type})"
