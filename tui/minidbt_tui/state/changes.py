"""When each node was last edited or rebuilt, which tells whether a finding still holds."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from msgspec.structs import replace

from minidbt.graph.macro_calls import macro_calls
from minidbt.resources.manifest import Manifest
from minidbt.resources.nodes import Node
from minidbt.resources.project import Project
from minidbt.resources.results import NodeResult
from minidbt_tui.dag.neighbourhood import reachable


class Change(NamedTuple):
    at: float  # seconds since the epoch, as in a result
    label: str
    verb: Literal["edited", "removed", "rebuilt"]


class Changes:
    def __init__(self) -> None:
        self._edits: dict[str, Change] = {}
        self._rebuilds: dict[str, Change] = {}

    def saved(self, at: float, edited: Iterable[Node], removed: Iterable[Node]) -> None:
        self._edits |= {node.unique_id: Change(at, node.label, "edited") for node in edited}
        self._edits |= {node.unique_id: Change(at, node.label, "removed") for node in removed}

    def ran(self, results: Iterable[NodeResult], label: Callable[[str], str]) -> None:
        for each in results:
            if each.status in ("success", "partial success") and not each.reused:
                self._rebuilds[each.unique_id] = Change(each.finished, label(each.unique_id), "rebuilt")

    def since(self, moment: float, ids: Iterable[str], edits_only: bool = False) -> Change | None:
        """The latest change to any of these nodes."""
        records = [self._edits] if edits_only else [self._edits, self._rebuilds]
        found = (record[each] for each in ids for record in records if each in record)
        latest = max(
            found, key=lambda change: (change.at, -len(change.label)), default=None
        )  # a model before its tests
        return latest if latest and latest.at > moment else None


def changed_vars(before: Project | None, after: Project) -> set[str]:
    """The names of the vars, and of the variables in `.env`, that have other values now."""
    if before is None:
        return set()
    old, new = (
        {
            (package.name, name, repr(value))
            for package in project.packages
            for name, value in (*project.variables(package).items(), *project.env_file.values.items())
        }
        for project in (before, after)
    )
    return {str(name) for _, name, _ in old ^ new}


def changed_nodes(before: Manifest, after: Manifest, files: set[str], variables: set[str]) -> list[Node]:
    """The nodes that a save altered, itself or through a macro or a var. Moving down a file is no change."""
    quoted = [f"{mark}{name}{mark}" for name in variables for mark in "'\""]
    macros = _with_callers(
        after,
        {
            key
            for key, macro in after.macros.items()
            if key not in before.macros
            or before.macros[key].source != macro.source
            or any(name in macro.source for name in quoted)
        },
    )

    def changed(node: Node) -> bool:
        old = before.nodes.get(node.unique_id)
        if old is None or not macros.isdisjoint(node.macros):
            return True
        if quoted and any(name in f"{node.raw_code}{node.test}" for name in quoted):
            return True
        was_saved = node.file in files and not node.file.endswith((".yml", ".yaml"))
        return was_saved or (old != node and replace(old, line=node.line) != node)

    return [node for node in after.nodes.values() if changed(node)]


def _with_callers(manifest: Manifest, macros: set[str]) -> set[str]:
    callers: dict[str, list[str]] = {key: [] for key in manifest.macros}
    for caller, calls in macro_calls(manifest).items() if macros else ():
        for called in calls:
            callers[called].append(caller)
    return reachable(callers, *macros)
