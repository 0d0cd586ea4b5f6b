"""Searches upstream of a parent table for the keys that it lacks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlglot import exp

from minidbt.analysis.expressions import aggregates, conjuncts, replace_columns
from minidbt.analysis.outline import shorten
from minidbt.analysis.rowsets import Block, NotUnderstood, Opaque, Stack, Stored
from minidbt.analysis.select import Output, Select, Source
from minidbt.debugger.explanations import show_values
from minidbt.debugger.tracing.faults import Finding
from minidbt.debugger.tracing.samples import Values, exists, read, untyped
from minidbt.debugger.tracing.tables.history import skipped
from minidbt.debugger.tracing.tables.in_table import STALE, behind, in_seed_file
from minidbt.debugger.tracing.tables.seed_lines import SEED_CHANGED
from minidbt.errors import DatabaseError


@dataclass
class Search:
    """Without a finding, no table upstream has ever had the keys that are left in `keys`."""

    keys: Values
    finding: Finding | None = None
    path: list[tuple[Block, str]] = field(default_factory=list)


def where_lost(block: Block, column: str, keys: Values) -> Search:
    search = Search(keys)
    # A block that lacks the keys, how a key is made of its columns, and the way there.
    pending: list[tuple[Block, exp.Expr, list[tuple[Block, str]]]] = [(block, _column(column), [])]
    seen: set[tuple[int, exp.Expr]] = set()
    while pending:
        block, key, path = pending.pop()
        if (id(block), key) in seen:
            continue
        seen.add((id(block), key))
        path = [*path, (block, ", ".join(dict.fromkeys(c.name for c in key.find_all(exp.Column))))]
        try:
            step = _step(search, block, key)
        except (NotUnderstood, DatabaseError) as problem:
            step = Finding("unknown", block, str(problem).partition("\n")[0])
        if not isinstance(step, Finding):
            pending += [(upstream, upstream_key, path) for upstream, upstream_key in reversed(step)]
        elif step.cause != "unknown" or search.finding is None:
            search.finding, search.path = step, path
            if step.cause != "unknown":
                break
    return search


def _step(search: Search, block: Block, key: exp.Expr) -> Finding | list[tuple[Block, exp.Expr]]:
    if isinstance(block, Select):
        return _in_select(search, block, key)
    if isinstance(block, Stack):
        branches = [
            (block.branches[at], _in_branch(block, block.branches[at], key)) for at in block.suppliers
        ]
        for branch, branch_key in branches:
            if branch_key and (found := _present(search, branch, branch_key)):
                at = next((at for at in range(len(block.branches)) if at not in block.suppliers), None)
                word, line = (block.operators[at], block.operator_lines[at]) if at else ("limit", block.line)
                sentence = f"The {word} in {block.place} drops {_keys(found.rows)}"
                return Finding("filter", block, sentence, line, _rows_with(branch, branch_key, found))
        return [(branch, branch_key) for branch, branch_key in branches if branch_key]
    if isinstance(block, Opaque) and not block.written_out:
        raise NotUnderstood(block.what)
    if not isinstance(block, Stored):
        return []
    inside = behind(block)
    if inside is None:
        if isinstance(key, exp.Column) and in_seed_file(block, key.name, search.keys):
            raise NotUnderstood(SEED_CHANGED)
        return []
    inner_key = replace_columns(key, lambda column: _column(inside.column(column.name) or column.name))
    if found := _present(search, inside, inner_key):
        return _not_stored(block, inner_key, found, _rows_with(inside, inner_key, found))
    return [(inside, inner_key)]


def _not_stored(table: Stored, key: exp.Expr, keys: Values, evidence: str) -> Finding:
    """Why a table lacks keys that its SQL can select."""
    catalog, node = table.catalog, table.node
    if line := catalog.sample_lines.get(node.unique_id):
        return Finding(
            "filter", table, f"The sample in {table.place} drops {_keys(keys.rows)}", line, evidence
        )
    if node.materialized == "incremental":
        next_run = catalog.inspector.compile(node)
        added = catalog.block(catalog.scope_of(next_run), catalog.outline(next_run.body))
        if not exists(added, _rows_with(added, key, keys)):
            return skipped(table, keys, evidence)
    raise NotUnderstood(STALE)


def _in_select(search: Search, select: Select, key: exp.Expr) -> Finding | list[tuple[Block, exp.Expr]]:
    made = replace_columns(key, lambda column: exp.paren(select.output(column.name).expression))
    output = select.output(next(key.find_all(exp.Column)).name)
    if aggregates(made) or made.find(exp.Window, exp.Query):
        raise NotUnderstood(f"`{shorten(output.text)}` makes the key from other rows")
    inner = made.unnest()
    several = len({source for source, _ in select.references(made)}) > 1
    choices = [inner.this, *inner.expressions] if several and isinstance(inner, exp.Coalesce) else [inner]
    upstream: list[tuple[Block, exp.Expr]] = []
    for choice in choices:
        sources = list(dict.fromkeys(source for source, _ in select.references(choice)))
        if len(sources) > 1 or (choice.find(exp.Column) and not sources):
            raise NotUnderstood(f"`{shorten(output.text)}` makes the key from several tables")
        for source in sources:
            own = replace_columns(choice, lambda column: _column(column.name))
            passes = select.passes_rows_through
            if not passes and (found := _present(search, source.block, own)):
                return _dropped(select, source, choice, found, _rows_with(source.block, own, found))
            if altered := _altered(search, select, source, output, key):
                return altered
            upstream.append((source.block, own))
    return upstream


def _altered(search: Search, select: Select, source: Source, output: Output, key: exp.Expr) -> Finding | None:
    """The expression to blame, if it is given the keys and makes others of them."""
    if not isinstance(key, exp.Column) or select.plain_column(output.expression):
        return None
    adapter, write = select.catalog.adapter, select.write
    text_type = adapter.functions.type_string()
    wanted = Values.of((untyped(row[0]),) for row in search.keys.rows)
    result = adapter.functions.cast(write(output.expression), text_type)
    for owner, name in select.references(output.expression):
        given = adapter.functions.cast(write(owner.column(name)), text_type)
        table = f"from {select.from_clause()}"
        changed = f"{table} where {wanted.condition([given], adapter)}"
        found, _ = read(select, select.standalone(f"select distinct {given} {changed}"))
        # Where it changes every key, it is meant to: the child's keys may be the ones at fault.
        keeps_some = select.standalone(f"select 1 {table} where {given} = {result}")
        if owner is source and len(found) * 2 >= len(wanted.rows) and found and exists(select, keeps_some):
            shown = f"select {write(output.expression)} as changed_key, {source.quoted_alias}.* {changed}"
            sentence = f"In {select.place}, `{shorten(output.text)}` changes the key {show_values(found)}"
            return Finding("expression", select, sentence, output.line, select.standalone(shown))
    return None


def _dropped(select: Select, source: Source, key: exp.Expr, found: Values, evidence: str) -> Finding:
    sql = select.write(key)
    wanted = found.condition([f"({sql})"], select.catalog.adapter)
    remaining, losses = list(found.rows), []
    for what, line, rows in _stages(select, source):
        kept = (
            read(select, select.standalone(f"select distinct {sql} from {rows} {wanted}"))[0] if rows else []
        )
        left = {untyped(value) for (value,) in kept}
        losses.append(([row for row in remaining if untyped(row[0]) not in left], what, line))
        if not (remaining := [row for row in remaining if untyped(row[0]) in left]):
            break
    lost, what, line = max(losses, key=lambda loss: len(loss[0]), default=([], "", 0))
    if not lost:
        raise NotUnderstood("the keys go in and do not come out, though nothing filters them")
    sentence = f"In {select.place}, {what} drops {_keys(lost)}"
    return Finding("filter", select, sentence, select.scope.source_line(line), evidence)


def _stages(select: Select, source: Source) -> Iterator[tuple[str, int, str | None]]:
    """Each thing that can drop rows, in order: its name, its line, and FROM and WHERE for what it keeps."""
    for joined in select.sources[max(source.position, 1) :]:
        what = f"the {joined.item.join.replace(',', 'join')} to {joined.label}"
        yield what, joined.item.line, f"{select.from_clause(joined.position + 1)} where"
    if where := select.clauses.get("where"):
        parts = conjuncts(select.catalog.expression(where.text))
        passed = ""
        for part in parts:
            passed += f"({select.write(select.resolve(part))}) and "
            lines = [node.meta["line"] for node in part.dfs() if "line" in node.meta]
            line = where.line + (min(lines) - 1 if lines and len(parts) > 1 else 0)
            text = where.text if len(parts) == 1 else select.catalog.write(part)
            yield f"the filter `{shorten(text)}`", line, f"{select.from_clause()} where {passed}"
    for word in ("having", "qualify"):
        if clause := select.clauses.get(word):
            yield f"`{word} {shorten(clause.text)}`", clause.line, None
    if "(" in select.parts.distinct:
        yield f"`{shorten(select.parts.distinct)}`", select.parts.items[0].line, None
    if tail := select.clauses.get("tail"):
        yield f"`{shorten(tail.text)}`", tail.line, None


def _present(search: Search, block: Block, key: exp.Expr) -> Values | None:
    """The keys that a block has, if it has most of them. Fewer are left out of the rest of the search."""
    sql = f"({block.catalog.write(key)})"
    wanted = search.keys.condition([sql], block.catalog.adapter)
    rows, _ = read(block, f"select distinct {sql} from {block.from_sql} where {wanted}")
    if len(rows) * 2 >= len(search.keys.rows):
        return Values.of(rows)
    present = {untyped(value) for (value,) in rows}
    if present:
        search.keys = Values.of(row for row in search.keys.rows if untyped(row[0]) not in present)
    return None


def _rows_with(block: Block, key: exp.Expr, keys: Values) -> str:
    wanted = keys.condition([f"({block.catalog.write(key)})"], block.catalog.adapter)
    return f"select * from {block.from_sql}\nwhere {wanted}"


def _in_branch(stack: Stack, branch: Block, key: exp.Expr) -> exp.Expr | None:
    names = {
        c.name: stack.column_in(branch, stack.column(c.name) or c.name) for c in key.find_all(exp.Column)
    }
    if None in names.values():
        return None
    return replace_columns(key, lambda column: _column(str(names[column.name])))


def _column(name: str) -> exp.Column:
    return exp.column(name, quoted=True)


def _keys(rows: Sequence[tuple[Any, ...]]) -> str:
    return f"the {'key' if len(rows) == 1 else 'keys'} {show_values(rows)}"
