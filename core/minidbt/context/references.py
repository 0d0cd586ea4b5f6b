"""`ref`, `source` and `function`: edges while parsing, relations afterwards."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

from minidbt.adapters.base.relation import Relation
from minidbt.context.deferral import relation_to_read
from minidbt.context.node_context import NodeContext
from minidbt.context.parse_context import ParseContext
from minidbt.context.run_context import RunContext
from minidbt.context.runtime_config import runtime_config
from minidbt.context.source_loading import ensure_loaded
from minidbt.errors import TemplateError, did_you_mean
from minidbt.resources.nodes import EPHEMERAL_PREFIX, Json, Model, Node, Operation, Ref, Snapshot, Source
from minidbt.templating.functions import refuse_undefined


class RefFunction(ABC):
    def __init__(self, context: NodeContext) -> None:
        self._context = context

    @property
    def config(self) -> Json:
        """Packages reach dbt's settings through `builtins.ref.config`."""
        return runtime_config(self._context)

    def __call__(self, *names: Any, **keywords: Any) -> Relation:
        if len(names) == 1 and type(names[0]) is str and not keywords:  # nearly every call
            return self._relation(Ref(names[0], None, None))
        if len(names) == 2 and names[0] is None:  # as a project's own `ref` passes on a missing package
            names = names[1:]
        if len(names) not in (1, 2) or not all(isinstance(name, str) for name in names):
            refuse_undefined(names)
            raise TemplateError("ref() takes a model's name, or a package's name and a model's.")
        version = keywords.get("version", keywords.get("v"))
        if version == "":
            version = None
        if not isinstance(version, str | int | float | None):
            refuse_undefined(version)
            raise TemplateError(f"The version in ref() must be a number or text, not {version!r}.")
        package = str(names[0]) if len(names) == 2 else None
        return self._relation(Ref(str(names[-1]), package, version))

    @abstractmethod
    def _relation(self, ref: Ref) -> Relation: ...


class ParseTimeRefFunction(RefFunction):
    _context: ParseContext

    def _relation(self, ref: Ref) -> Relation:
        self._context.capture.refs.append(ref)
        return self._context.this


class RunTimeRefFunction(RefFunction):
    _context: RunContext

    def _relation(self, ref: Ref) -> Relation:
        context = self._context
        index = context.workspace.manifest.names
        target = index.ref(ref, context.node.package)
        if target is None:
            raise TemplateError(
                f"There is no model '{ref.name}'.", hint=did_you_mean(ref.name, index.labels("ref"))
            )
        if target.unique_id not in context.node.parents and not isinstance(context.node, Operation):
            hint = f"Add this line at the top of the file: -- depends_on: {{{{ ref('{ref.name}') }}}}"
            raise TemplateError(
                f"ref('{ref.name}') was not reached while parsing, so its order is unknown.", hint=hint
            )
        return relation_for(context, target)


class SourceFunction(ABC):
    def __init__(self, context: NodeContext) -> None:
        self._context = context

    def __call__(self, *names: Any) -> Relation:
        if len(names) != 2 or not all(isinstance(name, str) for name in names):
            refuse_undefined(names)
            raise TemplateError("source() takes a source's name and a table's.")
        return self._relation(str(names[0]), str(names[1]))

    @abstractmethod
    def _relation(self, source_name: str, table_name: str) -> Relation: ...


class ParseTimeSourceFunction(SourceFunction):
    _context: ParseContext

    def _relation(self, source_name: str, table_name: str) -> Relation:
        self._context.capture.sources.append((source_name, table_name))
        return self._context.this


class RunTimeSourceFunction(SourceFunction):
    _context: RunContext

    def _relation(self, source_name: str, table_name: str) -> Relation:
        context = self._context
        index = context.workspace.manifest.names
        label = f"{source_name}.{table_name}"
        target = index.named("source", label, context.node.package)
        if target is None:
            raise TemplateError(
                f"There is no source '{label}'.", hint=did_you_mean(label, index.labels("source"))
            )
        for mistake in target.mistakes:
            if mistake.occasion == "build":  # it would be read from the wrong place
                raise mistake.error()
        return relation_for(context, target)


def parse_time_function(context: ParseContext, *names: Any) -> Relation:
    context.capture.functions.append(_function_ref(names))
    return context.this


def function(context: RunContext, *names: Any) -> Relation:
    """The name by which SQL calls a user-defined function."""
    ref = _function_ref(names)
    index = context.workspace.manifest.names
    target = index.function(ref, context.node.package)
    if target is None:
        hint = did_you_mean(ref.name, index.labels("function"))
        raise TemplateError(f"There is no function '{ref.name}'.", hint=hint)
    return relation_to_read(context, target).incorporate(type="function")


def _function_ref(names: tuple[Any, ...]) -> Ref:
    if len(names) not in (1, 2) or not all(isinstance(name, str) for name in names):
        refuse_undefined(names)
        raise TemplateError("function() takes a function's name, or a package's name and a function's.")
    return Ref(str(names[-1]), str(names[0]) if len(names) == 2 else None)


def relation_for(context: RunContext, target: Node) -> Relation:
    """Where the context's node is to read `target` from."""
    adapter = context.adapter
    if isinstance(target, Source):
        ensure_loaded(context, target)
    if target.is_ephemeral:
        context.note_ephemeral(target)
        cte_name = EPHEMERAL_PREFIX + target.alias
        relation = adapter.relation(None, None, cte_name, "cte").quote(identifier=False)
    else:
        relation = relation_to_read(context, target)
    # --empty does not apply to a snapshot, which would take every row for deleted.
    request = context.request
    if request.empty and not isinstance(context.node, (Snapshot, Operation)):
        relation = relation.filtered("false limit 0")
    sample = request.sample
    if sample and isinstance(context.node, Model) and context.node.language == "sql":
        target.refuse_wrong_config("event_time")
        if target.config.event_time:
            relation = relation.filtered(adapter.window_sql(target.config.event_time, *sample))
    return context.stand_in(target, relation) if context.stand_in else relation
