"""A node's SQL, and where each of its lines came from."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from msgspec import Struct

from minidbt.resources.nodes import Node

# The first three have a basis. With the others, the template was given a stand-in or a guess.
AssumptionKind = Literal[
    "first build", "seen columns", "inferred columns", "columns", "answer", "relation", "target"
]


class Assumption(Struct, frozen=True):
    """What a template was told in place of an answer from the warehouse."""

    kind: AssumptionKind
    text: str  # a clause: "the columns of orders are unknown"

    @property
    def is_unknown(self) -> bool:
        return self.kind not in ("first build", "seen columns", "inferred columns")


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
    assumptions: tuple[Assumption, ...] = ()  # only if it was compiled offline; it must then not be run
