"""Airflow with Cosmos, in its subprocess mode, does the same with minidbt as with dbt."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

pytestmark = [pytest.mark.reference, pytest.mark.timeout(1800)]


@pytest.fixture(scope="module")
def reports(tools, drive, tmp_path_factory):
    def report(executable):
        home = tmp_path_factory.mktemp("airflow")
        (home / "dags").mkdir()
        (home / "dags/shop.py").write_text(Path(__file__).with_name("in_airflow.py").read_text())
        env = {
            "AIRFLOW_HOME": str(home),
            "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
            "AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT": "0",
            "AIRFLOW__COSMOS__ENABLE_CACHE": "false",
            "AIRFLOW__COSMOS__ENABLE_TELEMETRY": "false",
            "SCARF_NO_ANALYTICS": "true",
        }
        return drive("COSMOS_PYTHON", "in_airflow.py", executable, env)

    with ThreadPoolExecutor() as pool:
        return dict(zip(tools, pool.map(report, tools.values()), strict=True))


@pytest.mark.parametrize("way", ["from ls", "from manifest"])
def test_the_dag_has_the_same_tasks_and_edges(reports, way):
    ours = reports["minidbt"][way]
    assert ours["orders.run"] == ["raw_orders_seed"] and ours["orders.test"] == ["orders.run"]
    assert ours == reports["dbt"][way]


@pytest.mark.parametrize(
    ("dag", "failed"),
    [("tasks", None), ("watched", None), ("failing", "orders.test"), ("watched_failing", "orders.run")],
)
def test_each_task_ends_in_the_same_state(reports, dag, failed):
    ours = reports["minidbt"][dag]["tasks"]
    if failed:
        assert ours[failed] == "failed"
    else:
        assert set(ours.values()) == {"success"}
    assert ours == reports["dbt"][dag]["tasks"]


def test_a_test_s_warning_reaches_the_callback(reports):
    expected = [[["unique_orders_customer"], ["Got 1 result, configured to warn if != 0"]]]
    assert reports["minidbt"]["tasks"]["warnings"] == reports["dbt"]["tasks"]["warnings"] == expected


def test_a_stale_source_reaches_the_callback(reports):
    for report in reports.values():
        ((names, _),) = report["freshness"]["warnings"]
        assert names == ["shop.raw_orders"]
