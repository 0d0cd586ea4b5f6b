"""A node's SQL, and where each of its lines came from."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from minidbt.resources.nodes import Node


@dataclass(frozen=True, slots=True)
class Compiled:
    node: Node
    sql: str  # ready to run: the ephemeral parents are in it as CTEs
    body: str  # the node's own text, which names an ephemeral parent `__dbt__cte__<alias>`
    ephemerals: tuple[Compiled, ...] = ()  # parents first, once each
    # From a line of `body` to a line of `node.file`, both counted from 1.
    source_line: Callable[[int], int] = field(default=lambda line: line, compare=False)
    # From a line of `sql` to the file and line that it came from.
    origin: Callable[[int], tuple[str, int] | None] = field(default=lambda line: None, compare=False)
    overloads: tuple[Compiled, ...] = ()  # of a function
