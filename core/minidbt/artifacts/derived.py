"""The fields of manifest.json that a node cannot tell alone, since they come from its neighbours."""

from __future__ import annotations

from collections.abc import Iterator

from minidbt.resources.config import as_list
from minidbt.resources.manifest import Manifest
from minidbt.resources.nodes import DataTest, Json, Metric, Model, Node, SemanticModel
from minidbt.resources.semantic_shape import metric


def add_derived(shape: Json, node: Node, manifest: Manifest) -> None:
    """Add those fields to `shape`, the node's entry in manifest.json."""
    if isinstance(node, Model):
        shape["primary_key"] = _declared_key(shape) or _tested_key(node, manifest)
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


def _declared_key(model: Json) -> list[str]:
    """The columns of the model's `primary_key` constraint, or else those that have one of their own."""
    for constraint in model["constraints"]:
        if constraint["type"] == "primary_key":
            return list(constraint["columns"])
    return [
        name
        for name, column in model["columns"].items()
        if any(constraint["type"] == "primary_key" for constraint in column["constraints"])
    ]


def _tested_key(model: Node, manifest: Manifest) -> list[str]:
    """The columns tested to be unique, or those among them that are also tested for nulls."""
    unique: set[str] = set()
    not_null: set[str] = set()
    for key in manifest.children[model.unique_id]:
        child = manifest.nodes[key]
        if not (isinstance(child, DataTest) and child.test and child.attached_node == model.unique_id):
            continue
        test = child.test
        columns = as_list(test.kwargs.get("column_name") or test.kwargs.get("combination_of_columns"))
        if test.name in ("unique", "unique_combination_of_columns"):
            unique.update(map(str, columns))
        elif test.name == "not_null":
            not_null.update(map(str, columns))
    return sorted((unique & not_null) or unique)


def _measures(node: Metric, manifest: Manifest) -> Iterator[Json]:
    """The measures that a metric reads, itself or through other metrics."""
    yield from metric(node.definition)["type_params"]["input_measures"]
    for parent_id in node.parents:
        parent = manifest.nodes[parent_id]
        if isinstance(parent, Metric):
            yield from _measures(parent, manifest)
