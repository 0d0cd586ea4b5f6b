"""What stays the same for every node: the loaded project, and one command's shared state."""

from __future__ import annotations

import threading
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, NamedTuple
from uuid import uuid4

from msgspec import to_builtins

from minidbt.adapters.base.adapter import Adapter
from minidbt.adapters.base.relation import Relation
from minidbt.context.relation_cache import RelationCache
from minidbt.errors import Problem, TemplateError
from minidbt.events import Emit, Warned
from minidbt.resources.manifest import Manifest
from minidbt.resources.nodes import Json
from minidbt.resources.project import Project
from minidbt.resources.request import Request
from minidbt.resources.warning_policy import WarningPolicy, warning_name
from minidbt.templating.macros import MacroTable
from minidbt.templating.templates import Templates

NameTable = Mapping[str, Callable[[Any], Any]]  # for each of dbt's context names, from a context to its value


class NameTables(NamedTuple):
    parse_time: NameTable
    run_time: NameTable


@dataclass(frozen=True, eq=False)
class Workspace:
    """A loaded project, with all that is needed to render its templates. Any number of commands share it."""

    project: Project
    adapter: Adapter
    templates: Templates
    macros: MacroTable
    names: NameTables
    manifest: Manifest  # has no nodes yet while parsing

    @cached_property
    def variables(self) -> dict[str, Json]:
        return {package.name: self.project.variables(package) for package in self.project.packages}

    @cached_property
    def target_values(self) -> Json:
        return self.adapter.target_values()


@dataclass(eq=False)
class Invocation:
    """What the nodes of one command share, across threads."""

    request: Request
    emit: Emit = lambda event: None
    id: str = field(default_factory=lambda: str(uuid4()))
    started_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    selected: Collection[str] = ()  # in order
    deferred: Mapping[str, Relation] = field(default_factory=dict)  # where --defer sends a `ref`
    relations: RelationCache = field(default_factory=RelationCache)
    one_at_a_time: threading.Lock = field(default_factory=threading.Lock)  # for nodes that would conflict
    _told: set[Problem] = field(default_factory=set)
    _graph: tuple[Manifest, Json] | None = None
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def graph(self, manifest: Manifest) -> Json:
        """One dictionary for the whole command: packages keep their own state in it."""
        from minidbt.resources.dbt_shape import SECTIONS, node_dict
        from minidbt.resources.derived import DerivedFields

        with self._lock:
            if self._graph is None or self._graph[0] is not manifest:
                graph: Json = {section: {} for section in SECTIONS.values()}
                derived = DerivedFields(manifest)
                for node in manifest.nodes.values():
                    shape = node_dict(node)
                    derived.add(shape, node)
                    graph[SECTIONS[node.kind]][node.unique_id] = to_builtins(shape)
                self._graph = manifest, graph
            return self._graph[1]

    @cached_property
    def warning_policy(self) -> WarningPolicy:
        return WarningPolicy(self.request.warn_error, self.request.warn_error_options)

    def warn(self, problem: Problem, unique_id: str | None = None) -> None:
        """Report a warning once, or raise it if the request makes it an error."""
        treatment = self.warning_policy.treatment(problem)
        if treatment == "error":
            cause = f"This warning ({warning_name(problem)}) is an error under --warn-error or its options."
            hint = f"{problem.hint} {cause}" if problem.hint else cause
            raise TemplateError(problem.message, problem.path, problem.line, hint)
        if treatment == "silence":
            return
        if unique_id is None:  # the project's own warnings would repeat, as each pause loads it again
            if problem in self._told:
                return
            self._told.add(problem)
        self.emit(Warned(problem, unique_id))

    def is_error(self, problem: Problem) -> bool:
        """Whether --warn-error or its options make this warning an error."""
        return self.warning_policy.treatment(problem) == "error"
