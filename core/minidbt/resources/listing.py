"""From a node to a selector for it."""

from __future__ import annotations

import re
from collections import Counter
from functools import cached_property

from minidbt.resources.manifest import Manifest
from minidbt.resources.nodes import Node, UnitTest

_SELECTED_BY_KIND = ("source", "exposure", "metric", "semantic_model", "saved_query", "unit_test")


def selector_name(node: Node) -> str:
    """As `ls` prints it."""
    if isinstance(node, UnitTest):
        return f"unit_test:{node.package}.{node.versioned_name}"
    if node.kind in _SELECTED_BY_KIND:
        return f"{node.kind}:{node.package}.{node.label}"
    return ".".join(node.fqn)


class Selectors:
    """The shortest selector that names a node and no other."""

    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest

    def of(self, node: Node, shape: str = "{}") -> str:
        """A selector for the node. `shape` places graph operators round it, as in `+{}`."""
        if node.kind in _SELECTED_BY_KIND:
            parts = [selector_name(node).replace(f":{self._manifest.project_name}.", ":", 1)]
        elif self._uses[node.name] == 1:
            parts = [node.name]
        else:
            parts = [selector_name(node), f"file:{node.file.rpartition('/')[2]}"]
        # A space or a comma would end the selector; a wildcard for one character stands in.
        return ",".join(shape.format(re.sub(r"[ ,]", "?", part)) for part in parts)

    @cached_property
    def _uses(self) -> Counter[str]:
        """How many things each bare name would select: nodes, and also folders and packages."""
        named = [node for node in self._manifest.nodes.values() if node.kind not in _SELECTED_BY_KIND]
        folders = {part for node in named for part in node.fqn[:-1]}
        return Counter([*(node.name for node in named), *folders])
