"""Dagster's `DbtCliResource` sees the same with minidbt as with dbt. Each tool writes its own manifest."""

import pytest

pytestmark = [pytest.mark.reference, pytest.mark.timeout(900)]

ALL_ASSETS = {"raw_orders", "orders", "customers", "history"}


@pytest.fixture(scope="module")
def reports(tools, drive):
    # Dagster lists some columns in the order of a set.
    env = {"DAGSTER_DISABLE_TELEMETRY": "1", "PYTHONHASHSEED": "0"}
    return {tool: drive("DAGSTER_PYTHON", "in_dagster.py", path, env) for tool, path in tools.items()}


def test_the_manifest_defines_the_same_assets_and_checks(reports):
    ours = reports["minidbt"]["definitions"]
    assert set(ours["assets"]) == ALL_ASSETS and len(ours["checks"]) == 3
    assert ours == reports["dbt"]["definitions"]


@pytest.mark.parametrize(
    ("run", "success", "assets", "checks_passed"),
    [
        ("first", True, ALL_ASSETS, [False, True, True]),
        ("again", True, ALL_ASSETS, [False, True, True]),
        ("subset", True, {"orders"}, [False, True]),
        ("without checks", True, {"orders"}, []),
        ("failing test", False, ALL_ASSETS - {"customers"}, [False, False]),
        ("failing model", False, {"raw_orders", "history"}, []),
        ("columns", True, ALL_ASSETS, [False, True, True]),
    ],
)
def test_a_run_gives_the_same_events(reports, run, success, assets, checks_passed):
    ours = reports["minidbt"][run]
    assert (ours["success"], set(ours["assets"])) == (success, assets)
    assert sorted(passed for passed, _, _ in ours["checks"].values()) == checks_passed
    assert ours == reports["dbt"][run]


def test_the_second_run_reused_nodes(reports):
    assert reports["minidbt"]["reused"] >= 5


def test_row_counts_and_lineage_are_found(reports):
    metadata = reports["minidbt"]["columns"]["assets"]["orders"]
    assert metadata["dagster/row_count"] == "2" and "raw_orders" in metadata["dagster/column_lineage"]
