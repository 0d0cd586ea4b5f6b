"""A model's CTEs in order, each with its number of rows and what its joins did to them."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

from minidbt.analysis.outline import FromItem, Query
from minidbt.analysis.resolver import Catalog
from minidbt.analysis.rowsets import Scope
from minidbt.errors import DatabaseError, UsageError
from minidbt.query.paging import count
from minidbt.resources.findings import CteStep
from minidbt.resources.nodes import Node

if TYPE_CHECKING:
    from minidbt.compile.inspector import Inspector

FINAL = "final select"
_Effect = Literal["multiplied", "dropped"] | None


def ctes(inspector: Inspector, node: Node) -> list[CteStep]:
    if node.language != "sql" or node.kind not in ("model", "snapshot", "test", "analysis"):
        raise UsageError(f"'{node.label}' has no SQL to step into.")
    catalog, compiled = Catalog(inspector), inspector.compile(node)
    query = catalog.outline_of(compiled)
    scope = catalog.scope_of(compiled).inside(query)
    whole = catalog.outline(compiled.sql)
    compiled_lines = {cte.name: cte.line for cte in whole.ctes} | {FINAL: whole.line}
    counter = _Counter(inspector)
    steps = []
    for at, cte in enumerate(query.ctes):
        sql = scope.standalone(f"select * from {cte.written_name}", [cte.name.lower()])
        lines = compiled_lines.get(cte.name, cte.line), compiled.source_line(cte.line)
        steps.append(
            counter.step(cte.name, sql, *lines, replace(scope, ctes=scope.ctes[: at + 1]), cte.query)
        )
    lines = compiled_lines[FINAL], compiled.source_line(query.line)
    sql = compiled.sql.strip().rstrip(";")
    return [*steps, counter.step(FINAL, sql, *lines, scope, replace(query, ctes=[]))]


class _Counter:
    def __init__(self, inspector: Inspector) -> None:
        self.inspector = inspector
        self.known: dict[str, int] = {}  # rows, by the name of a CTE or the SQL of a table

    def step(self, name: str, sql: str, compiled_line: int, line: int, scope: Scope, query: Query) -> CteStep:
        rows = given = effect = error = None
        try:
            # A count alone would let the warehouse skip the columns, and the errors in them.
            self.inspector.query(f"select * from (\n{sql}\n) as first_row limit 1")
            rows = count(self.inspector, sql)
            given, effect = self.effect(scope, query)
            self.known[name.lower()] = rows
        except DatabaseError as refusal:
            error = refusal.message if rows is None else None
        return CteStep(
            name=name, sql=sql, compiled_line=compiled_line, source_line=line, row_count=rows,
            input_count=given, effect=effect, error=error,
        )  # fmt: skip

    def effect(self, scope: Scope, query: Query) -> tuple[int | None, _Effect]:
        """That of its own joins or, failing that, of those in its subqueries and branches."""
        scope, sources = scope.inside(query), query.select.sources if query.select else []
        given, effect = self.joins(scope, query, sources) if sources else (None, None)
        parts = [*(item.query for item in sources), *(branch.query for branch in query.branches)]
        for part in () if effect else filter(None, parts):
            with suppress(DatabaseError):  # it may refer to what stands beside it
                inner_given, effect = self.effect(scope, part) if "join" in part.words else (None, None)
                if effect:
                    return inner_given if len(sources) == 1 else None, effect
        return given, effect

    def joins(self, scope: Scope, query: Query, sources: list[FromItem]) -> tuple[int, _Effect]:
        """The rows of the first relation, and what the joins do to them, whatever is filtered afterwards."""

        def rows_of(items: list[FromItem], where: str = "") -> int:
            tables = "\n".join(f"{i.join} {i.text} {i.alias} {i.rest} {i.condition}" for i in items)
            return count(
                self.inspector, scope.standalone(f"select 1 as one from {tables} {where}", query.words)
            )

        first = sources[0].text.lower()
        given = self.known[first] if first in self.known and not query.ctes else rows_of(sources[:1])
        # Join by join, so that one which drops rows does not hide one which multiplies them.
        counts = [given]
        for length in range(2, len(sources) + 1):
            if not any(item.join == "," and item.name for item in sources):
                counts.append(rows_of(sources[:length]))
            elif length == len(sources) and query.select:
                # Tables listed with commas are joined by the WHERE clause.
                where = query.select.clauses.get("where")
                counts.append(rows_of(sources, f"where {where.text}" if where else ""))
        if counts != sorted(counts, reverse=True):
            return given, "multiplied"
        return given, "dropped" if counts[-1] < given else None
