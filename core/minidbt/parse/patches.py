"""Pairs YAML entries with the files that they describe: in their own package, or else in any."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from minidbt.errors import Problem, ProjectError, did_you_mean
from minidbt.parse.code_nodes import declared_names
from minidbt.parse.files import SourceFile
from minidbt.parse.parsed import Parsed, Patch

_HINTED_WARNINGS = 20  # finding a near name reads every name


class Patches:
    def __init__(self, parts: Sequence[Parsed], files: Sequence[SourceFile]) -> None:
        self._declared = [(file, declared_names(file)) for file in files]
        self._packages: dict[tuple[str, str], list[str]] = {}  # by kind and name
        for file, names in self._declared:
            for name in names:
                self._packages.setdefault((file.role, name), []).append(file.package.name)
        self._patches: dict[tuple[str, str, str], Patch] = {}  # by package, kind and name
        self.macros: list[Patch] = []
        self.warnings: list[Problem] = []
        for patch in (patch for part in parts for patch in part.patches):
            if patch.kind == "macro":
                self.macros.append(patch)
            else:
                self._place(patch)

    def by_file(self) -> Iterator[tuple[SourceFile, dict[str, Patch]]]:
        for file, names in self._declared:
            found = ((name, self._patches.get((file.package.name, file.role, name))) for name in names)
            yield file, {name: patch for name, patch in found if patch}

    def pass_on_from_disabled(self, parts: Sequence[Parsed]) -> bool:
        """A project replaces a package's node by disabling it, and its own then gets the entry."""
        before = len(self._patches)
        for node in (node for part in parts for node in part.nodes if not node.enabled):
            patch = self._patches.get((node.package, node.kind, node.name))
            if patch and "enabled" not in patch.config:
                for package in self._packages[node.kind, node.name]:
                    self._patches.setdefault((package, node.kind, node.name), patch)
        return len(self._patches) > before

    def _place(self, patch: Patch) -> None:
        # The latest version may be in a file with no suffix.
        names = [patch.key, patch.name] if str(patch.version) == str(patch.latest_version) else [patch.key]
        name = next((name for name in names if (patch.kind, name) in self._packages), None)
        if name is None:
            self.warnings.append(self._orphan(patch))
            return
        packages = self._packages[patch.kind, name]
        key = patch.package if patch.package in packages else packages[0], patch.kind, name
        if (other := self._patches.setdefault(key, patch)) is not patch:
            hint = f"The other entry is at {other.file}:{other.line}."
            raise ProjectError(f"The {patch.kind} '{name}' is described twice.", patch.file, patch.line, hint)

    def _orphan(self, patch: Patch) -> Problem:
        hint = None
        if len(self.warnings) < _HINTED_WARNINGS:
            kinds = [kind for kind, name in self._packages if name == patch.key]
            known = (name for kind, name in self._packages if kind == patch.kind)
            hint = f"It is a {kinds[0]}." if kinds else did_you_mean(patch.key, known)
        message = f"There is no {patch.kind} '{patch.key}' to describe."
        return Problem(message, patch.file, patch.line, hint, "NoNodeForYamlKey")
