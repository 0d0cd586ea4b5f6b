"""From a `Request` back to the words that ask for it."""

from __future__ import annotations

import json
import shlex
from typing import Any

from minidbt.commands.shared.flags import Flag
from minidbt.commands.shared.index import spec_of
from minidbt.resources.listing import Selectors
from minidbt.resources.manifest import Manifest
from minidbt.resources.nodes import Operation
from minidbt.resources.request import Request

# The other commands of a `Request` are typed as they are named.
_TYPED_AS = {"freshness": "source freshness", "generate": "docs generate"}


def command_name(request: Request) -> str:
    """The request's command as it is typed."""
    return _TYPED_AS.get(request.command, request.command)


def spell(request: Request, manifest: Manifest | None = None) -> str:
    """The shell command that does what `request` does."""
    spec = spec_of(command_name(request))
    words = ["minidbt", *spec.name.split()]
    if request.macro:
        words.append(request.macro)
    default = Request()
    values = {name: getattr(request, name) for name in Request.__struct_fields__}
    for name in ("defer", "favor_state"):
        values[name] = values[name] or None  # off is a command's default
    if request.only is not None:
        values |= {"select": _selectors(request.only, manifest), "exclude": (), "selector": None}
        values["indirect_selection"] = "empty"
    for flag in spec.all_flags:
        if flag.name in values and values[flag.name] != getattr(default, flag.name):
            words += _spelled(flag, values[flag.name])
    return shlex.join(words)


def _selectors(ids: tuple[str, ...], manifest: Manifest | None) -> tuple[str, ...]:
    if manifest is None:
        return ids
    selectors = Selectors(manifest)
    nodes = filter(None, map(manifest.nodes.get, ids))
    return tuple(selectors.of(node) for node in nodes if not isinstance(node, Operation))


def _spelled(flag: Flag, value: Any) -> list[str]:
    name = flag.names[0]
    if not flag.takes_value:
        return [name if value else f"--no-{name[2:]}"]
    if flag.shape == "words":
        return [name, *value]
    if flag.shape == "window":
        return [name, f"{{start: {value[0]}, end: {value[1]}}}"]
    if flag.shape == "yaml":
        return [name, json.dumps(value, default=str, ensure_ascii=False)]
    return [name, "-1" if value is None else str(value)]
