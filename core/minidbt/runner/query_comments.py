"""The project's `query-comment`, rendered for a node."""

from __future__ import annotations

import json
from typing import Any

from msgspec import Struct, ValidationError, convert, field

from minidbt.adapters.base.connection import Connection
from minidbt.adapters.base.query_comments import QueryComment
from minidbt.compile.inspector import inline_node
from minidbt.context.node_objects import NodeObject, node_object
from minidbt.context.run_context import RunContext
from minidbt.errors import MinidbtError, ProjectError
from minidbt.resources.nodes import Json, Macro, Operation
from minidbt.resources.project import Package

_KEY = "query-comment"
_NO_NODE = "master"  # dbt's name for the connection that serves no node


class _Setting(Struct, frozen=True):
    comment: str | None = None
    append: bool | None = None
    job_label: bool = field(default=False, name="job-label")


class _NodeFields(NodeObject):
    """`node` in the comment. As in dbt, a field that its kind of node lacks is empty text."""

    def __missing__(self, key: str) -> str:
        return ""


def query_comment(context: RunContext, connection: Connection) -> QueryComment | None:
    """The comment for the statements of the context's node, in a project that sets one."""
    package = context.workspace.project.package
    written = package.settings[_KEY]
    # A context of its own: it has the root project's macros, and cannot reach the warehouse.
    own = RunContext(
        context.workspace, context.invocation, inline_node(context.workspace, "", "query_comment")
    )
    node = None if isinstance(context.node, Operation) else _NodeFields(node_object(context.node))
    try:
        setting = _read(written)
        if isinstance(written, dict) and "comment" not in written:
            text = _default_text(own, node)
        else:
            text = _rendered(own, package, setting.comment or "", node)
    except MinidbtError as error:
        raise error.at(package.file, package.line_with(_KEY)) from None
    if not text:
        return None
    append = connection.appends_comments if setting.append is None else setting.append
    return QueryComment(text, append, setting.job_label)


def _read(written: Any) -> _Setting:
    try:
        return convert(written if isinstance(written, dict) else {"comment": written}, _Setting, strict=False)
    except ValidationError as error:
        hint = "Write text, null, or a mapping of comment, append and job-label."
        raise ProjectError(f"'{_KEY}' is wrong: {error}.", hint=hint) from None


def _rendered(context: RunContext, package: Package, template: str, node: Json | None) -> str:
    """The template is the body of a macro, so it may end in `return`."""
    source = f"{{% macro query_comment(connection_name, node) %}}{template}{{% endmacro %}}"
    line = package.line_with(_KEY) or 1
    macro = Macro(_KEY, package.name, package.file, package.file, line, source)
    result = context.callable(macro)(node["unique_id"] if node else _NO_NODE, node)
    return "" if result is None else str(result).strip()


def _default_text(context: RunContext, node: Json | None) -> str:
    """With dbt's keys, which tools that read a warehouse's history look for."""
    target = context.workspace.project.target
    fields = {
        "app": "dbt",
        "dbt_version": context.variable("dbt_version"),
        "profile_name": target.profile_name,
        "target_name": target.name,
    }
    return json.dumps(fields | ({"node_id": node["unique_id"]} if node else {"connection_name": _NO_NODE}))
