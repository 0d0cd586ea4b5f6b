"""Finds the rowset behind each name in a project's SQL. Nothing is read until it is asked for."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

from msgspec import structs
from sqlglot import exp

from minidbt.analysis.grammar import Grammar, NotUnderstood
from minidbt.analysis.outline import Cte, FromItem, QueryOutline, shorten, without_samples
from minidbt.analysis.pivots import pivot_as_select
from minidbt.analysis.rowsets import NodeTable, RowSet, Scope, SetOperation, UnresolvedRows
from minidbt.analysis.select import Select
from minidbt.analysis.written_columns import columns_of_cte, columns_of_item
from minidbt.context.unknown import UNKNOWN_TEXT
from minidbt.errors import DatabaseError, ProjectError, TemplateError
from minidbt.materialize.seeds import read_seed_file
from minidbt.resources.compiled import Compiled
from minidbt.resources.nodes import (
    EPHEMERAL_PREFIX,
    Node,
    Seed,
    Source,
)

if TYPE_CHECKING:
    from minidbt.compile.inspector import Inspector
    from minidbt.seeds.reader import SeedTable

_RECURSIVE = "it is recursive"
# A column that is named after an unknown answer, or that only the warehouse can name.
_STAND_IN_NAME = re.compile(rf"{UNKNOWN_TEXT.strip('_')}__|^column_\d+$", re.IGNORECASE)


class ProjectResolver:
    """The `RowSetResolver` of a project. It remembers what it has read, so make one for each question."""

    def __init__(self, inspector: Inspector) -> None:
        self.inspector = inspector
        self.adapter = inspector.adapter
        self.grammar = Grammar(inspector.adapter)
        self.sample_lines: dict[str, int | None] = {}
        self.lacking_columns: set[str] = set()  # the nodes whose templates asked for columns in vain
        self._tables: dict[str, NodeTable] = {}
        self._bodies: dict[str, RowSet] = {}
        self._unbuilt: dict[str, list[str]] = {}
        self._inferred: dict[str, list[str]] = {}  # those of `_unbuilt` that lack no column
        self._parents: dict[str, dict[str, Node]] = {}
        self._outlines: dict[str, QueryOutline] = {}
        # Keyed by id(cte). The CTE is kept too, so that its id is not given to another object.
        self._ctes: dict[int, tuple[Cte, RowSet]] = {}

    def of_table(self, node: Node) -> NodeTable:
        if node.unique_id not in self._tables:
            sql = f"select * from {self.inspector.relation_of(node).render()}"
            line = node.line if isinstance(node, Source) else None
            self._tables[node.unique_id] = NodeTable(self, node, node.label, line, sql)
        return self._tables[node.unique_id]

    def of_body(self, node: Node) -> RowSet:
        if node.unique_id not in self._bodies:
            compiled = self.compile(node)
            self._bodies[node.unique_id] = self.of_query(self.scope_of(compiled), self.outline_of(compiled))
        return self._bodies[node.unique_id]

    def of_next_run(self, node: Node) -> RowSet:
        compiled = self.inspector.compile(node)
        return self.of_sql(self.scope_of(compiled), compiled.body)

    def made_from(self, table: NodeTable) -> RowSet | None:
        node = table.node
        if isinstance(node, Source):
            builder = self.builder_of(node)
            return self.of_table(builder) if builder else None
        if isinstance(node, Seed):
            return None
        if node.language != "sql":
            raise NotUnderstood("it is a Python model")
        try:
            return self.of_body(node)
        except (ProjectError, TemplateError) as error:
            raise NotUnderstood(f"it does not compile ({error.message})") from None

    def compile(self, node: Node) -> Compiled:
        """SQL for every row that the node can hold: as for a full refresh, and with no TABLESAMPLE."""
        if node.materialized == "incremental":
            config = structs.replace(node.config, full_refresh=True)
            whole = structs.replace(node, config=config, raw_config=node.raw_config | {"full_refresh": True})
            compiled = self.inspector.compile_variant(whole)
        else:
            compiled = self.inspector.compile(node)
        if any(assumption.kind == "columns" for assumption in compiled.assumptions):
            self.lacking_columns.add(node.unique_id)
        ephemerals = tuple(self._unsampled(parent, node) for parent in compiled.ephemerals)
        return replace(self._unsampled(compiled, node), ephemerals=ephemerals)

    def _unsampled(self, part: Compiled, reader: Node) -> Compiled:
        if "sample" in part.body.lower():
            body, line = without_samples(part.body, self.adapter.dialect)
            if line:
                is_own = part.node.unique_id == reader.unique_id
                self.sample_lines[reader.unique_id] = part.source_line(line) if is_own else None
                return replace(part, body=body)
        return part

    def outline_of(self, compiled: Compiled) -> QueryOutline:
        if compiled.node.unique_id not in self._outlines:
            self._outlines[compiled.node.unique_id] = self.grammar.outline(compiled.body)
        return self._outlines[compiled.node.unique_id]

    def scope_of(self, compiled: Compiled) -> Scope:
        """The outermost scope of a node's SQL, in which its ephemeral parents are CTEs."""
        ctes = []
        for parent in compiled.ephemerals:
            name = EPHEMERAL_PREFIX + parent.node.alias
            text = f"{name} as (\n{parent.body}\n)"
            ctes.append(Cte(name, name, text, 1, self.outline_of(parent)))
        return Scope(self, compiled.node, compiled.source_line, compiled.node.label, tuple(ctes))

    def of_sql(self, scope: Scope, sql: str) -> RowSet:
        return self.of_query(scope, self.grammar.outline(sql))

    def of_query(self, scope: Scope, query: QueryOutline) -> RowSet:
        scope = scope.inside(query)
        if query.branches:
            branches = [self.of_query(scope, branch.query) for branch in query.branches]
            return SetOperation(scope, query, branches)
        reason = "a query of a form that is not understood"
        if query.select:
            try:
                return Select(scope, query, query.select)
            except NotUnderstood as problem:
                reason = str(problem)
        sql = scope.standalone(query.text, query.words)
        unresolved = UnresolvedRows(scope, query.line, sql, reason, query.is_values)
        if query.pivot:
            given = self.columns_of(scope.standalone(f"select * from {query.pivot.table.text}", query.words))
            if select := pivot_as_select(self.grammar, query.pivot, given, unresolved.columns):
                return self.of_sql(scope, select)
            unresolved.reason = "a pivot of a form that is not understood"
        return unresolved

    def of_from_item(self, scope: Scope, item: FromItem, words: frozenset[str]) -> RowSet:
        found = None
        renames_columns = item.rest.startswith("(")  # as in `orders as o (a, b)`
        if not item.rest or renames_columns:
            found = self.of_query(scope, item.query) if item.query else self._named(scope, item)
        if found and not item.rest:
            return found
        written = f"{item.text} {item.alias} {item.rest}"
        if item.name and not item.rest:
            reason = f"{item.text} is not in this project"
        else:
            reason = f"the rows come from {shorten(written)}, which cannot be followed"
        sql = scope.standalone(f"select * from {written}", words)
        named = partial(columns_of_item, self.grammar, item)
        is_values_list = item.query is not None and item.query.is_values
        return UnresolvedRows(scope, item.line, sql, reason, is_values_list, found, named)

    def _named(self, scope: Scope, item: FromItem) -> RowSet | None:
        """What a name stands for: the nearest CTE, else a parent, else the project's one table so named."""
        name = tuple(part.lower() for part in item.name)
        level: Scope | None = scope
        while level and len(name) == 1:
            for at, cte in enumerate(level.ctes):
                if cte.name.lower() != name[0]:
                    continue
                if level.outer is None:  # the outermost scope has only the ephemeral parents
                    return self._ephemeral(level.node, name[0])
                return self._cte(level, at)
            level = level.outer
        if parent := self._parents_by_name(scope.node).get(item.text):
            return self.of_table(parent)
        if not name:
            return None
        found = [node for node in self._by_alias.get(name[-1], ()) if _is_named(node, name)]
        if len({node.relation_name for node in found}) != 1:
            return None
        return self.of_table(found[0])

    def _parents_by_name(self, node: Node) -> dict[str, Node]:
        """The parents that have rows, by the text that their `ref` or `source` gives."""
        if node.unique_id not in self._parents:
            named = self._parents[node.unique_id] = {}
            for parent_id in node.parents:
                parent = self.inspector.manifest.nodes[parent_id]
                if parent.relation_name and parent.kind != "function":
                    named.setdefault(self.inspector.relation_of(parent).render(), parent)
        return self._parents[node.unique_id]

    def _cte(self, scope: Scope, at: int) -> RowSet:
        cte = scope.ctes[at]
        if id(cte) not in self._ctes:
            self._ctes[id(cte)] = cte, self._resolve_cte(scope, at)
        return self._ctes[id(cte)][1]

    def _resolve_cte(self, scope: Scope, at: int) -> RowSet:
        cte = scope.ctes[at]
        scope = replace(scope, place=f"{scope.node.label}.{cte.name}")
        inner = None
        if cte.unresolved_because != _RECURSIVE:
            visible = scope.ctes[:at]
            if scope.recursive:
                visible += (replace(cte, unresolved_because=_RECURSIVE),)
            inner = self.of_query(replace(scope, ctes=visible), cte.query)
            if not cte.unresolved_because:
                return inner
        sql = scope.standalone(f"select * from {cte.written_name}", [cte.name.lower()])
        named = partial(columns_of_cte, self.grammar, cte)
        return UnresolvedRows(scope, cte.line, sql, cte.unresolved_because, cte.query.is_values, inner, named)

    def _ephemeral(self, reader: Node, name: str) -> RowSet:
        parents = (compiled.node for compiled in self.compile(reader).ephemerals)
        return self.of_body(next(node for node in parents if (EPHEMERAL_PREFIX + node.alias).lower() == name))

    @cached_property
    def _by_alias(self) -> dict[str, list[Node]]:
        index: dict[str, list[Node]] = {}
        for node in self.inspector.manifest.nodes.values():
            if node.relation_name and not node.is_test and node.kind != "function":
                index.setdefault(node.alias.lower(), []).append(node)
        return index

    def builder_of(self, source: Node) -> Node | None:
        """The seed or model whose table a source names."""
        name = tuple(part.lower() for part in (source.database, source.schema, source.alias) if part)
        same = self._by_alias.get(source.alias.lower(), ())
        return next((node for node in same if not isinstance(node, Source) and _is_named(node, name)), None)

    def sources_naming(self, node: Node) -> list[Node]:
        """The sources that name the table of a seed or model."""
        same = self._by_alias.get(node.alias.lower(), ())
        return [other for other in same if isinstance(other, Source) and self.builder_of(other) is node]

    def built_columns(self, node: Node) -> list[str]:
        inspector = self.inspector
        relation = inspector.relation_of(node)
        if not inspector.is_offline:
            with suppress(DatabaseError):
                rows = inspector.query(f"select * from {relation.render()} limit 0")
                if len(rows.types) == len(rows.columns):
                    self.adapter.note_columns(relation, zip(rows.columns, rows.types, strict=True))
                return list(rows.columns)
        seen = inspector.offline_compiler.warehouse.seen(relation) if inspector.is_offline else None
        return [name for name, _ in seen.columns] if seen else []

    def inferred_columns(self, node: Node) -> list[str] | None:
        self.unbuilt_columns(node)
        return self._inferred.get(node.unique_id)

    def unbuilt_columns(self, node: Node) -> list[str]:
        # Parents first and in a loop: a project can be deeper than Python's stack.
        pending = [] if node.unique_id in self._unbuilt else [node]
        while pending:
            parents = [self.inspector.manifest.nodes[parent_id] for parent_id in pending[-1].parents]
            unknown = [parent for parent in parents if not self._has_known_columns(parent)]
            if unknown:
                pending += unknown
                continue
            ready = pending.pop()
            if ready.unique_id not in self._unbuilt:
                documented = list(ready.columns)
                self._unbuilt[ready.unique_id] = documented  # in case it reads itself
                declared, are_all = self._declared_columns(ready)
                self._unbuilt[ready.unique_id] = declared or documented
                if are_all:
                    self._inferred[ready.unique_id] = declared
        return self._unbuilt[node.unique_id]

    def _has_known_columns(self, node: Node) -> bool:
        if node.unique_id in self._unbuilt:
            return True
        return bool(node.relation_name and self.of_table(node).built_columns)

    def _declared_columns(self, node: Node) -> tuple[list[str], bool]:
        """The columns by the node's file, and whether its relation would have no others."""
        if isinstance(node, Source) and (builder := self.builder_of(node)):
            table = self.of_table(builder)
            return table.columns, table.has_all_columns
        try:
            if isinstance(node, Seed):
                return self._seed_columns(node), True
            if not isinstance(node, Source) and node.language == "sql":
                body = self.of_body(node)
                # A snapshot's table has columns that its SQL does not select.
                is_certain = node.kind != "snapshot" and node.unique_id not in self.lacking_columns
                are_named = not any(map(_STAND_IN_NAME.search, body.columns))
                return body.columns, body.has_all_columns and is_certain and are_named
        except (DatabaseError, ProjectError, TemplateError):
            pass
        return [], False

    def _seed_columns(self, node: Seed) -> list[str]:
        names = self.seed(node).columns
        quoted = node.raw_config.get("quote_columns")
        if self.adapter.quote_seed_columns if quoted is None else quoted:
            return list(names)
        return [self.grammar.name_of(exp.to_identifier(name, quoted=False)) for name in names]

    def columns_of(self, sql: str) -> list[str]:
        if self.inspector.is_offline:
            return []
        try:
            return list(self.inspector.query(f"{sql} limit 0").columns)
        except DatabaseError:
            return []

    def seed(self, node: Node) -> SeedTable:
        return read_seed_file(self.inspector.workspace, node)


def _is_named(node: Node, name: tuple[str, ...]) -> bool:
    """Whether `name`, such as ("orders",) or ("main", "orders"), is the end of the node's full name."""
    own = (node.database, node.schema, node.alias)
    return all(not part or part.lower() == asked for part, asked in zip(own[::-1], name[::-1], strict=False))
