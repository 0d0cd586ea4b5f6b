"""A manifest arranged for the screen: folders, tests under their nodes, and the graph without tests."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from minidbt.resources.listing import Selectors
from minidbt.resources.manifest import Manifest
from minidbt.resources.nodes import (
    DataTest,
    Function,
    Model,
    Node,
    Seed,
    Source,
    UnitTest,
    generic_test_of,
)
from minidbt_tui.dag.neighbourhood import reachable

# The top folders, in order. Models come between, under their own folders, and packages last.
_BEFORE_MODELS = {"source": "sources", "seed": "seeds", "function": "functions"}
_AFTER_MODELS = {
    "snapshot": "snapshots", "test": "tests", "unit_test": "unit tests", "analysis": "analyses",
    "exposure": "exposures", "semantic_model": "semantic models", "metric": "metrics",
    "saved_query": "saved queries", "group": "groups", "operation": "hooks",
}  # fmt: skip


@dataclass(eq=False)
class Folder:
    key: str
    name: str
    folders: dict[str, Folder] = field(default_factory=dict)
    nodes: list[Node] = field(default_factory=list)

    def members(self) -> Iterator[Node]:
        """The nodes in and below this folder, in the order of the tree."""
        for folder in self.folders.values():
            yield from folder.members()
        yield from self.nodes


class ProjectIndex:
    def __init__(self, manifest: Manifest) -> None:
        self.manifest = manifest
        self.nodes = manifest.nodes
        self.owners: dict[str, str] = {}  # the node that a test is shown under
        self.tests: dict[str, list[Node]] = {}
        self.parents: dict[str, Sequence[str]] = {}
        for node in self.nodes.values():
            if node.is_test and (owner := self._owner(node)) in self.nodes:
                self.owners[node.unique_id] = owner
                self.tests.setdefault(owner, []).append(node)
            else:
                self.parents[node.unique_id] = list(dict.fromkeys(node.parents))
        self.children: dict[str, list[str]] = {unique_id: [] for unique_id in self.parents}
        for unique_id, parents in self.parents.items():
            for parent in parents:
                self.children[parent].append(unique_id)
        self.root = self._folders()
        self.model_count = sum(isinstance(node, Model) for node in self.nodes.values())

    def _owner(self, test: Node) -> str:
        if isinstance(test, DataTest | UnitTest) and test.attached_node:
            return test.attached_node
        if len(test.parents) == 1:
            return test.parents[0]
        # A source's tests are not attached to it.
        generic = generic_test_of(test)
        declared_on = str(generic.kwargs.get("model")) if generic else ""
        sources = (self.nodes[each] for each in test.parents if isinstance(self.nodes[each], Source))
        return next((source.unique_id for source in sources if f"'{source.name}')" in declared_on), "")

    def subject(self, unique_id: str) -> str:
        """For a test, the node that it is shown under; for any other node, itself."""
        return self.owners.get(unique_id, unique_id)

    def named_in(self, sql: str) -> set[str]:
        """The nodes that a query seems to read, also through views and ephemeral models."""
        words = set(re.findall(r"\w+", sql.lower()))
        found: set[str] = set()
        for key, node in self.nodes.items():
            if not node.is_test and not words.isdisjoint((node.name.lower(), node.alias.lower())):
                is_read_through = node.materialized in ("view", "ephemeral")
                found.update(self.with_ancestors(key) if is_read_through else [key])
        return found

    def with_ancestors(self, unique_id: str) -> set[str]:
        return {unique_id} | reachable(self.parents, *self.nodes[unique_id].parents)

    def kind_note(self, node: Node) -> str:
        """A suffix such as " (seed)" if a node of another kind has the same name. A model gets none."""
        is_ambiguous = not isinstance(node, Model) and node.label in self._shared_labels
        return f" ({node.kind.replace('_', ' ')})" if is_ambiguous else ""

    @cached_property
    def _shared_labels(self) -> set[str]:
        named = {(node.label, node.kind) for node in map(self.nodes.__getitem__, self.parents)}
        return {label for label, count in Counter(label for label, _ in named).items() if count > 1}

    def in_order(self) -> Iterator[Node]:
        """Every node in the order of the tree, each followed by its tests."""
        for node in self.root.members():
            yield node
            yield from self.tests.get(node.unique_id, ())

    def folder_keys(self, node: Node) -> list[str]:
        """The keys of the folders that hold the node, outermost first."""
        path = self._path(node)
        return ["/".join(("", *path[: length + 1])) for length in range(len(path))]

    def matching(self, text: str) -> set[str]:
        """The nodes whose names hold this text or, if none does, its letters in order. Tests come last."""
        letters = "".join(f"[^{letter}]*+{letter}" for letter in map(re.escape, text))
        patterns = re.compile(f".*{re.escape(text)}", re.IGNORECASE), re.compile(letters, re.IGNORECASE)
        for pattern in patterns:
            for ids in (self.parents, self.owners):
                if found := {each for each in ids if pattern.match(self.nodes[each].label)}:
                    return found
        return set()

    def with_tests(self, ids: Iterable[str]) -> list[str]:
        """These ids, then those of every test that reads one of them."""
        ids = list(ids)
        below = (child for each in ids for child in self.manifest.children[each])
        return list(dict.fromkeys([*ids, *(child for child in below if self.nodes[child].is_test)]))

    @cached_property
    def selectors(self) -> Selectors:
        return Selectors(self.manifest)

    def _path(self, node: Node) -> tuple[str, ...]:
        inner = node.path.split("/")[:-1]
        if isinstance(node, Model):
            path = tuple(inner) or ("models",)
        elif isinstance(node, Seed | Function):
            path = (_BEFORE_MODELS[node.kind], *inner)
        elif isinstance(node, Source):
            path = (_BEFORE_MODELS["source"], node.source_name)
        else:
            path = (_AFTER_MODELS[node.kind],)
        if node.package != self.manifest.project_name:
            return (f"{node.package} (package)", *path)
        return path

    def _folders(self) -> Folder:
        root = Folder("", "")
        nodes = [self.nodes[each] for each in self.parents]
        for node in sorted(nodes, key=lambda node: _natural(node.label)):
            folder = root
            for name in self._path(node):
                if name not in folder.folders:
                    folder.folders[name] = Folder(f"{folder.key}/{name}", name)
                folder = folder.folders[name]
            folder.nodes.append(node)
        self._sort(root, self._levels())
        return root

    def _sort(self, folder: Folder, levels: Mapping[str, int]) -> None:
        """Folders follow the flow of the data, so that staging comes before marts."""
        kinds = [*_BEFORE_MODELS, "model", *_AFTER_MODELS]

        def place(child: Folder) -> tuple[bool, int, int, str]:
            members = list(child.members())
            level = sum(levels[node.unique_id] for node in members) / len(members)
            foreign = members[0].package != self.manifest.project_name
            return foreign, kinds.index(members[0].kind), round(level), _natural(child.name)

        folder.folders = {child.name: child for child in sorted(folder.folders.values(), key=place)}
        for child in folder.folders.values():
            self._sort(child, levels)

    def _levels(self) -> dict[str, int]:
        """For each node, the length of the longest chain of parents above it."""
        levels = dict.fromkeys(self.parents, 0)
        waiting = {each: len(parents) for each, parents in self.parents.items()}
        ready = [each for each, count in waiting.items() if not count]
        for each in ready:
            for child in self.children[each]:
                levels[child] = max(levels[child], levels[each] + 1)
                waiting[child] -= 1
                if not waiting[child]:
                    ready.append(child)
        return levels


def _natural(name: str) -> str:
    """Sorts `day_2` before `day_10`."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name.lower())
