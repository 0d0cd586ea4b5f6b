import os

import pytest

from tests.support.cases import differences, results
from tests.support.commands import program
from tests.support.databases import query
from tests.support.parity import run_on_a_copy

PLANTED = {"unique_fct_trips_trip_id": 3, "not_null_rebalancing_plan_depot": 1}


def troubles(root):
    fine = ("success", "pass", "no-op")
    return {r["unique_id"].split(".")[2]: r["failures"] for r in results(root) if r["status"] not in fine}


@pytest.mark.parametrize(("target", "file"), [("duckdb", "spokeway.duckdb"), ("sqlite", "spokeway.db")])
def test_a_fresh_copy_builds_with_only_the_planted_warnings(sample, run_minidbt, target, file):
    for _ in range(2):
        done = run_minidbt(sample, f"build --target {target}")
        assert done.returncode == 0, done.stdout + done.stderr
        assert troubles(sample) == PLANTED
    first_day = "select trips, cast(total_euros as text) from daily_revenue order by trip_date limit 1"
    assert query(sample / file, first_day) == [(14, "22.45")]
    assert query(sample / file, "select count(*) from dock_history") == [(36,)]
    assert query(sample / file, "select count(*) from bike_history") == [(24,)]
    done = run_minidbt(sample, f"source freshness --target {target}")
    assert (done.returncode, results(sample)[-1]["status"]) == (0, "warn")


@pytest.mark.reference
def test_dbt_core_gives_the_same_results(sample, forked_minidbt):
    runs = ["deps", "build", "build", "source freshness", "build --vars '{with_forecast: true}'"]
    theirs, _ = run_on_a_copy(program(os.environ.get("DBT", "dbt")), sample, runs)
    ours, _ = run_on_a_copy(forked_minidbt, sample, runs)
    assert theirs["2 build"]["exit"] == 0
    assert list(differences(theirs, ours)) == []
