"""Finding nodes by dotted name and by path."""

from __future__ import annotations

import posixpath
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from fnmatch import translate

from minidbt.resources.nodes import Model, Node


def has_wildcard(pattern: str) -> bool:
    return any(mark in pattern for mark in "*?[")


def matcher(pattern: str) -> Callable[[str], object]:
    """A test of whether a whole text matches the pattern, which may have a shell's wildcards."""
    return re.compile(translate(pattern)).match if has_wildcard(pattern) else pattern.__eq__


class FqnIndex:
    """Nodes by fully qualified name, indexed so that a thousand names cost little more than one."""

    def __init__(self, nodes: Iterable[Node]) -> None:
        self._leaves: dict[str, list[str]] = {}
        self._versions: dict[str, list[str]] = {}  # "orders_v2"
        self._packages: set[str] = set()
        self._dotted: list[tuple[str, str]] = []
        for node in nodes:
            fqn = node.fqn
            versioned = isinstance(node, Model) and node.version is not None
            self._leaves.setdefault(fqn[-2] if versioned else fqn[-1], []).append(node.unique_id)
            if versioned:
                self._versions.setdefault("_".join(fqn[-2:]), []).append(node.unique_id)
            self._packages.add(fqn[0])
            self._dotted.append((".".join(fqn) + ".", node.unique_id))
        self._dotted.sort()

    def find(self, name: str) -> set[str]:
        """By a node's own name, or by the start of its fqn, with or without the package."""
        found = {*self._leaves.get(name, ()), *self._versions.get("_".join(name.split(".")[-2:]), ())}
        if has_wildcard(name):
            return found | self._glob(name)
        for prefix in (f"{name}.", *(f"{package}.{name}." for package in self._packages)):
            # "/" is the character after ".", so these two bound all that starts with the prefix.
            start = bisect_left(self._dotted, (prefix,))
            end = bisect_left(self._dotted, (prefix[:-1] + "/",))
            found.update(unique_id for _, unique_id in self._dotted[start:end])
        return found

    def _glob(self, pattern: str) -> set[str]:
        matches = matcher(pattern + ".")
        found = {key for fqn, key in self._dotted if matches(fqn) or matches(fqn.partition(".")[2])}
        if "." not in pattern:
            found.update(key for leaf, keys in self._leaves.items() if matches(leaf + ".") for key in keys)
        return found


class PathIndex:
    """Each file and folder that the project's nodes come from, and the nodes that it selects."""

    def __init__(self, nodes: Iterable[Node], root_package: str) -> None:
        self._nodes: dict[str, list[str]] = {}
        own_files: dict[str, list[str]] = {}
        package_files: dict[str, list[str]] = {}
        for node in nodes:
            own_files.setdefault(node.file, []).append(node.unique_id)
            if node.package != root_package:
                package_files.setdefault(node.original_file_path, []).append(node.unique_id)
            elif node.patch_path:
                self._nodes.setdefault(node.patch_path.partition("://")[2], []).append(node.unique_id)
        for file, ids in own_files.items():
            for path in _with_folders(file):
                self._nodes.setdefault(path, []).extend(ids)
        # As in dbt, a path of the root project also selects what a package has at the same path.
        for file, ids in package_files.items():
            for path in _with_folders(file):
                if path in self._nodes and path != ".":
                    self._nodes[path].extend(ids)

    @property
    def paths(self) -> Iterable[str]:
        return self._nodes

    def find(self, written: str) -> set[str]:
        """The ids at or under a path, which starts in the project's folder and may be a glob."""
        pattern = posixpath.normpath(written.replace("\\", "/")) if written else ""
        found = set(self._nodes.get(pattern, ()))
        if has_wildcard(pattern):
            steps = [None if step == "**" else matcher(step) for step in pattern.split("/")]
            for path, ids in self._nodes.items():
                if path != "." and _glob_matches(steps, path.split("/")):
                    found.update(ids)
        return found


def _with_folders(file: str) -> list[str]:
    parts = file.split("/")
    return [".", *("/".join(parts[: count + 1]) for count in range(len(parts)))]


def _glob_matches(steps: Sequence[Callable[[str], object] | None], parts: list[str]) -> bool:
    """A step of None is `**`, which takes any number of folders."""
    taken = {0}  # how many of `parts` the steps so far can have matched
    for step in steps:
        if step is None:
            taken = set(range(min(taken), len(parts) + 1))
        else:
            taken = {count + 1 for count in taken if count < len(parts) and step(parts[count])}
        if not taken:
            return False
    return len(parts) in taken
