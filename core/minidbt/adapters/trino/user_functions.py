"""User-defined functions on Trino, in a catalog that can store them. The body is one expression."""

from __future__ import annotations

from collections.abc import Mapping

from minidbt.adapters.base.relation import Relation
from minidbt.adapters.base.user_functions import UserFunction, lines


class TrinoUserFunction(UserFunction):
    has_defaults = False

    def exists(self, name: Relation) -> bool:
        rows = self.connection.query(f"show functions from {name.without_identifier().render()}")
        return any(row[0] == str(name.identifier).lower() for row in rows.data)

    def volatilities(self) -> Mapping[str, str]:
        return {"deterministic": "DETERMINISTIC", "non-deterministic": "NOT DETERMINISTIC"}

    def header_sql(self, name: Relation, arguments: str, language: str, volatility: str, options: str) -> str:
        description = self.function.description
        comment = f"COMMENT {self.adapter.literal(description)}" if description else ""
        return lines(self._opening(name, arguments), volatility, comment)

    def body_sql(self) -> str:
        return f"RETURN {self.code}"

    def comment_sql(self, name: Relation, text: str) -> None:
        return None  # it is in the header
