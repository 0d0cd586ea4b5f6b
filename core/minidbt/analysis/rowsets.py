"""The parts of a project's SQL that have rows: tables, CTEs, subqueries and the branches of unions."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from minidbt.analysis.outline import Cte, Query
from minidbt.resources.nodes import Node

if TYPE_CHECKING:
    from minidbt.analysis.resolver import Catalog


class NotUnderstood(Exception):
    """SQL of a form that cannot be followed. The message completes "The trace stops at X: "."""


@dataclass(frozen=True, eq=False)
class Scope:
    """Where a piece of SQL stands: whose it is, and which CTEs it can name."""

    catalog: Catalog
    node: Node
    source_line: Callable[[int], int]
    place: str
    ctes: tuple[Cte, ...] = ()
    recursive: bool = False
    outer: Scope | None = None

    def inside(self, query: Query) -> Scope:
        """Where a query's own CTEs can be named too."""
        if not query.ctes:
            return self
        return replace(self, ctes=tuple(query.ctes), recursive=query.recursive, outer=self)

    def standalone(self, sql: str, words: Iterable[str]) -> str:
        """`sql`, after the CTEs that it needs, in the user's own text."""
        named = set(words)
        scope: Scope | None = self
        has_ctes = False
        while scope:
            needed: list[str] = []
            for cte in reversed(scope.ctes):
                if cte.name.lower() in named:
                    needed.append(cte.text)
                    named |= cte.query.words
            if needed:
                body = f"select * from (\n{sql}\n) as nested" if has_ctes else sql
                definitions = ",\n".join(reversed(needed))
                sql, has_ctes = f"with {'recursive ' * scope.recursive}{definitions}\n{body}", True
            scope = scope.outer
        return sql


class Block:
    """`sql` gives its rows. The names in `columns` are as the warehouse has them, ready to be quoted."""

    def __init__(self, catalog: Catalog, node: Node, place: str, line: int | None, sql: str) -> None:
        self.catalog, self.node, self.place, self.line, self.sql = catalog, node, place, line, sql

    @property
    def from_sql(self) -> str:
        return f"(\n{self.sql}\n) as t"

    @cached_property
    def columns(self) -> list[str]:
        return self._read_columns()

    def _read_columns(self) -> list[str]:
        return self.catalog.columns_of(f"select * from {self.from_sql}")

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {name.lower(): name for name in reversed(self.columns)}

    def column(self, name: str) -> str | None:
        return self._spellings.get(name.lower())


class Stored(Block):
    """A node's table or view."""

    @property
    def from_sql(self) -> str:
        return self.catalog.adapter.relation_of(self.node).render()

    @cached_property
    def built_columns(self) -> list[str]:
        return super()._read_columns()

    def _read_columns(self) -> list[str]:
        return self.built_columns or self.catalog.unbuilt_columns(self.node)


class Opaque(Block):
    """Rows whose making cannot be followed."""

    def __init__(self, scope: Scope, line: int, sql: str, what: str, written_out: bool = False) -> None:
        super().__init__(scope.catalog, scope.node, scope.place, scope.source_line(line), sql)
        self.what = what
        self.written_out = written_out  # a list of VALUES
        self.renamed: Block | None = None  # the block whose columns it only names anew, in their order


class Stack(Block):
    """Queries joined by UNION, EXCEPT or INTERSECT."""

    def __init__(self, scope: Scope, query: Query) -> None:
        sql = scope.standalone(query.text, query.words)
        super().__init__(scope.catalog, scope.node, scope.place, scope.source_line(query.line), sql)
        self.operators = [branch.operator.text for branch in query.branches]
        self.operator_lines = [scope.source_line(branch.operator.line) for branch in query.branches]
        self.branches = [scope.catalog.block(scope, branch.query) for branch in query.branches]
        self.by_name = any(operator.endswith(("name", "corresponding")) for operator in self.operators)

    @property
    def suppliers(self) -> list[int]:
        """The branches that rows come from: the others only take rows away."""
        return [at for at, operator in enumerate(self.operators) if at == 0 or operator.startswith("union")]

    def _read_columns(self) -> list[str]:
        if not self.by_name:
            return self.branches[0].columns
        return list({name.lower(): name for branch in self.branches for name in branch.columns}.values())

    def column_in(self, branch: Block, name: str) -> str | None:
        if self.by_name:
            return branch.column(name)
        if len(branch.columns) != len(self.columns):
            raise NotUnderstood("the columns of its branches cannot be paired")
        return branch.columns[self.columns.index(name)]
