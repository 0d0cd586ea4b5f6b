"""Reads a Python model's edges and config from its syntax. Nothing in it is run."""

from __future__ import annotations

import ast

from minidbt.context.parse_context import ParseContext
from minidbt.errors import ProjectError


def read_python_model(context: ParseContext) -> None:
    try:
        tree = ast.parse(context.node.raw_code)
    except SyntaxError as error:
        raise ProjectError(f"Invalid Python: {error.msg}.", line=error.lineno) from None
    functions = [item for item in tree.body if isinstance(item, ast.FunctionDef) and item.name == "model"]
    if len(functions) != 1 or len(functions[0].args.args) != 2:
        raise ProjectError("A Python model must define one function, model(dbt, session).")
    calls = [item for item in ast.walk(tree) if isinstance(item, ast.Call)]
    for call in sorted(calls, key=lambda call: (call.lineno, call.col_offset)):
        owner, _, name = ast.unparse(call.func).partition(".")
        if owner == "dbt" and name in ("ref", "source", "config"):
            try:
                args = [ast.literal_eval(value) for value in call.args]
                kwargs = {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in call.keywords}
            except ValueError:
                raise ProjectError(f"dbt.{name}() takes only literal values.", line=call.lineno) from None
            context.builtin(name)(*args, **kwargs)
