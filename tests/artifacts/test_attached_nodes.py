"""What manifest.json says a generic test is declared on, across packages. The values are dbt's."""

import json

import pytest

from tests.support.projects import PROJECT_FILE

TESTED = "models: [{name: b, columns: [{name: id, data_tests: [unique]}]}]"
KIT = {"dbt_packages/kit/dbt_project.yml": "name: kit", "dbt_packages/kit/models/b.sql": "select 1 as id"}
REPLACED = {
    "dbt_project.yml": PROJECT_FILE + "models: {kit: {+enabled: false}}",
    "dbt_packages/kit/models/b.yml": TESTED,
    "models/b.sql": "select 2 as id",
}


@pytest.mark.parametrize(
    ("files", "attached", "reads"),
    [(REPLACED, "model.kit.b", "model.shop.b"), ({"models/b.yml": TESTED}, None, "model.kit.b")],
)
def test_it_is_in_the_tests_own_package_or_disabled(make_project, run_minidbt, files, attached, reads):
    root = make_project(KIT | files)
    assert run_minidbt(root, "parse").returncode == 0
    nodes = json.loads((root / "target/manifest.json").read_bytes())["nodes"].values()
    [test] = [node for node in nodes if node["resource_type"] == "test"]
    assert (test["attached_node"], test["depends_on"]["nodes"]) == (attached, [reads])
