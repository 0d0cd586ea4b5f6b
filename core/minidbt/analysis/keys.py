"""The columns that a project says tell a node's rows apart."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from minidbt.materialize.configs import config_as
from minidbt.materialize.keys import key_parts
from minidbt.resources.config import as_list
from minidbt.resources.manifest import Manifest
from minidbt.resources.node_configs import SnapshotConfig
from minidbt.resources.nodes import (
    DataTest,
    Node,
    RefableNode,
    Snapshot,
    code_config,
    generic_test_of,
)

Key = tuple[str, ...]  # in lower case

_COMPOUND_ARGUMENTS = ("combination_of_columns", "column_list", "column_names", "columns")
_CONSTRAINTS = ("unique", "primary_key")


def declared_keys(manifest: Manifest, node: Node) -> Iterator[Key]:
    """By `unique_key`, by a test of all its rows, or by a constraint."""
    if isinstance(node, Snapshot):  # its unique_key repeats, once for each version
        yield as_key([snapshot_column(node, "dbt_scd_id")])
    elif key := configured_key(node):
        yield key
    for test in map(manifest.nodes.__getitem__, manifest.children.get(node.unique_id, ())):
        if not isinstance(test, DataTest):
            continue
        is_own = test.attached_node == node.unique_id or test.parents == (node.unique_id,)
        if is_own and not test.config.where and (key := tested_key(test)):
            yield key
    for column in node.columns.values():
        if any(rule.get("type") in _CONSTRAINTS for rule in column.constraints):
            yield as_key([column.name])
    if isinstance(node, RefableNode):
        for rule in node.table_constraints:
            if rule.get("type") in _CONSTRAINTS and rule.get("columns"):
                yield as_key(as_list(rule["columns"]))


def configured_key(node: Node) -> Key:
    return as_key(key_parts(code_config(node).unique_key))


def tested_key(test: Node) -> Key:
    """Empty unless this is a test of uniqueness."""
    generic = generic_test_of(test)
    if generic is None or "unique" not in generic.name:
        return ()
    arguments = generic.kwargs
    if generic.name in ("unique", "expect_column_values_to_be_unique"):
        return as_key(as_list(arguments.get("column_name")))
    listed = (arguments.get(name) for name in _COMPOUND_ARGUMENTS)
    return next((as_key(columns) for columns in listed if isinstance(columns, list)), ())


def snapshot_column(snapshot: Node, name: str) -> str:
    """What a snapshot calls one of the columns that it adds."""
    return config_as(SnapshotConfig, snapshot).snapshot_meta_column_names.get(name, name)


def as_key(names: Iterable[object]) -> Key:
    return tuple(str(name).strip().strip('"`').lower() for name in names)
