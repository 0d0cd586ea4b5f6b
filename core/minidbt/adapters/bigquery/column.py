"""A column on BigQuery."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

from minidbt.adapters.base.column import Column

_TYPES = {"INTEGER": "INT64", "FLOAT": "FLOAT64"}


def type_name(field: Any) -> str:
    """A field's type as DDL spells it."""
    name: str = _TYPES.get(field.field_type, field.field_type)
    if field.fields:
        name = "STRUCT<{}>".format(", ".join(f"`{inner.name}` {type_name(inner)}" for inner in field.fields))
    return f"ARRAY<{name}>" if field.mode == "REPEATED" else name


@dataclass
class BigQueryColumn(Column):
    fields: list[BigQueryColumn] = field(default_factory=list)
    mode: str = "NULLABLE"
    full_type: str | None = None  # with an array's or a struct's parts

    TYPE_LABELS: ClassVar[dict[str, str]] = {"TEXT": "STRING", "FLOAT": "FLOAT64", "INTEGER": "INT64"}
    QUOTE: ClassVar[str] = "`"
    STRINGS: ClassVar[frozenset[str]] = frozenset({"string"})
    NUMERICS: ClassVar[frozenset[str]] = frozenset({"numeric", "bignumeric"})

    @classmethod
    def of_field(cls, described: Any) -> BigQueryColumn:
        fields = [cls.of_field(inner) for inner in described.fields]
        dtype = cls.translate_type(described.field_type)
        return cls(described.name, dtype, fields=fields, mode=described.mode, full_type=type_name(described))

    @classmethod
    def string_type(cls, size: int) -> str:
        return "string"

    @property
    def sql_type(self) -> str:
        return self.full_type or super().sql_type

    @property
    def data_type(self) -> str:
        return self.sql_type

    def has_type_of(self, other: Column) -> bool:
        """BigQuery fills a struct by position, so its fields' names and order are part of the type."""
        return self.sql_type.lower() == other.sql_type.lower()

    def literal(self, value: Any) -> str:
        return f"cast({value} as {self.data_type})"

    def flatten(self) -> list[Column]:
        inner: list[Column] = []
        for child in self.fields:
            for leaf in child.flatten():
                inner.append(replace(leaf, column=f"{self.name}.{leaf.name}"))
        return inner or [self]
