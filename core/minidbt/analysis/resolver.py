"""Finds the block behind each name in a project's SQL. Nothing is read until it is asked for."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec import structs
from sqlglot import Dialect, exp
from sqlglot.dialects.dialect import NormalizationStrategy
from sqlglot.errors import SqlglotError

from minidbt.analysis.outline import Cte, FromItem, Query, outline, shorten, without_samples
from minidbt.analysis.pivots import restated
from minidbt.analysis.rowsets import Block, NotUnderstood, Opaque, Scope, Stack, Stored
from minidbt.analysis.select import Select
from minidbt.compile.compiler import Compiler
from minidbt.errors import DatabaseError, ProjectError, TemplateError
from minidbt.resources.compiled import Compiled
from minidbt.resources.nodes import EPHEMERAL_PREFIX, Node

if TYPE_CHECKING:
    from minidbt.compile.inspector import Inspector
    from minidbt.seeds.reader import SeedTable

_RECURSIVE = "it is recursive"


class Catalog:
    def __init__(self, inspector: Inspector) -> None:
        self.inspector, self.adapter = inspector, inspector.adapter
        self.dialect = Dialect.get_or_raise(inspector.adapter.dialect)
        self.sample_lines: dict[str, int | None] = {}  # of the compiled nodes that take a sample
        self._stored: dict[str, Stored] = {}
        self._bodies: dict[str, Block] = {}
        self._unbuilt: dict[str, list[str]] = {}
        self._outlines: dict[str, Query] = {}
        self._ctes: dict[int, tuple[Cte, Block]] = {}  # by identity; holding the CTE keeps that unique

    def stored(self, node: Node) -> Stored:
        if node.unique_id not in self._stored:
            sql = f"select * from {self.adapter.relation_of(node).render()}"
            line = node.line if node.kind == "source" else None
            self._stored[node.unique_id] = Stored(self, node, node.label, line, sql)
        return self._stored[node.unique_id]

    def body(self, node: Node) -> Block:
        """What a node's SQL selects."""
        if node.unique_id not in self._bodies:
            compiled = self.compile(node)
            self._bodies[node.unique_id] = self.block(self.scope_of(compiled), self.outline_of(compiled))
        return self._bodies[node.unique_id]

    def compile(self, node: Node) -> Compiled:
        """So that it selects every row that the node can hold: built from nothing, and with no sample."""
        if node.materialized == "incremental":
            whole = structs.replace(node, raw_config=node.raw_config | {"full_refresh": True})
            compiled = Compiler().compile(self.inspector.context(whole))
        else:
            compiled = self.inspector.compile(node)
        *ephemerals, own = (self._unsampled(part, node) for part in (*compiled.ephemerals, compiled))
        return replace(own, ephemerals=tuple(ephemerals))

    def _unsampled(self, part: Compiled, reader: Node) -> Compiled:
        if "sample" in part.body.lower():
            body, line = without_samples(part.body, self.adapter.dialect)
            if line:
                is_own = part.node.unique_id == reader.unique_id
                self.sample_lines[reader.unique_id] = part.source_line(line) if is_own else None
                return replace(part, body=body)
        return part

    def outline(self, sql: str) -> Query:
        return outline(sql, self.adapter.dialect)

    def outline_of(self, compiled: Compiled) -> Query:
        if compiled.node.unique_id not in self._outlines:
            self._outlines[compiled.node.unique_id] = self.outline(compiled.body)
        return self._outlines[compiled.node.unique_id]

    def scope_of(self, compiled: Compiled) -> Scope:
        ctes = []
        for parent in compiled.ephemerals:
            name = EPHEMERAL_PREFIX + parent.node.alias
            text = f"{name} as (\n{parent.body}\n)"
            ctes.append(Cte(name, name, text, 1, self.outline_of(parent)))
        return Scope(self, compiled.node, compiled.source_line, compiled.node.label, tuple(ctes))

    def block(self, scope: Scope, query: Query) -> Block:
        scope = scope.inside(query)
        if query.branches:
            return Stack(scope, query)
        what = "a query of a form that is not understood"
        if query.select:
            try:
                return Select(scope, query, query.select)
            except NotUnderstood as problem:
                what = str(problem)
        sql = scope.standalone(query.text, query.words)
        opaque = Opaque(scope, query.line, sql, what, query.is_values)
        if query.pivot:
            given = self.columns_of(scope.standalone(f"select * from {query.pivot.table.text}", query.words))
            if select := restated(self, query.pivot, given, opaque.columns):
                return self.block(scope, self.outline(select))
            opaque.what = "a pivot of a form that is not understood"
        return opaque

    def source(self, scope: Scope, item: FromItem, words: frozenset[str]) -> Block:
        """What an item of a FROM clause reads."""
        found = None
        if not item.rest or item.rest.startswith("("):
            found = self.block(scope, item.query) if item.query else self._named(scope, item)
        if found and not item.rest:
            return found
        written = f"{item.text} {item.alias} {item.rest}"
        what = f"{item.text} is not in this project" if item.name and not item.rest else ""
        opaque = Opaque(
            scope,
            item.line,
            scope.standalone(f"select * from {written}", words),
            what or f"the rows come from {shorten(written)}, which cannot be followed",
            written_out=bool(item.query and item.query.is_values),
        )
        opaque.renamed = found
        return opaque

    def _named(self, scope: Scope, item: FromItem) -> Block | None:
        name = tuple(part.lower() for part in item.name)
        level: Scope | None = scope
        while level and len(name) == 1:
            for at, cte in enumerate(level.ctes):
                if cte.name.lower() == name[0]:
                    return self._cte(level, at) if level.outer else self._ephemeral(level.node, name[0])
            level = level.outer
        nodes = self.inspector.manifest.nodes
        for parent in map(nodes.__getitem__, scope.node.parents):
            if parent.relation_name and self.adapter.relation_of(parent).render() == item.text:
                return self.stored(parent)
        found = [node for node in self._by_alias.get(name[-1], ()) if _is_named(node, name)] if name else []
        return self.stored(found[0]) if len({node.relation_name for node in found}) == 1 else None

    def _cte(self, scope: Scope, at: int) -> Block:
        cte = scope.ctes[at]
        if id(cte) not in self._ctes:
            scope = replace(scope, place=f"{scope.node.label}.{cte.name}")
            block: Block | None = None
            if cte.hidden_because != _RECURSIVE:
                itself = [replace(cte, hidden_because=_RECURSIVE)] if scope.recursive else []
                block = self.block(replace(scope, ctes=(*scope.ctes[:at], *itself)), cte.query)
            if block is None or cte.hidden_because:
                sql = scope.standalone(f"select * from {cte.written_name}", [cte.name.lower()])
                opaque = Opaque(scope, cte.line, sql, cte.hidden_because, cte.query.is_values)
                opaque.renamed, block = block, opaque
            self._ctes[id(cte)] = cte, block
        return self._ctes[id(cte)][1]

    def _ephemeral(self, reader: Node, name: str) -> Block:
        parents = (compiled.node for compiled in self.compile(reader).ephemerals)
        return self.body(next(node for node in parents if (EPHEMERAL_PREFIX + node.alias).lower() == name))

    @cached_property
    def _by_alias(self) -> dict[str, list[Node]]:
        index: dict[str, list[Node]] = {}
        for node in self.inspector.manifest.nodes.values():
            if node.relation_name and not node.is_test:
                index.setdefault(node.alias.lower(), []).append(node)
        return index

    def builder_of(self, source: Node) -> Node | None:
        """The seed or model whose table a source names."""
        name = tuple(part.lower() for part in (source.database, source.schema, source.alias) if part)
        same = self._by_alias.get(source.alias.lower(), ())
        return next((node for node in same if node.kind != "source" and _is_named(node, name)), None)

    def sources_naming(self, node: Node) -> list[Node]:
        same = self._by_alias.get(node.alias.lower(), ())
        return [other for other in same if other.kind == "source" and self.builder_of(other) is node]

    def unbuilt_columns(self, node: Node) -> list[str]:
        """The columns of a node that is not in the warehouse yet."""
        # Parents first and in a loop: a project can be deeper than Python's stack.
        nodes, pending = self.inspector.manifest.nodes, [node]
        while pending:
            waiting = [
                parent
                for parent in map(nodes.__getitem__, pending[-1].parents)
                if parent.unique_id not in self._unbuilt
                and not (parent.relation_name and self.stored(parent).built_columns)
            ]
            if waiting:
                pending += waiting
            elif (last := pending.pop()).unique_id not in self._unbuilt:
                self._unbuilt[last.unique_id] = list(last.columns)  # in case it reads itself
                self._unbuilt[last.unique_id] = self._declared_columns(last) or list(last.columns)
        return self._unbuilt[node.unique_id]

    def _declared_columns(self, node: Node) -> list[str]:
        if node.kind == "source" and (builder := self.builder_of(node)):
            return self.stored(builder).columns
        try:
            if node.kind == "seed":
                return list(self.seed(node).columns)
            if node.kind != "source" and node.language == "sql":
                return self.body(node).columns
        except (DatabaseError, ProjectError, TemplateError):
            pass
        return []

    def columns_of(self, sql: str) -> list[str]:
        """Empty if the warehouse refuses the query."""
        try:
            return list(self.inspector.query(f"{sql} limit 0").columns)
        except DatabaseError:
            return []

    def seed(self, node: Node) -> SeedTable:
        from minidbt.seeds.reader import read_seed

        path, types = self.inspector.project.root / node.file, node.raw_config.get("column_types") or {}
        return read_seed(path, node.file, node.raw_config.get("delimiter"), types)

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


def _is_named(node: Node, name: tuple[str, ...]) -> bool:
    own = (node.database, node.schema, node.alias)
    return all(not part or part.lower() == asked for part, asked in zip(own[::-1], name[::-1], strict=False))
