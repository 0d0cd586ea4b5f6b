"""Checks the results of macros that a project may override, and that return data instead of SQL."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeVar

from minidbt.adapters.base.column import Column
from minidbt.context.node_context import NodeContext
from minidbt.errors import ProjectError

ItemT = TypeVar("ItemT")


def columns_from(context: NodeContext, macro: str, *args: Any) -> list[Column]:
    """Call a macro that returns a list of columns, or nothing."""
    return _list_of(Column, "columns", macro, context.call(macro, *args))


def names_from(context: NodeContext, macro: str, *args: Any) -> list[str]:
    """Call a macro that returns a list of names, or nothing."""
    return _list_of(str, "names", macro, context.call(macro, *args))


def _list_of(item_type: type[ItemT], plural: str, macro: str, result: Any) -> list[ItemT]:
    if not result:
        return []
    if isinstance(result, Iterable) and not isinstance(result, str):
        result = list(result)  # Jinja's `map` and `select` give generators
    if not is_list_of(item_type, result):
        raise wrong_result(macro, f"a list of {plural}", result)
    return list(result)


def is_list_of(item_type: type, value: Any) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(item, item_type) for item in value)


def wrong_result(macro: str, expected: str, result: Any) -> ProjectError:
    """The error for a macro that returned `result`. `expected` follows "must return" in its message."""
    hint = None
    if isinstance(result, str):
        hint = "Without {{ return(...) }}, a macro gives its text."
        result = result.strip()
    return ProjectError(f"The macro {macro} must return {expected}, not {result!r:.80}.", hint=hint)
