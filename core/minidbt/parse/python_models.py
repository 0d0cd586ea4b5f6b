"""Reads a Python model's edges and config from its syntax. Nothing in it is run."""

from __future__ import annotations

import ast
from typing import Any

from minidbt.context.parse_context import ParseContext
from minidbt.errors import ProjectError

_READERS = {"dbt.config.get": "config", "dbt.config.meta_get": "meta"}


def read_python_model(context: ParseContext) -> None:
    try:
        tree = ast.parse(context.node.raw_code)
    except SyntaxError as error:
        raise ProjectError(f"Invalid Python: {error.msg}.", line=error.lineno) from None
    functions = [item for item in tree.body if isinstance(item, ast.FunctionDef) and item.name == "model"]
    if len(functions) != 1 or len(functions[0].args.args) != 2:
        raise ProjectError("A Python model must define one function, model(dbt, session).")
    calls = [item for item in ast.walk(tree) if isinstance(item, ast.Call)]
    calls.sort(key=lambda call: (call.lineno, call.col_offset))
    for call in calls:
        owner, _, name = ast.unparse(call.func).partition(".")
        if owner == "dbt" and name in ("ref", "source", "config"):
            try:
                args = [ast.literal_eval(value) for value in call.args]
                kwargs = {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in call.keywords}
            except ValueError:
                raise ProjectError(f"dbt.{name}() takes only literal values.", line=call.lineno) from None
            context.builtin(name)(*args, **kwargs)
    _note_config_reads(context, calls)


def _note_config_reads(context: ParseContext, calls: list[ast.Call]) -> None:
    """dbt lists in a model's config the keys that its code asks for, with their defaults."""
    lists: dict[str, list[Any]] = {
        f"{place}_keys_{part}": [] for place in _READERS.values() for part in ("used", "defaults")
    }
    for call in calls:
        place = _READERS.get(ast.unparse(call.func))
        if place is None:
            continue
        try:
            key, default, *_ = [*map(ast.literal_eval, call.args), None]
        except ValueError:
            continue  # it is known only when the model runs
        lists[f"{place}_keys_used"].append(key)
        lists[f"{place}_keys_defaults"].append(default)
    if any(lists.values()):
        context.builtin("config")(**lists)
