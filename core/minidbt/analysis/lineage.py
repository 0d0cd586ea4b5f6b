"""Where a column comes from and where it goes. Only the models on its way are compiled and read."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from sqlglot import exp

from minidbt.analysis.expressions import own_columns
from minidbt.analysis.grammar import NotUnderstood
from minidbt.analysis.outline import shorten
from minidbt.analysis.resolver import ProjectResolver
from minidbt.analysis.rowsets import NodeTable, RowSet, SetOperation, UnresolvedRows
from minidbt.analysis.select import FromSource, Select, ambiguous
from minidbt.errors import DatabaseError, MinidbtError, ProjectError, TemplateError, UsageError, did_you_mean
from minidbt.resources.findings import ColumnLineage, ColumnLink, ColumnSources
from minidbt.resources.nodes import Node, Snapshot, Source

if TYPE_CHECKING:
    from minidbt.compile.inspector import Inspector

_Column = tuple[str, str]  # a node's id, and a name
ROWS = "*"  # in place of a column, for what `count(*)` is made from
_UNREADABLE = (NotUnderstood, DatabaseError, ProjectError, TemplateError)


class _Derivation(NamedTuple):
    """How a node makes one of its columns."""

    parents: list[_Column]  # the columns of other nodes that go into it
    expression: str = ""  # the last one that it goes through; empty if it is only passed on
    gaps: tuple[str, ...] = ()  # where in the node, and why, it could not be followed


def column_names(inspector: Inspector, node: Node) -> list[str]:
    """The columns that a node's SQL selects now, even if it has not been built."""
    return _LineageReader(inspector).columns(node)


def lineage(inspector: Inspector, node: Node, column: str) -> ColumnLineage:
    """All the columns that one column is made from, and all that are made from it."""
    reader = _LineageReader(inspector)
    names = reader.columns(node)
    name = next((name for name in names if name.lower() == column.lower()), None)
    if name is None and not reader.has_all_columns(node) and reader.is_offline:
        name = column
    if name is None:
        raise UsageError(f"'{node.label}' has no column '{column}'.", hint=did_you_mean(column, names))
    start = node.unique_id, name
    upstream = tuple(reader.tree(start, reader.parents))
    expression = reader.derivation(start).expression
    gaps = reader.gaps(start, upstream)
    downstream = tuple(reader.tree(start, reader.uses))
    return ColumnLineage(upstream, downstream, expression, gaps)


def column_sources(inspector: Inspector, node: Node) -> list[ColumnSources]:
    """For each column of a node, the columns furthest upstream that it is made from."""
    reader = _LineageReader(inspector)
    found = []
    for name in reader.columns(node):
        start = node.unique_id, name
        links = tuple(reader.tree(start, reader.parents))
        ends = tuple(link for link in links if not reader.parents((link.unique_id, link.column)))
        found.append(
            ColumnSources(name, reader.derivation(start).expression, ends, reader.gaps(start, links))
        )
    if (found or reader.is_offline) and not reader.has_all_columns(node):
        found.append(ColumnSources("*", "", (), (f"{node.label}: not all of its columns are known",)))
    return found


class _LineageReader:
    def __init__(self, inspector: Inspector) -> None:
        self.resolver = ProjectResolver(inspector)
        self.manifest = inspector.manifest
        inspector.allow_offline(self.resolver.inferred_columns)
        inspector.try_connecting()
        self.is_offline = inspector.is_offline
        self._unreadable: dict[str, str] = {}  # by id, why a node's SQL cannot be read
        self._made: dict[tuple[RowSet, str], _Derivation] = {}
        self._uses: dict[str, dict[_Column, list[_Column]]] = {}

    def body(self, node: Node) -> RowSet | None:
        has_sql = node.kind in ("model", "snapshot", "analysis") and node.language == "sql"
        if not has_sql or node.unique_id in self._unreadable:
            return None
        try:
            return self.resolver.of_body(node)
        except _UNREADABLE as problem:
            reason = problem.message if isinstance(problem, MinidbtError) else str(problem)
            self._unreadable[node.unique_id] = reason.partition("\n")[0].rstrip(".")
            return None

    def columns(self, node: Node) -> list[str]:
        rowset = self._rowset_with_columns(node)
        return rowset.columns if rowset else list(node.columns)

    def has_all_columns(self, node: Node) -> bool:
        rowset = self._rowset_with_columns(node)
        if rowset is self.body(node) and node.unique_id in self.resolver.lacking_columns:
            return False
        return rowset is not None and rowset.has_all_columns

    def gaps(self, start: _Column, upstream: Sequence[ColumnLink]) -> tuple[str, ...]:
        columns = [start, *((link.unique_id, link.column) for link in upstream)]
        return tuple(dict.fromkeys(gap for column in columns for gap in self.derivation(column).gaps))

    def _rowset_with_columns(self, node: Node) -> RowSet | None:
        body = self.body(node)
        has_table = node.relation_name and node.kind != "function"
        table = self.resolver.of_table(node) if has_table else None
        # A snapshot's table has columns that its SQL does not select.
        preferred = [table, body] if isinstance(node, Snapshot) else [body, table]
        for rowset in preferred:
            if rowset and rowset.columns:
                return rowset
        return None

    def tree(self, start: _Column, neighbours: Callable[[_Column], list[_Column]]) -> Iterator[ColumnLink]:
        """Depth first, each column once: a project's paths can be exponentially many."""
        seen = {_folded(start)}
        pending = [(column, 1) for column in reversed(neighbours(start))]
        while pending:
            column, depth = pending.pop()
            if _folded(column) not in seen:
                seen.add(_folded(column))
                yield ColumnLink(*column, depth, self.derivation(column).expression)
                pending += [(neighbour, depth + 1) for neighbour in reversed(neighbours(column))]

    def derivation(self, column: _Column) -> _Derivation:
        unique_id, name = column
        node = self.manifest.nodes[unique_id]
        if isinstance(node, Source) and (builder := self.resolver.builder_of(node)):
            return _Derivation([(builder.unique_id, name)])
        body = self.body(node)
        if reason := self._unreadable.get(unique_id):
            return _Derivation([], gaps=(f"{node.label}: {reason}",))
        if body is None:
            return _Derivation([])
        spelling = ROWS if name == ROWS else body.possible_column(name)
        if not spelling and unique_id in self.resolver.lacking_columns:
            return _Derivation([], gaps=(f"{node.label}: its template needs columns that are not known",))
        if not spelling:
            return _Derivation([])
        return self._within(body, spelling, node)

    def parents(self, column: _Column) -> list[_Column]:
        return self.derivation(column).parents

    def uses(self, column: _Column) -> list[_Column]:
        unique_id = column[0]
        sources = self.resolver.sources_naming(self.manifest.nodes[unique_id])
        readers = [*self.manifest.children[unique_id], *(source.unique_id for source in sources)]
        return [use for reader in readers for use in self._uses_by(reader, column)]

    def _uses_by(self, unique_id: str, column: _Column) -> list[_Column]:
        uses = self._uses_in(unique_id).get(_folded(column), [])
        node = self.manifest.nodes[unique_id]
        if uses or node.kind not in ("model", "snapshot") or self.has_all_columns(node):
            return uses
        namesake = unique_id, column[1]  # a `*` may pass it on, although it is not among the known columns
        return [namesake] if _folded(column) in map(_folded, self.parents(namesake)) else []

    def _uses_in(self, unique_id: str) -> dict[_Column, list[_Column]]:
        """A node's columns, by each parent's column that goes into them."""
        if unique_id not in self._uses:
            uses = self._uses[unique_id] = {}
            node = self.manifest.nodes[unique_id]
            if node.kind in ("model", "snapshot", "source"):
                for name in self.columns(node):
                    for parent in self.parents((unique_id, name)):
                        uses.setdefault(_folded(parent), []).append((unique_id, name))
        return self._uses[unique_id]

    def _within(self, rowset: RowSet, name: str, node: Node) -> _Derivation:
        """Follows a column through a node's CTEs and subqueries, as far as the columns of other nodes."""
        if isinstance(rowset, NodeTable) or rowset.node.unique_id != node.unique_id:
            return _Derivation([(rowset.node.unique_id, name)])
        if (rowset, name) in self._made:
            return self._made[rowset, name]
        try:
            inputs, expression = _inputs(rowset, name)
            doubts = _doubts(rowset, name)
        except _UNREADABLE as problem:
            inputs = []
            expression = ""
            doubts = [str(problem).splitlines()[0]]
        earlier = [self._within(inner, inner_name, node) for inner, inner_name in inputs]
        if not expression:
            expressions = list(dict.fromkeys(step.expression for step in earlier if step.expression))
            if not isinstance(rowset, SetOperation):  # where each branch has its own
                expressions = expressions[:1]
            expression = "; ".join(expressions)
        parents = list(dict.fromkeys(parent for step in earlier for parent in step.parents))
        gaps = [f"{rowset.place}: {doubt}" for doubt in doubts]
        gaps += [gap for step in earlier for gap in step.gaps]
        self._made[rowset, name] = _Derivation(parents, expression, tuple(dict.fromkeys(gaps)))
        return self._made[rowset, name]


def _inputs(rowset: RowSet, name: str) -> tuple[list[tuple[RowSet, str]], str]:
    """The columns that one column of a rowset is made of, and how, unless it is passed through."""
    if isinstance(rowset, SetOperation):
        branches = [rowset.branches[at] for at in rowset.suppliers]
        if name == ROWS:
            return [(branch, ROWS) for branch in branches], ""
        if not _can_pair_by_position(rowset):
            return [(branch, own) for branch in branches if (own := branch.possible_column(name))], ""
        name = rowset.column(name) or name
        return [(branch, own) for branch in branches if (own := rowset.column_in(branch, name))], ""
    if isinstance(rowset, UnresolvedRows):
        return _behind(rowset, name), ""
    assert isinstance(rowset, Select)
    if name == ROWS:
        return [(source.rowset, ROWS) for source in rowset.sources], ""
    output = rowset.output(name)
    inputs = [
        each for source, column in rowset.references(output.expression) for each in _read(source, column)
    ]
    if rowset.plain_column(output.expression) or not output.text:
        return inputs, ""
    if _counts_rows(output.expression):
        inputs += _inputs(rowset, ROWS)[0]
    for subquery in output.expression.find_all(exp.Subquery):
        inner = rowset.resolver.of_sql(rowset.scope, rowset.grammar.write(subquery.this))
        inputs += [(inner, column) for column in inner.columns]
    alias = rf"\s+as\s+\W?{re.escape(output.name)}\W?$"
    return inputs, shorten(re.sub(alias, "", output.text, flags=re.IGNORECASE), 120)


def _can_pair_by_position(union: SetOperation) -> bool:
    return all(branch.has_all_columns for branch in union.branches)


def _doubts(rowset: RowSet, name: str) -> list[str]:
    """Why `_inputs` may lack some, when the columns of a table are not known."""
    if name == ROWS:
        return []
    if isinstance(rowset, SetOperation) and not (rowset.by_name or _can_pair_by_position(rowset)):
        return ["not all columns of its branches are known, so they were paired by name"]
    if not isinstance(rowset, Select):
        return []
    unknown = [source for source in rowset.sources if not source.has_all_columns]
    unplaced = [column.name for column in own_columns(rowset.output(name).expression) if not column.table]
    return [ambiguous(column, unknown) for column in unplaced] if len(unknown) > 1 else []


def _counts_rows(expression: exp.Expr) -> bool:
    """Whether it has a `count(*)` outside its subqueries."""
    counts = expression.find_all(exp.Count)
    return any(not count.find_ancestor(exp.Subquery) and not count.find(exp.Column) for count in counts)


def _behind(rowset: UnresolvedRows, name: str) -> list[tuple[RowSet, str]]:
    """The column that a list of names, as in `orders as o (a, b)`, has renamed."""
    if rowset.is_values_list:
        return []
    inner = rowset.renamed
    if inner is None:
        raise NotUnderstood(rowset.reason)
    if name == ROWS:
        return [(inner, ROWS)]
    own = rowset.column(name)
    if not own or len(inner.columns) != len(rowset.columns):
        raise NotUnderstood(rowset.reason)
    return [(inner, inner.columns[rowset.columns.index(own)])]


def _read(source: FromSource, column: str) -> list[tuple[RowSet, str]]:
    """A lateral item, such as `unnest(tags)`, is made from the columns that it names."""
    select = source.select
    rowset = source.rowset
    if isinstance(rowset, UnresolvedRows) and not rowset.renamed and source.position:
        named = select.grammar.parse(f"select 1 from t, {source.item.text}").find_all(exp.Column)
        earlier = [
            pair
            for pair in select.references(*map(select.resolve, named))
            if pair[0].position < source.position
        ]
        if earlier:
            return [each for pair in earlier for each in _read(*pair)]
    return [(rowset, column)]


def _folded(column: _Column) -> _Column:
    return column[0], column[1].lower()
