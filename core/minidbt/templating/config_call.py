"""The arguments of a template's `config(...)` as they are written, before anything is evaluated."""

from __future__ import annotations

import re
from functools import cache, lru_cache
from typing import Any

from jinja2 import TemplateSyntaxError, nodes

from minidbt.templating.sandbox import Sandbox
from minidbt.templating.tags import STRING, TAG

_LITERAL_CALL = re.compile(
    rf"\{{\{{-?\s*config\((?=\s*\w)(?:\w+\s*=(?!=)|{STRING}|[\s\d.,:\]{{}}]|(?<![\]'\"])\[|(?i:true|false|none)\b)*+\)\s*-?\}}\}}"
)
_CALL = re.compile(r"\bconfig\s*\(")
_COMPARISONS = {"eq": "==", "ne": "!=", "gt": ">", "gteq": ">=", "lt": "<", "lteq": "<=", "notin": "not in"}


def has_literal_calls(source: str, count: int) -> bool:
    """Whether there are `count` calls of `config`, and it is plain to see that they have only literals.

    Most models are like this, and their arguments are known from rendering, without another parse.
    """
    return source.count("config(") == count == len(_LITERAL_CALL.findall(source))


def written_arguments(source: str) -> dict[str, Any]:
    """The keywords of the first `config(...)`. A literal gives its value, and an expression its text."""
    if "config(" not in source:
        return {}
    for tag in TAG.findall(source):
        if tag[1] == "#" or not _CALL.search(tag):
            continue
        # An expression can be parsed alone. A statement may open a block, so it needs the whole source.
        call = _first_call(tag if tag[1] == "{" else source)
        if call:
            return {keyword.key: _value(keyword.value) for keyword in call.kwargs}
    return {}


@lru_cache(maxsize=256)
def _first_call(source: str) -> nodes.Call | None:
    try:
        calls = _environment().parse(source).find_all(nodes.Call)
    except TemplateSyntaxError:
        return None  # rendering reports it
    return next((call for call in calls if getattr(call.node, "name", None) == "config"), None)


@cache
def _environment() -> Sandbox:
    return Sandbox()


def _value(node: nodes.Node) -> Any:
    match node:
        case nodes.Const(value=value):
            return value
        case nodes.Neg(node=nodes.Const(value=int() | float() as number)):
            return -number
        case nodes.List(items=items) | nodes.Tuple(items=items):
            return [_value(item) for item in items]
        case nodes.Dict(items=pairs) if not any(isinstance(pair.key, nodes.Tuple) for pair in pairs):
            return {_value(pair.key): _value(pair.value) for pair in pairs}
    return _text(node)


def _text(node: nodes.Node) -> str:
    """An expression as dbt spells it in a manifest, so that the manifests of both tools compare equal."""
    match node:
        case nodes.Const(value=value):
            return repr(value)
        case nodes.Name(name=name):
            return name
        case nodes.Getattr(node=owner, attr=name):
            return f"{_text(owner)}.{name}"
        case nodes.Getitem(node=owner, arg=key):
            return f"{_text(owner)}[{_text(key)}]"
        case nodes.Call():
            return f"{_text(node.node)}({', '.join(_arguments(node))})"
        case nodes.List(items=items):
            return f"[{', '.join(map(_text, items))}]"
        case nodes.Tuple(items=[only]):
            return f"({_text(only)},)"
        case nodes.Tuple(items=items):
            return f"({', '.join(map(_text, items))})"
        case nodes.Dict(items=pairs):
            return "{" + ", ".join(f"{_text(pair.key)}: {_text(pair.value)}" for pair in pairs) + "}"
        case nodes.Concat(nodes=parts):
            return " ~ ".join(map(_text, parts))
        case nodes.Compare(expr=first, ops=others):
            rest = (f"{_COMPARISONS.get(other.op, other.op)} {_text(other.expr)}" for other in others)
            return " ".join((_text(first), *rest))
        case nodes.And() | nodes.Or():
            return f"{_text(node.left)} {node.operator} {_text(node.right)}"
        case nodes.Not(node=operand):
            return f"not {_text(operand)}"
        case nodes.Neg(node=operand):
            return f"-{_text(operand)}"
    return repr(node)  # filters, conditions and arithmetic stand as Jinja's syntax tree


def _arguments(call: nodes.Call) -> list[str]:
    texts = [_text(argument) for argument in call.args]
    texts += [f"{keyword.key}={_text(keyword.value)}" for keyword in call.kwargs]
    if call.dyn_args:
        texts.append(f"*{_text(call.dyn_args)}")
    if call.dyn_kwargs:
        texts.append(f"**{_text(call.dyn_kwargs)}")
    return texts
