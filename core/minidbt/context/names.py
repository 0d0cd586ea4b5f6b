"""dbt's context names, each as a function from a node's context to its value."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from types import MappingProxyType
from typing import Any, NoReturn

from msgspec import to_builtins

from minidbt.context import references, runtime_config, statements
from minidbt.context.adapter_object import AdapterObject, RelationFactory
from minidbt.context.config_function import ConfigFunction
from minidbt.context.node_context import NodeContext
from minidbt.errors import MinidbtError, Problem, TemplateError
from minidbt.events import Logged
from minidbt.resources.nodes import Json
from minidbt.templating.functions import FUNCTIONS
from minidbt.templating.templates import MISSING
from minidbt.templating.values import Var, read_env_var

Provider = Callable[[NodeContext], Any]


class Names(MutableMapping[str, Any]):
    """`context`, through which packages look macros up by name and keep state; also `builtins`."""

    def __init__(self, context: NodeContext, lookup: Callable[[str], Any]) -> None:
        self._context, self._lookup = context, lookup

    def __getitem__(self, name: str) -> Any:
        if (value := self._lookup(name)) is MISSING:
            raise KeyError(name)
        return value

    def __setitem__(self, name: str, value: Any) -> None:
        self._context.values[name] = value

    def __delitem__(self, name: str) -> None:
        del self._context.values[name]

    def __iter__(self) -> Iterator[str]:
        project = self._context.workspace.project
        return iter(
            {*NAMES, *FUNCTIONS, *self._context.values, *(package.name for package in project.packages)}
        )

    def __len__(self) -> int:
        return sum(1 for _ in self)


class Exceptions:
    def __init__(self, context: NodeContext) -> None:
        self._context = context

    def warn(self, msg: Any, node: Any = None) -> str:
        self._context.warn(Problem(str(msg).strip(), self._context.node.file, name="JinjaLogWarning"))
        return ""

    def raise_compiler_error(self, msg: Any, node: Any = None) -> NoReturn:
        raise TemplateError(str(msg).strip())

    raise_not_implemented = raise_database_error = raise_dependency_error = raise_compiler_error
    raise_fail_fast_error = raise_compiler_error

    def relation_wrong_type(self, relation: Any, expected_type: str, model: Any = None) -> NoReturn:
        raise TemplateError(
            f"{relation} is a {relation.type}, not a {expected_type}.", hint="Use --full-refresh."
        )


class _AnyValidator:
    def __getitem__(self, allowed: Any) -> Callable[[Any], None]:
        return lambda value: None


def _method(function: Callable[..., Any]) -> Provider:
    return lambda context: lambda *args, **kwargs: function(context, *args, **kwargs)


def _changing(provider: Provider) -> Provider:
    """For a value that differs from one command to the next, and does not come from the invocation."""

    def provide(context: NodeContext) -> Any:
        context.mark_volatile()
        return provider(context)

    return provide


def _var(context: NodeContext) -> Var:
    values = context.workspace.variables[context.node.package]
    if replaced := context.overrides.get("vars"):
        values = values | replaced
    required = context.capture is None or context.capture.requires_vars
    return Var(values, required, lambda source: context.render(source).text)


def _env_var(context: NodeContext, var: str, default: Any = MISSING) -> Any:
    if var in context.overrides.get("env_vars", ()):
        return context.overrides["env_vars"][var]
    reads = context.capture.environment if context.capture else {}
    return read_env_var(context.workspace.project.environment, var, default, reads)


def _log(context: NodeContext, msg: Any, info: bool = False) -> str:
    context.emit(Logged(str(msg), "info" if info else "debug", context.node.unique_id))
    return ""


def _print(context: NodeContext, msg: Any) -> str:
    context.emit(Logged(str(msg), "print", context.node.unique_id))
    return ""


def _target(context: NodeContext) -> Json:
    values = dict(context.workspace.target_values)
    if not context.capture and context.request.threads:
        values["threads"] = context.request.threads
    return values


def _model(context: NodeContext) -> Json:
    from minidbt.resources.dbt_shape import node_dict

    # A copy all the way down, since templates change what they are given.
    copied: Json = to_builtins(node_dict(context.node))
    return copied


def _try_or_compiler_error(
    message_if_exception: str, func: Callable[..., Any], *args: Any, **kwargs: Any
) -> Any:
    try:
        return func(*args, **kwargs)
    except (MinidbtError, ValueError, TypeError, KeyError):
        raise TemplateError(message_if_exception) from None


def _hooks(context: NodeContext, key: str) -> list[Json]:
    return [dict(hook) for hook in context.node.raw_config.get(key, ())]


NAMES: Mapping[str, Provider] = MappingProxyType({
    "ref": references.RefFunction,
    "source": references.SourceFunction,
    "metric": _method(references.metric),
    "config": ConfigFunction,
    "var": _var,
    "env_var": _method(_env_var),
    "adapter": AdapterObject,
    "api": lambda context: {"Relation": RelationFactory(context), "Column": context.adapter.column_class},
    "exceptions": Exceptions,
    "execute": lambda context: context.capture is None,
    "this": lambda context: context.this,
    "schema": lambda context: context.node.schema or context.adapter.schema,
    "database": lambda context: context.node.database or context.adapter.database,
    "model": _model,
    "target": _target,
    "project_name": lambda context: context.workspace.project.name,
    "graph": lambda context: {} if context.capture else context.invocation.graph(context.workspace.manifest),
    "selected_resources": lambda context: [] if context.capture else list(context.invocation.selected),
    "flags": runtime_config.flags,
    "invocation_args_dict": runtime_config.arguments,
    "invocation_id": lambda context: context.invocation.id,
    "run_started_at": lambda context: context.invocation.started_at,
    "thread_id": _changing(lambda context: threading.current_thread().name),
    "modules": _changing(lambda context: FUNCTIONS["modules"]),
    "dbt_metadata_envs": _changing(lambda context: context.workspace.project.custom_environment()),
    "context": lambda context: Names(context, context.lookup),
    "builtins": lambda context: Names(context, context.builtin),
    "log": _method(_log),
    "print": _method(_print),
    "render": _method(lambda context, string: context.render(str(string)).text),
    "write": _method(lambda context, payload: ""),
    "load_result": _method(statements.load_result),
    "store_result": _method(statements.store_result),
    "store_raw_result": _method(statements.store_raw_result),
    "pre_hooks": lambda context: _hooks(context, "pre-hook"),
    "post_hooks": lambda context: _hooks(context, "post-hook"),
    "sql": lambda context: None,
    "compiled_code": lambda context: None,
    "sql_now": lambda context: context.adapter.functions.current_timestamp(),
    "defer_relation": lambda context: context.invocation.deferred.get(context.node.unique_id),
    "validation": lambda context: {"any": _AnyValidator()},
    "try_or_compiler_error": lambda context: _try_or_compiler_error,
})  # fmt: skip
