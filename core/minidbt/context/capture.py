"""What parsing learns from a template."""

from __future__ import annotations

from msgspec import Struct, field

from minidbt.errors import Problem
from minidbt.events import Logged
from minidbt.resources.nodes import Json, Ref
from minidbt.templating.values import EnvironmentReads


class Capture(Struct):
    """What a template declared, and what it read, while it was parsed."""

    configs: list[Json] = field(default_factory=list)
    refs: list[Ref] = field(default_factory=list)
    sources: list[tuple[str, str]] = field(default_factory=list)
    metrics: list[str] = field(default_factory=list)
    functions: list[Ref] = field(default_factory=list)
    macros: dict[str, None] = field(default_factory=dict)  # those that it called itself, in order
    depth: int = 0  # of macro calls, at this moment
    undefined: list[tuple[str | None, str]] = field(default_factory=list)  # in `config`: keys, and names
    warnings: list[Problem] = field(default_factory=list)
    logs: list[Logged] = field(default_factory=list)  # but for those at the debug level
    environment: EnvironmentReads = field(default_factory=dict)
    stored: Json = field(default_factory=dict)  # what it gave `store_result`, for `load_result` to hand back
    requires_vars: bool = False  # a missing var is an error now, as the template is not rendered again
    volatile: bool = False  # it read the clock or the command's flags, so it cannot be cached
