"""A column on PostgreSQL, where a type's size can stand in the middle of its name."""

from __future__ import annotations

import re
from dataclasses import dataclass

from minidbt.adapters.base.column import Column

_SIZE = re.compile(r"\([\d, -]+\)")
# A contract that declares one type of a group accepts the others, as in dbt.
_GROUPS = {
    "character varying": "text",
    "character": "text",
    "bpchar": "text",
    "name": "text",
    "smallint": "integer",
    "real": "double precision",
}


@dataclass
class PostgresColumn(Column):
    @property
    def data_type(self) -> str:
        return self.sql_type  # unlike the base class, it gives unbounded text no size

    @property
    def unbounded_type(self) -> str:
        if self.dtype.startswith(("time", "interval")):
            return _SIZE.sub("", self.dtype)
        if self.dtype.partition("(")[0] in ("bit", "bit varying") and not self.dtype.endswith("[]"):
            return "bit varying"
        return super().unbounded_type

    def has_type_of(self, other: Column) -> bool:
        return _group(self) == _group(other)


def _group(column: Column) -> tuple[str, bool]:
    name = _SIZE.sub("", column.dtype)
    element = name.removesuffix("[]")
    return _GROUPS.get(element, element), element != name
