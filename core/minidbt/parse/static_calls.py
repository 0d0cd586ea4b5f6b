"""Reads a call of `ref` or `source` where YAML takes one without Jinja, as a foreign key's `to` does."""

from __future__ import annotations

import ast

from minidbt.resources.nodes import Ref


def static_call(text: str) -> Ref | tuple[str, str] | None:
    """The ref, or the names of the source and its table. None unless it is such a call, with literals."""
    try:
        call = ast.parse(text.strip(), mode="eval").body
        if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Name):
            return None
        names = [ast.literal_eval(argument) for argument in call.args]
        keywords = {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}
    except (SyntaxError, ValueError, TypeError):
        return None
    if call.func.id == "source":
        return (str(names[0]), str(names[1])) if len(names) == 2 else None
    if call.func.id != "ref" or len(names) not in (1, 2):
        return None
    package = str(names[0]) if len(names) == 2 else None
    return Ref(str(names[-1]), package, keywords.get("version", keywords.get("v")))
