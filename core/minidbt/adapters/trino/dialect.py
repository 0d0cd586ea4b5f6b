"""How Trino spells functions and types, and changes rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from minidbt.adapters.base.changes import DEST, SOURCE, MergingChanges, insert_clause
from minidbt.adapters.base.column import Column
from minidbt.adapters.base.functions import Functions


class TrinoFunctions(Functions):
    def type_string(self) -> str:
        return "varchar"

    def type_float(self) -> str:
        return "double"

    def type_numeric(self) -> str:
        return "decimal(28, 6)"

    def safe_cast(self, field: Any, type: str) -> str:
        return f"try_cast({field} as {type})"

    def hash(self, field: Any) -> str:
        return f"lower(to_hex(md5(to_utf8(cast({field} as varchar)))))"

    def right(self, string_text: Any, length_expression: Any) -> str:
        return f"substr({string_text}, greatest(length({string_text}) - ({length_expression}), 0) + 1)"

    def split_part(self, string_text: Any, delimiter_text: Any, part_number: Any) -> str:
        return f"element_at(split({string_text}, {delimiter_text}), {part_number})"

    def any_value(self, expression: Any) -> str:
        return f"min({expression})"

    def listagg(
        self, measure: Any, delimiter_text: Any = "','", order_by_clause: Any = None, limit_num: Any = None
    ) -> str:
        items = f"array_agg({measure} {order_by_clause or ''})"
        return f"array_join({f'slice({items}, 1, {limit_num})' if limit_num else items}, {delimiter_text})"

    def array_construct(self, inputs: Sequence[Any] = (), data_type: str = "integer") -> str:
        return super().array_construct(inputs) if inputs else self.cast("array[]", f"array({data_type})")

    def array_append(self, array: Any, new_element: Any) -> str:
        return self.array_concat(array, f"array[{new_element}]")

    def array_concat(self, array_1: Any, array_2: Any) -> str:
        return f"concat({array_1}, {array_2})"

    def current_timestamp(self) -> str:
        return "current_timestamp"

    def snapshot_get_time(self) -> str:
        return self.current_timestamp()

    def snapshot_hash_arguments(self, args: Sequence[Any]) -> str:
        return self.hash(" || '|' || ".join(f"coalesce(cast({arg} as varchar), '')" for arg in args))

    def dateadd(self, datepart: str, interval: Any, from_date_or_timestamp: Any) -> str:
        return f"date_add('{datepart}', {interval}, {from_date_or_timestamp})"

    def datediff(self, first_date: Any, second_date: Any, datepart: str) -> str:
        # Trino counts whole periods, and dbt counts the boundaries crossed.
        first, second = (
            self.date_trunc(datepart, self.cast(d, "timestamp")) for d in (first_date, second_date)
        )
        return f"date_diff('{datepart}', {first}, {second})"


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


class TrinoChanges(MergingChanges):
    def delete_and_insert(
        self, target: str, source: str, columns: Sequence[str], keys: Sequence[str], predicates: Sequence[str]
    ) -> list[str]:
        """One merge, because a transaction cannot hold two writes. Marker rows do the deleting."""
        if not keys and not predicates:
            return [self.insert(target, source, columns)]
        # The source's columns are renamed, so that a bare name in a key or predicate means the target's.
        key_names = [f"dbt_key_{n}" for n in range(len(keys))]
        value_names = [f"dbt_value_{n}" for n in range(len(columns))]
        markers = f"select distinct {', '.join(['true', *keys, *['null'] * len(columns)])}"
        rows = f"select {', '.join(['false', *['null'] * len(keys), *columns])} from {source}"
        pairs = [f"({key}) = {SOURCE}.{name}" for key, name in zip(keys, key_names, strict=True)]
        on = " and ".join([f"{SOURCE}.dbt_deletes", *pairs, *(f"({predicate})" for predicate in predicates)])
        return [
            f"merge into {target} as {DEST}\n"
            f"using ({markers}{f' from {source}' if keys else ''} union all {rows})\n"
            f"as {SOURCE} ({', '.join(['dbt_deletes', *key_names, *value_names])})\n"
            f"on {on}\nwhen matched then delete\n"
            f"when not matched and not {SOURCE}.dbt_deletes then {insert_clause(columns, value_names)}"
        ]
