"""The comparison of manifests must see each kind of difference, since "none" is reported from it."""

from copy import deepcopy

from tests.support.manifests import ABSENT, manifest_differences

ORDERS = {
    "original_file_path": "models/orders.sql",
    "schema": "main",
    "tags": ["a", "b"],
    "config": {"materialized": "view", "group": None},
    "depends_on": {"nodes": ["seed.shop.raw"]},
}
MANIFEST = {"nodes": {"model.shop.orders": ORDERS}, "disabled": {}}


def changed(**fields):
    manifest = deepcopy(MANIFEST)
    manifest["nodes"]["model.shop.orders"] |= fields
    return manifest


def test_the_order_of_tags_and_null_configs_do_not_count():
    assert manifest_differences(MANIFEST, changed(tags=["b", "a"], config={"materialized": "view"})) == {}


def test_names_edges_and_configs_are_kinds_of_their_own():
    ours = changed(schema="other", depends_on={"nodes": []}, config={"materialized": "view", "alias": "o"})
    assert manifest_differences(MANIFEST, ours) == {
        "model: schema": [("model.shop.orders", "main", "other")],
        "model: parents": [("model.shop.orders", ["seed.shop.raw"], [])],
        "model: config.alias": [("model.shop.orders", ABSENT, "o")],
    }


def test_a_node_that_only_one_tool_disables():
    found = manifest_differences(MANIFEST, {"nodes": {}, "disabled": {"model.shop.orders": [ORDERS]}})
    assert set(found) == {"model: only in dbt", "disabled model: only in minidbt"}
