"""Pairs YAML entries with the files that they describe: in their own package, or else in any."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from minidbt.errors import MinidbtError, Problem, ProjectError, did_you_mean
from minidbt.parse.code_nodes import declared_names
from minidbt.parse.files import SourceFile
from minidbt.parse.load_errors import LoadErrors
from minidbt.parse.parsed import Parsed, Patch
from minidbt.parse.parser import with_mistake
from minidbt.resources.nodes import Node

_HINTED_WARNINGS = 20  # finding a near name reads every name


class Patches:
    """The entry for each node. An entry for no node gets a warning."""

    def __init__(self, parts: Sequence[Parsed], files: Sequence[SourceFile], errors: LoadErrors) -> None:
        """`parts` are those of the properties files, and `files` the code files."""
        self._errors = errors
        self._declared: list[tuple[SourceFile, list[str]]] = []  # each code file, with its nodes' names
        self._packages: dict[tuple[str, str], list[str]] = {}  # by kind and name, those that have such a node
        self._patches: dict[tuple[str, str, str], Patch] = {}  # by package, kind and name
        self._repeats: list[tuple[tuple[str, str, str], Patch, Patch]] = []  # a key, its entry and another
        self.macros: list[Patch] = []
        self.warnings: list[Problem] = []
        for file in files:
            self._declare(file)
        for part in parts:
            for patch in part.patches:
                if patch.kind == "macro":
                    self.macros.append(patch)
                else:
                    self._pair(patch)

    def by_file(self) -> Iterator[tuple[SourceFile, dict[str, Patch]]]:
        """Each code file, with the entries for its nodes by name."""
        for file, names in self._declared:
            own = {}
            for name in names:
                if patch := self._patches.get((file.package.name, file.role, name)):
                    own[name] = patch
            yield file, own

    def pass_on_from_disabled(self, parts: Sequence[Parsed]) -> bool:
        """Move a disabled node's entry to its namesakes in other packages, and tell whether any got one.

        A project replaces a package's model by disabling it, and its own model then gets that entry.
        """
        has_passed_on = False
        nodes = (node for part in parts for node in part.nodes)
        disabled = dict.fromkeys((node.package, node.kind, node.name) for node in nodes if not node.enabled)
        for key in disabled:
            _, kind, name = key
            patch = self._patches.get(key)
            if not patch or "enabled" in patch.config:
                continue
            others = [(package, kind, name) for package in self._packages[kind, name]]
            if heirs := [other for other in others if other not in self._patches and other not in disabled]:
                self._patches |= dict.fromkeys(heirs, patch)
                del self._patches[key]
                has_passed_on = True
        return has_passed_on

    def prefer_enabled_latest(self, parts: Sequence[Parsed]) -> bool:
        """Move a latest version's entry from a disabled `orders_v1` to an enabled `orders`.

        Tells whether any was moved. An entry that sets `enabled` itself stays with its file.
        """
        has_moved = False
        enabled = {node.unique_id for part in parts for node in part.nodes if node.enabled}
        for key, patch in list(self._patches.items()):
            if patch.version is None or not _is_latest(patch) or "enabled" in patch.config:
                continue
            package, kind, _ = key
            unversioned = f"{kind}.{package}.{patch.name}"
            heir = package, kind, patch.name
            is_disabled = f"{unversioned}.v{patch.version}" not in enabled
            if is_disabled and unversioned in enabled and heir not in self._patches:
                self._patches[heir] = self._patches.pop(key)
                has_moved = True
        return has_moved

    def report_repeats(self, parts: Sequence[Parsed]) -> None:
        """A second entry for a node is an error. As in dbt, not for a singular test or a disabled node."""
        if not self._repeats:
            return
        enabled = {
            (node.package, node.kind, node.name) for part in parts for node in part.nodes if node.enabled
        }
        for (package, kind, name), other, patch in self._repeats:
            message = f"The {kind} '{name}' is described twice."
            hint = f"The other entry is at {other.file}:{other.line}."
            may_enable = patch.config.get("enabled")
            if kind != "test" and ((package, kind, patch.name) in enabled or may_enable):
                self._errors.report(ProjectError(message, patch.file, patch.line, hint))
                self._errors.note_gap("duplicate", patch.name)
                self._errors.note_gap("properties", f"{name} {patch.config!r}")
            else:
                self.warnings.append(Problem(message, patch.file, patch.line, hint, "IgnoredKey"))

    def _declare(self, file: SourceFile) -> None:
        try:
            names = declared_names(file)
        except MinidbtError as error:
            self._errors.report(error)
            self._errors.note_gap("node", file.text)
            return
        self._declared.append((file, names))
        for name in names:
            self._packages.setdefault((file.role, name), []).append(file.package.name)

    def _pair(self, patch: Patch) -> None:
        name = patch.key
        if _is_latest(patch) and (patch.kind, name) not in self._packages:
            name = patch.name  # the latest version may be in a file with no suffix
        packages = self._packages.get((patch.kind, name))
        if packages is None:
            if not self._errors.may_be_in_gap("node", patch.key):
                self.warnings.append(self._describes_nothing(patch))
            return
        package = patch.package if patch.package in packages else packages[0]
        key = package, patch.kind, name
        first = self._patches.setdefault(key, patch)
        if first is not patch:
            self._repeats.append((key, first, patch))

    def _describes_nothing(self, patch: Patch) -> Problem:
        hint = None
        if len(self.warnings) < _HINTED_WARNINGS:
            kinds = [kind for kind, name in self._packages if name == patch.key]
            known = (name for kind, name in self._packages if kind == patch.kind)
            hint = f"It is a {kinds[0]}." if kinds else did_you_mean(patch.key, known)
        message = f"There is no {patch.kind} '{patch.key}' to describe."
        return Problem(message, patch.file, patch.line, hint, "NoNodeForYamlKey")


def _is_latest(patch: Patch) -> bool:
    return str(patch.version) == str(patch.latest_version)


def add_entry_mistakes(nodes: dict[str, Node], parts: Sequence[Parsed]) -> None:
    """Give the nodes, in place, the mistakes that were found in their entries."""
    mistakes = [found for part in parts for found in part.mistakes]
    if not mistakes:
        return
    namesakes: dict[tuple[str, str], list[Node]] = {}
    for node in nodes.values():
        namesakes.setdefault((node.kind, node.name), []).append(node)
    for found in mistakes:
        named = namesakes.get((found.kind, found.name), [])
        # An entry describes another package's node only if its own package has none of that name.
        own = [node for node in named if node.package == found.package]
        for node in own or named:
            nodes[node.unique_id] = with_mistake(nodes[node.unique_id], found.mistake)
