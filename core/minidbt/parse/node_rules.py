"""Refuses a configured node that breaks one of dbt's rules, at the line where the fault was written."""

from __future__ import annotations

from collections.abc import Sequence

from minidbt.context.parse_context import ParseContext
from minidbt.errors import ProjectError
from minidbt.parse.config_rules import config_errors
from minidbt.parse.configs import Layer
from minidbt.parse.constraint_rules import constraint_faults
from minidbt.parse.parsed import Patch
from minidbt.parse.parser import Parser
from minidbt.resources.nodes import Model, Node, Seed


def broken_rule(
    parser: Parser, context: ParseContext, node: Node, patch: Patch | None, own: Sequence[Layer]
) -> ProjectError | None:
    """The first fault of a node. Its code and hooks have been rendered in `context`, and nothing else."""
    for error in config_errors(context, node):
        return error.at(*parser.location_of_config(node, own, error.key))
    if patch and isinstance(node, Model):
        for fault in constraint_faults(node):
            location = parser.location_in_entry(patch.file, patch.line, fault.key)
            return ProjectError(fault.message, *location, fault.hint)
    capture = context.capture
    if isinstance(node, Seed) and (capture.refs or capture.sources or capture.metrics):
        key = "post-hook" if node.config.post_hooks else "pre-hook"
        message = f"A hook of the seed '{node.name}' calls ref, source or metric."
        hint = "A seed cannot depend on other nodes. For its own table, use {{ this }}."
        return ProjectError(message, *parser.location_of_config(node, own, key), hint)
    return None
