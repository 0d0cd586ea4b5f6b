"""How `ls` names a node."""

from __future__ import annotations

from minidbt.resources.nodes import Node


def selector_name(node: Node) -> str:
    """Text that `--select` takes for this node."""
    if node.kind == "unit_test" and node.version is not None:
        return f"unit_test:{node.package}.{node.name}_v{node.version}"
    if node.kind in ("source", "exposure", "metric", "semantic_model", "saved_query", "unit_test"):
        return f"{node.kind}:{node.package}.{node.label}"
    return ".".join(node.fqn)
