"""Where a column comes from and where it goes. Only the models on its way are compiled and read."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from sqlglot import exp

from minidbt.analysis.outline import shorten
from minidbt.analysis.resolver import Catalog
from minidbt.analysis.rowsets import Block, NotUnderstood, Opaque, Stack, Stored
from minidbt.analysis.select import Select, Source
from minidbt.errors import DatabaseError, ProjectError, TemplateError, UsageError, did_you_mean
from minidbt.resources.findings import ColumnLineage, ColumnLink, ColumnSources
from minidbt.resources.nodes import Node

if TYPE_CHECKING:
    from minidbt.compile.inspector import Inspector

_Column = tuple[str, str]  # a node's id, and a name
_Making = tuple[dict[_Column, None], str]  # the parents' columns in order, and the last expression
ROWS = "*"  # in place of a column, for what `count(*)` is made from
_UNREADABLE = (NotUnderstood, DatabaseError, ProjectError, TemplateError)


def column_names(inspector: Inspector, node: Node) -> list[str]:
    return _Reader(inspector).columns(node)


def lineage(inspector: Inspector, node: Node, column: str) -> ColumnLineage:
    reader = _Reader(inspector)
    names = reader.columns(node)
    name = next((name for name in names if name.lower() == column.lower()), None)
    if name is None:
        raise UsageError(f"'{node.label}' has no column '{column}'.", hint=did_you_mean(column, names))
    start = node.unique_id, name
    upstream, expression = tuple(reader.tree(start, reader.parents)), reader.making(start)[1]
    gaps = tuple(reader.gaps)
    return ColumnLineage(upstream, tuple(reader.tree(start, reader.uses)), expression, gaps)


def column_sources(inspector: Inspector, node: Node) -> list[ColumnSources]:
    reader, found = _Reader(inspector), []
    for name in reader.columns(node):
        links = reader.tree((node.unique_id, name), reader.parents)
        ends = tuple(link for link in links if not reader.parents((link.unique_id, link.column)))
        found.append(ColumnSources(name, reader.making((node.unique_id, name))[1], ends))
    return found


class _Reader:
    def __init__(self, inspector: Inspector) -> None:
        self.catalog, self.manifest = Catalog(inspector), inspector.manifest
        self.gaps: dict[str, None] = {}  # where and why it could not go on
        self._made: dict[tuple[Block, str], _Making] = {}
        self._uses: dict[str, dict[_Column, list[_Column]]] = {}

    def body(self, node: Node) -> Block | None:
        has_sql = node.kind in ("model", "snapshot", "analysis") and node.language == "sql"
        try:
            return self.catalog.body(node) if has_sql else None
        except _UNREADABLE:
            return None

    def columns(self, node: Node) -> list[str]:
        """Those that its SQL selects now, even if it has not been built."""
        body = self.body(node)
        stored = self.catalog.stored(node) if node.relation_name else None
        blocks = [stored, body] if node.kind == "snapshot" else [body, stored]
        return next((block.columns for block in blocks if block and block.columns), list(node.columns))

    def tree(self, start: _Column, neighbours: Callable[[_Column], list[_Column]]) -> Iterator[ColumnLink]:
        """Depth first, each column once: a project's paths can be exponentially many."""
        seen = {_folded(start)}
        pending = [(column, 1) for column in reversed(neighbours(start))]
        while pending:
            column, depth = pending.pop()
            if _folded(column) not in seen:
                seen.add(_folded(column))
                yield ColumnLink(*column, depth, self.making(column)[1])
                pending += [(neighbour, depth + 1) for neighbour in reversed(neighbours(column))]

    def making(self, column: _Column) -> _Making:
        node = self.manifest.nodes[column[0]]
        if node.kind == "source" and (builder := self.catalog.builder_of(node)):
            return {(builder.unique_id, column[1]): None}, ""
        body = self.body(node)
        name = ROWS if column[1] == ROWS else body and body.column(column[1])
        return self._within(body, name, node) if body and name else ({}, "")

    def parents(self, column: _Column) -> list[_Column]:
        return list(self.making(column)[0])

    def uses(self, column: _Column) -> list[_Column]:
        unique_id = column[0]
        sources = self.catalog.sources_naming(self.manifest.nodes[unique_id])
        readers = [*self.manifest.children[unique_id], *(source.unique_id for source in sources)]
        return [use for reader in readers for use in self._uses_in(reader).get(_folded(column), ())]

    def _uses_in(self, unique_id: str) -> dict[_Column, list[_Column]]:
        """A node's columns, by each parent's column that goes into them."""
        if unique_id not in self._uses:
            uses = self._uses[unique_id] = {}
            node = self.manifest.nodes[unique_id]
            for name in self.columns(node) if node.kind in ("model", "snapshot", "source") else ():
                for parent in self.parents((unique_id, name)):
                    uses.setdefault(_folded(parent), []).append((unique_id, name))
        return self._uses[unique_id]

    def _within(self, block: Block, name: str, node: Node) -> _Making:
        if isinstance(block, Stored) or block.node.unique_id != node.unique_id:
            return {(block.node.unique_id, name): None}, ""
        if (block, name) not in self._made:
            try:
                inputs, expression = _inputs(block, name)
            except _UNREADABLE as problem:
                inputs, expression = [], ""
                self.gaps[f"{block.place}: {str(problem).splitlines()[0]}"] = None
            makings = [self._within(inner, inner_name, node) for inner, inner_name in inputs]
            inner_expressions = list(dict.fromkeys(made for _, made in makings if made))
            # Each branch of a union has its own.
            expression = expression or "; ".join(inner_expressions[: None if isinstance(block, Stack) else 1])
            self._made[block, name] = {parent: None for found, _ in makings for parent in found}, expression
        return self._made[block, name]


def _inputs(block: Block, name: str) -> tuple[list[tuple[Block, str]], str]:
    """The columns that one column of a block is made of, and how, unless it is passed through."""
    if isinstance(block, Stack):
        branches = [block.branches[at] for at in block.suppliers]
        if name == ROWS:
            return [(branch, ROWS) for branch in branches], ""
        name = block.column(name) or name
        return [(branch, own) for branch in branches if (own := block.column_in(branch, name))], ""
    if isinstance(block, Opaque):
        return _behind(block, name), ""
    assert isinstance(block, Select)
    if name == ROWS:
        return [(source.block, ROWS) for source in block.sources], ""
    output = block.output(name)
    inputs = [
        each for source, column in block.references(output.expression) for each in _read(source, column)
    ]
    if block.plain_column(output.expression) or not output.text:
        return inputs, ""
    counts = (
        count for count in output.expression.find_all(exp.Count) if not count.find_ancestor(exp.Subquery)
    )
    if any(not count.find(exp.Column) for count in counts):
        inputs += _inputs(block, ROWS)[0]
    catalog = block.catalog
    for subquery in output.expression.find_all(exp.Subquery):
        inner = catalog.block(block.scope, catalog.outline(catalog.write(subquery.this)))
        inputs += [(inner, column) for column in inner.columns]
    alias = rf"\s+as\s+\W?{re.escape(output.name)}\W?$"
    return inputs, shorten(re.sub(alias, "", output.text, flags=re.IGNORECASE), 120)


def _behind(block: Opaque, name: str) -> list[tuple[Block, str]]:
    if block.written_out:
        return []
    if (inner := block.renamed) and name == ROWS:
        return [(inner, ROWS)]
    if inner and (own := block.column(name)) and len(inner.columns) == len(block.columns):
        return [(inner, inner.columns[block.columns.index(own)])]
    raise NotUnderstood(block.what)


def _read(source: Source, column: str) -> list[tuple[Block, str]]:
    """A lateral item, such as `unnest(tags)`, is made from the columns that it names."""
    select, block = source.select, source.block
    if isinstance(block, Opaque) and not block.renamed and source.position:
        named = select.catalog.parse(f"select 1 from t, {source.item.text}").find_all(exp.Column)
        earlier = [
            pair
            for pair in select.references(*map(select.resolve, named))
            if pair[0].position < source.position
        ]
        if earlier:
            return [each for pair in earlier for each in _read(*pair)]
    return [(block, column)]


def _folded(column: _Column) -> _Column:
    return column[0], column[1].lower()
