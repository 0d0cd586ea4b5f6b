"""Which nodes a save has altered."""

from __future__ import annotations

from msgspec.structs import replace

from minidbt.resources.manifest import Manifest
from minidbt.resources.nodes import (
    Node,
    generic_test_of,
)
from minidbt.resources.project import Project
from minidbt.session import macro_calls
from minidbt_tui.dag.neighbourhood import reachable


def changed_vars(before: Project | None, after: Project) -> set[str]:
    """The names of the vars, and of the variables in `.env`, that have other values now."""
    if before is None:
        return set()
    return {str(name) for _, name, _ in _variables(before) ^ _variables(after)}


def _variables(project: Project) -> set[tuple[str, str, str]]:
    return {
        (package.name, name, repr(value))
        for package in project.packages
        for name, value in (*project.variables(package).items(), *project.env_file.values.items())
    }


def changed_nodes(before: Manifest, after: Manifest, files: set[str], variables: set[str]) -> list[Node]:
    """The nodes that a save altered, itself or through a macro or a var. Moving down a file is no change."""
    quoted = [f"{mark}{name}{mark}" for name in variables for mark in "'\""]
    edited_macros = {
        key
        for key, macro in after.macros.items()
        if key not in before.macros
        or before.macros[key].source != macro.source
        or any(name in macro.source for name in quoted)
    }
    macros = _with_callers(after, edited_macros) if edited_macros else set()

    def changed(node: Node) -> bool:
        old = before.nodes.get(node.unique_id)
        if old is None or not macros.isdisjoint(node.macros):
            return True
        if quoted and any(name in f"{node.raw_code}{generic_test_of(node)}" for name in quoted):
            return True
        was_saved = node.file in files and not node.file.endswith((".yml", ".yaml"))
        return was_saved or (old != node and replace(old, line=node.line) != node)

    return [node for node in after.nodes.values() if changed(node)]


def _with_callers(manifest: Manifest, macros: set[str]) -> set[str]:
    callers: dict[str, list[str]] = {key: [] for key in manifest.macros}
    for caller, calls in macro_calls(manifest).items():
        for called in calls:
            callers[called].append(caller)
    return reachable(callers, *macros)
