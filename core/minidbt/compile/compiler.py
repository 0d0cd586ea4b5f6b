"""From a node to SQL that can run."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from minidbt.compile.sql_text import split_for_ctes, without_final_semicolon
from minidbt.context.run_context import RunContext
from minidbt.context.test_arguments import call_test
from minidbt.errors import DatabaseError, MinidbtError, did_you_mean
from minidbt.resources.compiled import Compiled
from minidbt.resources.nodes import (
    EPHEMERAL_PREFIX,
    Analysis,
    DataTest,
    Function,
    Node,
    Signature,
    generic_test_of,
    is_generic_test,
)
from minidbt.sql.dialects import Syntax

_UNDEFINED = r"'(\w+)' is undefined"


class Compiler:
    """Renders each ephemeral model only once, so one instance must not outlive a run or a preview."""

    def __init__(self) -> None:
        self._ephemerals: dict[str, tuple[Compiled, list[Node]]] = {}

    def compile(self, context: RunContext) -> Compiled:
        """The SQL of the context's node, with its ephemeral ancestors as CTEs."""
        compiled = self._with_ancestors(context)
        node = context.node
        if isinstance(node, Function) and node.overloads:
            overloads = [self._with_ancestors(context.for_node(each)) for each in overload_nodes(node)]
            return dataclasses.replace(compiled, overloads=tuple(overloads))
        return compiled

    def _with_ancestors(self, context: RunContext) -> Compiled:
        own = render(context)
        ctes = self._ancestors(context)
        return with_ctes(own, ctes, context.adapter.syntax) if ctes else own

    def _ancestors(self, context: RunContext) -> list[Compiled]:
        """The ephemeral ancestors, parents first. As in dbt, a microbatch's filter does not apply in them."""
        ordered: dict[str, Compiled] = {}
        stack = context.take_ephemerals()[::-1]
        while stack:
            node = stack[-1]
            if node.unique_id not in self._ephemerals:
                inner = context.for_node(node)
                try:
                    self._ephemerals[node.unique_id] = render(inner), inner.take_ephemerals()
                except MinidbtError:
                    context.activity.note_broken_ephemeral(node)
                    raise
            compiled, parents = self._ephemerals[node.unique_id]
            waiting = [parent for parent in parents if parent.unique_id not in ordered]
            if waiting:
                stack.extend(reversed(waiting))
            else:
                stack.pop()
                ordered.setdefault(node.unique_id, compiled)
        return list(ordered.values())


def overload_nodes(function: Function) -> list[Function]:
    """The function as each of its overloads sees it: with that one's code and signature."""
    nodes = []
    for overload in function.overloads:
        returns = overload.signature.returns or function.signature.returns
        node = replace(
            function,
            raw_code=overload.raw_code,
            file=overload.file,
            line=overload.line,
            signature=Signature(overload.signature.arguments, returns),
            description=overload.description or function.description,
        )
        nodes.append(node)
    return nodes


def render(context: RunContext) -> Compiled:
    """The node's own text, without its ephemeral parents."""
    node = context.node
    if node.mistakes and (unreadable := node.unreadable):
        raise unreadable.error()
    try:
        text, line_in_code = _rendered_code(context)
    except MinidbtError as error:
        if unknown := re.match(_UNDEFINED, error.message):
            error.hint = error.hint or did_you_mean(unknown[1], context.known_names())
        if error.path is None:
            error.path = node.file
            lines_down = 0 if is_generic_test(node) else (error.line or 1) - 1
            error.line = node.line + lines_down
        raise
    sql = text
    if not isinstance(node, Analysis) and node.language == "sql":
        sql = without_final_semicolon(text, context.adapter.syntax)

    def source_line(line: int) -> int:
        return node.line + line_in_code(line) - 1

    def origin(line: int) -> tuple[str, int]:
        return node.file, source_line(line)

    return Compiled(node, sql=sql, body=sql, source_line=source_line, origin=origin)


def _rendered_code(context: RunContext) -> tuple[str, Callable[[int], int]]:
    """The text, and for each of its lines, the line of the node's code that gave it."""
    node = context.node
    if isinstance(node, DataTest) and node.test:
        return str(call_test(context, node.test)), lambda line: 1
    if node.is_python_model:
        return node.raw_code, lambda line: line
    rendered = context.render(node.raw_code)
    return rendered.text, rendered.source_line


def with_ctes(own: Compiled, ctes: Sequence[Compiled], syntax: Syntax) -> Compiled:
    """The query with `ctes` put first, and a map from its lines to each one's source."""
    before, after = split_for_ctes(own.body, syntax)
    definitions = ", ".join(f"{EPHEMERAL_PREFIX}{cte.node.alias} as (\n{cte.body}\n)" for cte in ctes)
    first = before.count("\n") + 1  # the line on which the first CTE opens

    def origin(line: int) -> tuple[str, int] | None:
        if line > first:
            for cte in ctes:
                height = cte.body.count("\n") + 1
                if line - first <= height:
                    return cte.origin(max(line - first, 1))
                line -= height + 1
        return own.origin(line)

    return Compiled(own.node, before + definitions + after, own.body, tuple(ctes), own.source_line, origin)


def place_error(error: DatabaseError, compiled: Compiled) -> DatabaseError:
    """Point a database error at the source line behind the SQL that it names."""
    if error.path is None and (place := _source_place(error, compiled)):
        error.path, error.line = place
    test = generic_test_of(compiled.node)
    if test is None:
        return error.at(compiled.node.file, None)
    column = test.column_name
    if column and column[0].isalnum() and "syntax error" in error.message.lower():
        error.hint = error.hint or f"If '{column}' is a column's name, give it `quote: true`."
    return error.at(compiled.node.file, compiled.node.line)


def _source_place(error: DatabaseError, compiled: Compiled) -> tuple[str, int] | None:
    """The file and line to blame, if the statement that failed holds the compiled SQL."""
    if not error.sql or compiled.sql not in error.sql:
        return None
    line: int | None
    if error.sql_line:
        lines_before = error.sql.count("\n", 0, error.sql.index(compiled.sql))
        line = error.sql_line - lines_before
    else:
        line = _line_named(error, compiled)
    if not line:
        return None
    # The warehouse may point into the `create table ... as (` that we wrapped round the query.
    last_line = compiled.sql.rstrip().count("\n") + 1
    return compiled.origin(min(max(line, 1), last_line))


def _line_named(error: DatabaseError, compiled: Compiled) -> int | None:
    """For an error with no position: the line that holds the name in its message, if only one does."""
    name = re.search(r'"([^"\n]+)"|: ([\w.]+)$', error.message.partition("\n")[0])
    if name is None:
        return None
    word = re.compile(rf"(?<!\w){re.escape(name[1] or name[2])}(?!\w)")
    lines = [number for number, text in enumerate(compiled.sql.split("\n"), 1) if word.search(text)]
    return lines[0] if len(lines) == 1 else None
