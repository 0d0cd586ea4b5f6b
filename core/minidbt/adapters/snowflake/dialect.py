"""How Snowflake spells functions and types, and changes rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from minidbt.adapters.base.changes import Changes
from minidbt.adapters.base.column import Column
from minidbt.adapters.base.functions import Functions
from minidbt.resources.config import as_list
from minidbt.resources.nodes import Json


class SnowflakeFunctions(Functions):
    def cast(self, field: Any, type: str) -> str:
        spatial = type.lower() in ("geography", "geometry")
        return f"to_{type.lower()}({field})" if spatial else super().cast(field, type)

    def safe_cast(self, field: Any, type: str) -> str:
        if type.lower() == "variant":
            return self.cast(field, type)
        text = f"'{field}'" if isinstance(field, int | float) else field  # try_cast takes only text
        spatial = type.lower() in ("geography", "geometry")
        return f"try_{self.cast(text, type)}" if spatial else f"try_cast({text} as {type})"

    def escape_single_quotes(self, expression: Any) -> str:
        return str(expression).replace("'", "\\'")

    def bool_or(self, expression: Any) -> str:
        return f"boolor_agg({expression})"

    def listagg(
        self, measure: Any, delimiter_text: Any = "','", order_by_clause: Any = None, limit_num: Any = None
    ) -> str:
        order = f" within group ({order_by_clause})" if order_by_clause else ""
        if limit_num:
            items = f"array_slice(array_agg({measure}){order}, 0, {limit_num})"
            return f"array_to_string({items}, {delimiter_text})"
        return f"listagg({measure}, {delimiter_text}){order}"

    def array_construct(self, inputs: Sequence[Any] = (), data_type: str = "integer") -> str:
        return f"array_construct({', '.join(map(str, inputs))})"

    def current_timestamp(self) -> str:
        return "convert_timezone('UTC', current_timestamp())"

    def current_timestamp_in_utc_backcompat(self) -> str:
        return self.cast(self.current_timestamp(), "timestamp")

    def snapshot_get_time(self) -> str:
        return self.cast(self.current_timestamp(), "timestamp_ntz")

    def snapshot_string_as_time(self, timestamp: Any) -> str:
        return self.cast(f"'{timestamp}'", "timestamp_ntz")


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


class SnowflakeChanges(Changes):
    def insert_overwrite(self, target: str, source: str, columns: Sequence[str], config: Json) -> list[str]:
        """Snowflake has no partitions to choose from, so every row is replaced."""
        chosen = as_list(config.get("overwrite_columns")) or columns
        return [self.insert(target, source, chosen).replace("insert", "insert overwrite", 1)]
