"""A column on DuckDB."""

from __future__ import annotations

from minidbt.adapters.base.column import Column


class DuckDBColumn(Column):
    def is_struct(self) -> bool:
        return self.dtype.upper().startswith("STRUCT(") and self.dtype.endswith(")")

    @property
    def fields(self) -> list[DuckDBColumn]:
        import duckdb

        children = duckdb.sqltype(self.dtype).children if self.is_struct() else ()
        return [DuckDBColumn(name, str(sql_type)) for name, sql_type in children]

    def flatten(self) -> list[Column]:
        """The innermost fields of a struct, under dotted names. Any other column gives itself."""
        leaves: list[Column] = []
        for field in self.fields:
            for leaf in field.flatten():
                leaves.append(DuckDBColumn(f"{self.name}.{leaf.name}", leaf.dtype))
        return leaves or [self]
