"""Files that declare nodes of one name, all of them disabled."""

from __future__ import annotations

from collections.abc import Sequence

from minidbt.errors import ProjectError
from minidbt.parse.load_errors import LoadErrors
from minidbt.parse.parsed import Parsed
from minidbt.resources.nodes import Node


def refuse_ambiguous_enabling(parts: Sequence[Parsed], errors: LoadErrors) -> None:
    """A YAML entry cannot enable one of them, since nothing says which."""
    enabling = [patch for part in parts for patch in part.patches if patch.config.get("enabled") is True]
    if not enabling:
        return
    namesakes: dict[str, list[Node]] = {}
    for part in parts:
        for node in part.nodes:
            namesakes.setdefault(node.name, []).append(node)
    for patch in enabling:
        nodes = namesakes.get(patch.key, ())
        files = [node.file for node in nodes if (node.package, node.kind) == (patch.package, patch.kind)]
        if len(files) > 1 and not any(node.enabled for node in nodes):
            message = (
                f"This entry enables '{patch.key}', but {len(files)} disabled {patch.kind}s have that name."
            )
            hint = f"Enable one in its own file: {', '.join(files)}."
            errors.report(ProjectError(message, patch.file, patch.line, hint))
