"""A function's signatures as text, for the app and the docs page."""

from __future__ import annotations

from minidbt.resources.nodes import Function, Signature


def signature_facts(function: Function) -> dict[str, str]:
    overloads = [_text(function, overload.signature) for overload in function.overloads]
    return {"signature": _text(function, function.signature), "overloads": "; ".join(overloads)}


def _text(function: Function, signature: Signature) -> str:
    """As in `with_tax(net numeric, rate numeric = 0.2) → numeric`."""
    arguments = []
    for argument in signature.arguments:
        default = "" if argument.default_value is None else f" = {argument.default_value}"
        arguments.append(f"{argument.name} {argument.data_type}{default}")
    returns = signature.returns or function.signature.returns
    return f"{function.alias}({', '.join(arguments)}) → {returns.data_type if returns else 'unknown'}"
