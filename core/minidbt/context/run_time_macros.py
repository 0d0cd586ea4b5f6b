"""Decorators for the built-in macros that need a `RunContext`, but are also called while parsing."""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from functools import cache, wraps
from inspect import signature
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

from minidbt.context.node_context import NodeContext
from minidbt.context.run_context import NO_WAREHOUSE, RunContext
from minidbt.errors import TemplateError

P = ParamSpec("P")
R = TypeVar("R")
_AtRunTime = Callable[Concatenate[RunContext, P], R]
_AtAnyTime = Callable[Concatenate[NodeContext, P], R]
_signature = cache(signature)


def while_parsing(*, gives: object) -> Callable[[_AtRunTime[P, R]], _AtAnyTime[P, R]]:
    """While parsing, the function is skipped, and its caller gets a copy of `gives`."""
    return lambda function: _at_any_time(function, lambda: copy(gives))


def fails_while_parsing(function: _AtRunTime[P, R]) -> _AtAnyTime[P, R]:
    """For a function that has no harmless answer without the warehouse."""

    def refuse() -> None:
        raise TemplateError(NO_WAREHOUSE)

    return _at_any_time(function, refuse)


def _at_any_time(function: _AtRunTime[P, R], answer: Callable[[], Any]) -> _AtAnyTime[P, R]:
    @wraps(function)  # keeps the argument names and defaults, which an override is called with
    def macro(context: NodeContext, /, *args: P.args, **kwargs: P.kwargs) -> R:
        if not isinstance(context, RunContext):
            try:
                _signature(function).bind(context, *args, **kwargs)
            except TypeError:
                pass  # the call below fails before its body begins, with Python's usual message
            else:
                return cast(R, answer())
        return function(cast(RunContext, context), *args, **kwargs)

    return macro
