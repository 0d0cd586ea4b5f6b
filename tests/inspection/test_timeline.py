from minidbt.resources.manifest import Manifest
from minidbt.resources.nodes import DataTest, Model, Operation, UnitTest
from minidbt.resources.results import NodeResult
from minidbt.runner.timeline import timeline


def node(name, parents=(), kind="model", **fields):
    node_class = {each.kind: each for each in (Model, DataTest, UnitTest, Operation)}[kind]
    return node_class(
        unique_id=name, name=name, package="p", fqn=("p", name), path=name,
        original_file_path=name, file=name, parents=tuple(parents), **fields,
    )  # fmt: skip


def entries(nodes, **spans):
    manifest = Manifest("p", "duckdb", {n.unique_id: n for n in nodes})
    results = [
        NodeResult(unique_id=name, status="success", started=100 + start, finished=100 + end)
        for name, (start, end) in spans.items()
    ]
    return [(e.unique_id, e.start, e.seconds, e.critical) for e in timeline(manifest, results)]


def test_the_critical_path_passes_through_nodes_that_did_not_run():
    nodes = [node("a"), node("b"), node("e", "a"), node("c", "eb")]
    found = entries(nodes, c=(5, 6), a=(0, 5), b=(1, 2), deleted=(2, 3))
    assert found == [("a", 0, 5, True), ("b", 1, 1, False), ("deleted", 2, 1, False), ("c", 5, 1, True)]


def test_a_unit_test_comes_before_its_model():
    nodes = [node("m"), node("u", "m", "unit_test", attached_node="m"), node("c", "m")]
    assert [entry[3] for entry in entries(nodes, u=(0, 3), m=(3, 4), c=(4, 5))] == [True] * 3


def test_a_long_chain_and_an_empty_run():
    nodes = [node(f"n{i}", [f"n{i - 1}"] if i else []) for i in range(5000)]
    assert entries(nodes, n0=(0, 1), n4999=(1, 2)) == [("n0", 0, 1, True), ("n4999", 1, 1, True)]
    assert entries(nodes) == []
