"""Fails a node for a mistake that the parser found in it, at the moment when that would do harm."""

from __future__ import annotations

from minidbt.context.macros.relations import is_incremental, should_full_refresh
from minidbt.context.run_context import RunContext
from minidbt.resources.nodes import Occasion


def refuse_mistakes(context: RunContext) -> None:
    """Raise the first of the node's mistakes that matters to this build."""
    node = context.node
    for mistake in node.mistakes:
        if _applies_now(context, mistake.occasion):
            raise mistake.error()
    if node.is_microbatch:
        # Without its parent's event_time, every batch would read all of that parent's rows.
        for parent in node.parents:
            for mistake in context.workspace.manifest.nodes[parent].mistakes:
                if mistake.occasion == "batches":
                    raise mistake.error()


def _applies_now(context: RunContext, occasion: Occasion) -> bool:
    match occasion:
        case "compile" | "build" | "start":
            return True
        case "increment":
            return is_incremental(context)
        case "rebuild":
            return _has_table(context) and not should_full_refresh(context)
        case "full refresh":
            return _has_table(context) and should_full_refresh(context)
        case "batches":
            return context.node.is_microbatch


def _has_table(context: RunContext) -> bool:
    existing = context.existing(context.this)
    return existing is not None and existing.is_table
