"""dbt's context names, each as a function from a context to its value, for parsing and for running."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from types import MappingProxyType
from typing import Any

from minidbt.context import references, runtime_config, statements
from minidbt.context.adapter_object import ParseTimeAdapterObject, RelationFactory, RunTimeAdapterObject
from minidbt.context.config_function import ParseTimeConfigFunction, RunTimeConfigFunction
from minidbt.context.exceptions import Exceptions
from minidbt.context.node_context import NodeContext
from minidbt.context.parse_context import ParseContext
from minidbt.context.run_context import RunContext
from minidbt.context.workspace import NameTables
from minidbt.errors import MinidbtError, TemplateError
from minidbt.events import Logged
from minidbt.resources.nodes import Json, Source
from minidbt.templating.functions import FUNCTIONS
from minidbt.templating.macros import DBT
from minidbt.templating.templates import MISSING
from minidbt.templating.values import Var, read_env_var


class Names(MutableMapping[str, Any]):
    """`context`, through which packages look macros up by name and keep state; also `builtins`."""

    def __init__(self, context: NodeContext, lookup: Callable[[str], Any]) -> None:
        self._context = context
        self._lookup = lookup

    def __getitem__(self, name: str) -> Any:
        if (value := self._lookup(name)) is MISSING:
            raise KeyError(name)
        return value

    def __setitem__(self, name: str, value: Any) -> None:
        self._context.define(name, value)

    def __delitem__(self, name: str) -> None:
        self._context.undefine(name)

    def __iter__(self) -> Iterator[str]:
        context = self._context
        names = dict.fromkeys([*context.known_names(), *FUNCTIONS, *context.defined_names(), DBT])
        return (name for name in names if name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)


class _AnyValidator:
    """`validation.any[...]` and `validation.any(...)`, which accept every value."""

    def __call__(self, *allowed: Any) -> Callable[[Any], None]:
        return self[allowed]

    def __getitem__(self, allowed: Any) -> Callable[[Any], None]:
        return lambda value: None


def _method(function: Callable[..., Any]) -> Callable[[NodeContext], Any]:
    """A name whose value is `function`, with the context as its first argument."""

    def provide(context: NodeContext) -> Callable[..., Any]:
        return lambda *args, **kwargs: function(context, *args, **kwargs)

    return provide


def _uncached(provider: Callable[[NodeContext], Any]) -> Callable[[ParseContext], Any]:
    """A name whose use keeps the file out of the parse cache."""

    def provide(context: ParseContext) -> Any:
        context.capture.volatile = True
        return provider(context)

    return provide


def _parse_time_var(context: ParseContext) -> Var:
    values = context.workspace.variables[context.node.package]
    return Var(values, context.capture.requires_vars, lambda source: context.render(source).text)


def _var(context: RunContext) -> Var:
    values = context.workspace.variables[context.node.package]
    if context.overrides.vars:
        values = values | context.overrides.vars
    return Var(values, True, lambda source: context.render(source).text)


def _parse_time_env_var(context: ParseContext, var: str, default: Any = MISSING) -> Any:
    return read_env_var(context.workspace.project.environment, var, default, context.capture.environment)


def _env_var(context: RunContext, var: str, default: Any = MISSING) -> Any:
    if var in context.overrides.env_vars:
        return context.overrides.env_vars[var]
    return read_env_var(context.workspace.project.environment, var, default, {})


def _log(context: NodeContext, msg: Any, info: bool = False) -> str:
    context.emit(Logged(str(msg), "info" if info else "debug", context.node.unique_id))
    return ""


def _thread_name() -> str:
    """What runs outside the graph, such as a project's hook, is on dbt's main thread."""
    name = threading.current_thread().name
    return name if name.startswith("Thread-") else "MainThread"


def _print(context: NodeContext, msg: Any) -> str:
    context.emit(Logged(str(msg), "print", context.node.unique_id))
    return ""


def _target(context: RunContext) -> Json:
    values = dict(context.workspace.target_values)
    if context.request.threads:
        values["threads"] = context.request.threads
    return values


def _model(context: NodeContext) -> Json:
    from minidbt.context.node_objects import macro_dict, model_dict

    if macro := context.workspace.manifest.macros.get(context.node.unique_id):
        return macro_dict(macro)
    model = model_dict(context.shown_node)
    if model.get("contract", {}).get("alias_types"):
        for column in model["columns"].values():
            if "data_type" in column:
                column["data_type"] = context.adapter.column_class.translate_type(str(column["data_type"]))
    return model | context.compiled_fields


def _this(context: NodeContext) -> Any:
    """As in dbt, it is None in a project's hooks, and undefined under `run-operation`."""
    kind = context.node.unique_id.partition(".")[0]
    if kind == "macro":
        return MISSING
    return None if kind == "operation" else context.this


def _source_node(context: NodeContext) -> Any:
    if not isinstance(context.node, Source):
        return MISSING
    from minidbt.context.node_objects import node_object

    return node_object(context.node)


def _parse_time_metric(context: ParseContext, *names: Any) -> Any:
    from minidbt.context.metrics import parse_time_metric

    return parse_time_metric(context, *names)


def _metric(context: RunContext, *names: Any) -> Any:
    from minidbt.context.metrics import metric

    return metric(context, *names)


def _selected_resources(context: RunContext) -> list[str]:
    selected = context.invocation.selected
    if context.request.command == "build":  # as in dbt, where each is run as a part of its model
        return [unique_id for unique_id in selected if not unique_id.startswith("unit_test.")]
    return list(selected)


def _try_or_compiler_error(
    message_if_exception: str, func: Callable[..., Any], *args: Any, **kwargs: Any
) -> Any:
    try:
        return func(*args, **kwargs)
    except (MinidbtError, ValueError, TypeError, KeyError):
        raise TemplateError(message_if_exception) from None


def _hooks(context: NodeContext, key: str) -> list[Json]:
    hooks = context.shown_node.raw_config.get(key, ())
    return [{name: value for name, value in hook.items() if value is not None} for hook in hooks]


_SHARED: Mapping[str, Callable[[NodeContext], Any]] = {
    "api": lambda context: {"Relation": RelationFactory(context), "Column": context.adapter.column_class},
    "exceptions": Exceptions,
    "this": _this,
    "source_node": _source_node,
    "column": lambda context: context.adapter.column_class,
    "schema": lambda context: context.node.schema or context.adapter.schema,
    "database": lambda context: context.node.database or context.adapter.database,
    "model": _model,
    "project_name": lambda context: context.workspace.project.name,
    "flags": runtime_config.flags,
    "invocation_args_dict": runtime_config.arguments,
    "invocation_id": lambda context: context.invocation.id,
    "run_started_at": lambda context: context.invocation.started_at,
    "context": lambda context: Names(context, context.lookup),
    "builtins": lambda context: Names(context, context.builtin),
    "log": _method(_log),
    "print": _method(_print),
    "render": _method(lambda context, string: context.render(str(string)).text),
    "write": _method(lambda context, payload: ""),
    "store_raw_result": _method(statements.store_raw_result),
    "pre_hooks": lambda context: _hooks(context, "pre-hook"),
    "post_hooks": lambda context: _hooks(context, "post-hook"),
    "sql": lambda context: context.compiled_fields.get("compiled_code"),
    "compiled_code": lambda context: context.compiled_fields.get("compiled_code"),
    "sql_now": lambda context: context.adapter.functions.current_timestamp(),
    "defer_relation": lambda context: context.invocation.deferred.get(context.node.unique_id),
    "validation": lambda context: {"any": _AnyValidator()},
    "try_or_compiler_error": lambda context: _try_or_compiler_error,
}

# These can differ between commands, so a file that reads one is not cached. The names that come from
# the invocation need no entry here, since `ParseContext.invocation` marks the file itself.
_VOLATILE: Mapping[str, Callable[[NodeContext], Any]] = {
    "thread_id": lambda context: _thread_name(),
    "modules": lambda context: FUNCTIONS["modules"],
    "dbt_metadata_envs": lambda context: context.workspace.project.custom_environment(),
}

_PARSE_TIME: Mapping[str, Callable[[ParseContext], Any]] = {
    **_SHARED,
    **{name: _uncached(provider) for name, provider in _VOLATILE.items()},
    "execute": lambda context: False,
    "ref": references.ParseTimeRefFunction,
    "source": references.ParseTimeSourceFunction,
    "metric": _method(_parse_time_metric),
    "function": _method(references.parse_time_function),
    "config": ParseTimeConfigFunction,
    "var": _parse_time_var,
    "env_var": _method(_parse_time_env_var),
    "adapter": ParseTimeAdapterObject,
    "target": lambda context: dict(context.workspace.target_values),
    "env": lambda context: dict(context.workspace.target_values),
    "graph": lambda context: {},
    "selected_resources": lambda context: [],
    "load_result": _method(statements.parse_time_load_result),
    "store_result": _method(statements.parse_time_store_result),
}

_RUN_TIME: Mapping[str, Callable[[RunContext], Any]] = {
    **_SHARED,
    **_VOLATILE,
    "execute": lambda context: True,
    "ref": references.RunTimeRefFunction,
    "source": references.RunTimeSourceFunction,
    "metric": _method(_metric),
    "function": _method(references.function),
    "config": RunTimeConfigFunction,
    "var": _var,
    "env_var": _method(_env_var),
    "adapter": RunTimeAdapterObject,
    "target": _target,
    "env": _target,
    "graph": lambda context: context.invocation.graph(context.workspace.manifest),
    "selected_resources": _selected_resources,
    "load_result": _method(statements.load_result),
    "store_result": _method(statements.store_result),
}

NAMES = NameTables(MappingProxyType(_PARSE_TIME), MappingProxyType(_RUN_TIME))
