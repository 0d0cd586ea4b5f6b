"""Which macros call which, read from their text, since a branch that never ran may call one too."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from minidbt.resources.manifest import Manifest
from minidbt.resources.nodes import Macro

_TAG = re.compile(r"\{#.*?#\}|\{\{(.*?)\}\}|\{%(.*?)%\}", re.DOTALL)
_CALL = re.compile(r"(?<![\w.])(?:(\w++)\.)?(\w++)\s*\(", re.ASCII)
_DISPATCH = re.compile(r"""dispatch\s*\(\s*(?:macro_name\s*=\s*)?['"](\w+)""")


def macro_calls(manifest: Manifest) -> dict[str, list[str]]:
    """For each macro's id, the ids of the project's and packages' macros that it may call."""
    packages_with: dict[str, list[str]] = {}
    for macro in manifest.macros.values():
        packages_with.setdefault(macro.name, []).append(macro.package)

    def called_by(macro: Macro) -> Iterator[str]:
        code = "\n".join(expression or statement for expression, statement in _TAG.findall(macro.source))
        for package, name in _CALL.findall(code):
            visible = (package,) if package else (macro.package, manifest.project_name)
            for owner in packages_with.get(name, ()):
                if owner in visible:
                    yield f"macro.{owner}.{name}"
            # The built-ins dispatch, so the project may have replaced one.
            may_be_built_in = package == "dbt" or (not package and name not in packages_with)
            if may_be_built_in:
                yield from implementations(name)
        for name in _DISPATCH.findall(code):
            yield from implementations(name)

    def implementations(name: str) -> Iterator[str]:
        for prefix in manifest.dispatch_prefixes:
            for owner in packages_with.get(f"{prefix}__{name}", ()):
                yield f"macro.{owner}.{prefix}__{name}"

    return {
        key: [called for called in dict.fromkeys(called_by(macro)) if called != key]
        for key, macro in manifest.macros.items()
    }


def with_callers(manifest: Manifest, macros: Iterable[str]) -> set[str]:
    """These macros' ids, and the id of each macro that may call one of them, however indirectly."""
    callers: dict[str, list[str]] = {}
    for caller, calls in macro_calls(manifest).items():
        for called in calls:
            callers.setdefault(called, []).append(caller)
    return set(reached(callers, macros))


def reached(links: Mapping[str, Sequence[str]], starts: Iterable[str]) -> list[str]:
    """The ids in `starts`, then those that `links` leads to from them: the nearest first, and each once."""
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for macro in found:  # the list grows as it is walked
        for linked in links.get(macro, ()):
            if linked not in seen:
                seen.add(linked)
                found.append(linked)
    return found
