"""A node's columns from its SQL or its CSV file, for templates that ask for them while offline."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from minidbt.analysis.resolver import ProjectResolver
    from minidbt.compile.inspector import Inspector


def allow_offline(inspector: Inspector) -> None:
    """Let the inspector compile without the warehouse. sqlglot is imported only if a template needs it."""

    @cache
    def resolver() -> ProjectResolver:
        from minidbt.analysis.resolver import ProjectResolver

        return ProjectResolver(inspector)

    inspector.allow_offline(lambda node: resolver().inferred_columns(node))
