"""Folds the file of each overload into the function that lists it, so that they are one node."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from minidbt.errors import ProjectError, did_you_mean
from minidbt.parse.load_errors import LoadErrors
from minidbt.resources.nodes import Function, Node


def fold_overloads(nodes: Sequence[Node], errors: LoadErrors) -> list[Node]:
    """The nodes without those that are overloads. Their functions have their code and their edges."""
    functions = {(node.package, node.name): node for node in nodes if isinstance(node, Function)}
    owners: dict[str, Function] = {}  # by the id that the overload's file had as a node
    folded = {
        id(function): _with_bodies(function, functions, owners, errors)
        for function in functions.values()
        if function.overloads
    }
    if not folded:
        return list(nodes)
    return [folded.get(id(node), node) for node in nodes if node.unique_id not in owners]


def _with_bodies(
    function: Function,
    functions: dict[tuple[str, str], Function],
    owners: dict[str, Function],
    errors: LoadErrors,
) -> Function:
    overloads = []
    for overload in function.overloads:
        name = overload.defined_in
        body = functions.get((function.package, name))
        if body is None and errors.may_be_in_gap("node", name):
            continue
        hint = None
        if body is None:
            complaint = "has no file"
            hint = did_you_mean(name, (other for _, other in functions if other != function.name))
        elif name == function.name:
            complaint = "is the function itself"
        elif body.unique_id in owners:
            complaint = f"is already an overload of '{owners[body.unique_id].name}'"
        elif body.overloads:
            complaint = "has overloads of its own"
        elif body.language != function.language:
            complaint = "is in another language"
        else:
            owners[body.unique_id] = function
            overloads.append(replace(overload, raw_code=body.raw_code, file=body.file, line=body.line))
            function = _with_needs_of(function, body)
            continue
        message = f"The overload '{name}' of '{function.name}' {complaint}."
        errors.report(ProjectError(message, *overload.entry, hint))
    return replace(function, overloads=tuple(overloads))


def _with_needs_of(function: Function, body: Function) -> Function:
    return replace(
        function,
        refs=tuple(dict.fromkeys(function.refs + body.refs)),
        sources=tuple(dict.fromkeys(function.sources + body.sources)),
        functions=tuple(dict.fromkeys(function.functions + body.functions)),
        macros=tuple(dict.fromkeys(function.macros + body.macros)),
        mistakes=(*function.mistakes, body.unreadable) if body.unreadable else function.mistakes,
    )
