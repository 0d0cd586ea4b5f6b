"""Loading a source that is not in the warehouse until a plugin puts it there."""

from __future__ import annotations

from minidbt.context.run_context import RunContext
from minidbt.errors import MinidbtError
from minidbt.resources.nodes import Source

# Commands that only look read what the last of these has loaded.
_LOADING_COMMANDS = ("build", "run", "test", "seed", "snapshot", "run-operation", "freshness")


def ensure_loaded(context: RunContext, source: Source) -> None:
    load = context.adapter.source_loader(source)
    if load is None or context.request.command not in _LOADING_COMMANDS or context.connection.read_only:
        return
    try:
        load(context.connection, context.invocation.id)
    except MinidbtError as error:
        raise error.at(source.file, source.line) from None
    table = context.adapter.relation_of(source).incorporate(type="table")
    context.invocation.relations.add(context.adapter, table)
