"""The fields of manifest.json that a node cannot tell alone, since they come from its neighbours."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from minidbt.resources.config import as_list
from minidbt.resources.manifest import Manifest, NameIndex, subject_of
from minidbt.resources.nodes import DataTest, Json, Metric, Model, Node, SemanticModel
from minidbt.resources.semantic_shape import metric

_KEY_TESTS = ("unique", "unique_combination_of_columns", "not_null")


class DerivedFields:
    """Adds them to the entries of one manifest's nodes."""

    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest

    def add(self, shape: Json, node: Node) -> None:
        """`shape` is the node's entry in manifest.json. The node may be a disabled one."""
        manifest = self._manifest
        if isinstance(node, DataTest):
            subject = manifest.nodes.get(node.attached_node or "")  # None if it is disabled
            if node.test and not (subject and subject.package == node.package):
                subject = subject_of(node, manifest.names, self._disabled_names)
                shape["attached_node"] = subject.unique_id if subject else None
        elif isinstance(node, Model):
            declared = _declared_key(shape) if node.constraints else None
            shape["primary_key"] = sorted(declared or self._tested_key(node))
        elif isinstance(node, SemanticModel) and node.parents:
            model = manifest.nodes[node.parents[0]]
            shape["node_relation"] = {
                "alias": model.alias,
                "schema_name": model.schema,
                "database": model.database,
                "relation_name": model.relation_name,
            }
        elif isinstance(node, Metric):
            # Read backwards, so that a repeated measure stands at its last place, with its first value.
            backwards = reversed(list(_measures(node, manifest)))
            measures = {measure["name"]: measure for measure in backwards}
            shape["type_params"]["input_measures"] = list(reversed(measures.values()))

    @cached_property
    def _disabled_names(self) -> NameIndex:
        return NameIndex(self._manifest.project_name, self._manifest.disabled)

    @cached_property
    def _key_tests(self) -> dict[str | None, list[DataTest]]:
        """The tests that tell of a key, enabled or not, by the id of what they are declared on."""
        tests: dict[str | None, list[DataTest]] = {}
        for node in self._manifest.nodes.values():
            if isinstance(node, DataTest) and node.test and node.test.name in _KEY_TESTS:
                tests.setdefault(node.attached_node, []).append(node)
        for node in self._manifest.disabled:
            if isinstance(node, DataTest) and node.test and node.test.name in _KEY_TESTS:
                tests.setdefault(node.attached_node, []).append(node)
        return tests

    def _tested_key(self, model: Model) -> set[str]:
        """The columns tested to be unique, or those among them that are also tested for nulls.

        A disabled test still tells what the key is meant to be, but counts for less than an enabled one.
        """
        unique: set[str] = set()
        meant_unique: set[str] = set()
        not_null: set[str] = set()
        for node in self._key_tests.get(model.unique_id, ()):
            test = node.test
            assert test
            if test.name == "not_null":
                found = not_null
            elif node.enabled:
                found = unique
            else:
                found = meant_unique
            columns = test.kwargs.get("column_name") or test.kwargs.get("combination_of_columns")
            if isinstance(columns, str):
                found.add(columns)
            else:
                found.update(map(str, as_list(columns)))
        return ((unique | meant_unique) & not_null) or unique or meant_unique


def _declared_key(model: Json) -> list[str]:
    """The columns of the model's `primary_key` constraint, or else those that have one of their own."""
    for constraint in model["constraints"]:
        if constraint["type"] == "primary_key":
            return [str(name) for name in as_list(constraint["columns"])]
    return [
        name
        for name, column in model["columns"].items()
        if any(constraint["type"] == "primary_key" for constraint in column["constraints"])
    ]


def _measures(node: Metric, manifest: Manifest) -> Iterator[Json]:
    """The measures that a metric reads, itself or through other metrics."""
    yield from metric(node.definition)["type_params"]["input_measures"]
    for parent_id in node.parents:
        parent = manifest.nodes[parent_id]
        if isinstance(parent, Metric):
            yield from _measures(parent, manifest)
