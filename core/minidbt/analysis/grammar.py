"""Parses and writes pieces of SQL in a warehouse's dialect."""

from __future__ import annotations

from sqlglot import Dialect, exp
from sqlglot.dialects.dialect import NormalizationStrategy
from sqlglot.errors import SqlglotError

from minidbt.adapters.base.adapter import Adapter
from minidbt.analysis.outline import QueryOutline, outline, shorten


class NotUnderstood(Exception):
    """SQL, or rows, that cannot be followed. The message is a clause that says why: "it is recursive"."""


class Grammar:
    def __init__(self, adapter: Adapter) -> None:
        self.adapter = adapter
        self.dialect = Dialect.get_or_raise(adapter.dialect)

    def outline(self, sql: str) -> QueryOutline:
        return outline(sql, self.adapter.dialect)

    def parse(self, sql: str) -> exp.Select:
        try:
            parsed = self.dialect.parse(sql)[0]
        except SqlglotError:
            parsed = None
        if not isinstance(parsed, exp.Select):
            raise NotUnderstood(f"`{shorten(sql.removeprefix('select '))}` is not understood")
        return parsed

    def expression(self, sql: str) -> exp.Expr:
        parsed: exp.Expr = self.parse(f"select {sql}").expressions[0]
        return parsed

    def name_of(self, identifier: exp.Expr) -> str:
        """The name that the warehouse gives to an identifier written so."""
        if self.dialect.normalization_strategy is NormalizationStrategy.CASE_INSENSITIVE:
            return identifier.name
        return self.dialect.normalize_identifier(identifier.copy()).name

    def write(self, expression: exp.Expr) -> str:
        return self.dialect.generate(expression, comments=False)
