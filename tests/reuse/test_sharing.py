"""Nodes that share a transaction or a scan keep results of their own."""

import json

import pytest

from minidbt.events import NodeFinished
from minidbt.resources.request import Request
from minidbt.runner import maintenance, worker
from minidbt.session import Session
from tests.support.databases import query
from tests.support.projects import DATABASE_FILES, PROJECT_FILE

TABLE = "{{ config(materialized='table') }} "
ENDLESS = "with recursive n(i) as (select 1 union all select i + 1 from n) select count(*) as n from n"
both_engines = pytest.mark.parametrize("engine", ["duckdb", "sqlite"])


@pytest.fixture(autouse=True)
def _always_share(monkeypatch):
    monkeypatch.setattr(worker, "GROUP_SECONDS", 60)


def by_name(results):
    return {result.unique_id.split(".")[2]: result for result in results}


@both_engines
def test_a_failure_takes_no_other_model_with_it(make_project, engine):
    files = {f"models/m{n}.sql": f"{TABLE}select {n} as n" for n in range(6)}
    files["models/m3.sql"] = TABLE + "select abs(-9223372036854775807 - 1) as n"
    files["models/z.sql"] = (
        "{{ ref('m0') and '' }} select {{ (load_relation(ref('m1')) is not none) | int }} as n"
    )
    root = make_project(files, engine)
    results = by_name(Session(root).run("run", threads=1).results)
    assert {name for name, result in results.items() if result.status != "success"} == {"m3"}
    assert "overflow" in results["m3"].message.lower()
    totals = "select m0.n + m1.n + m2.n + m4.n + m5.n, z.n from m0, m1, m2, m4, m5, z"
    assert query(root / DATABASE_FILES[engine], totals) == [(12, 1)]


@both_engines
def test_a_slow_model_does_not_hold_back_quick_ones(make_project, engine, monkeypatch):
    monkeypatch.setattr(worker, "TIME_LIMIT_SECONDS", 0.05)
    root = make_project({"models/a.sql": TABLE + "select 1 as n", "models/b.sql": TABLE + ENDLESS}, engine)
    session = Session(root)
    run = session.start(Request("run", threads=1))
    for event in run:
        if isinstance(event, NodeFinished) and event.result.status == "success":
            assert session.query("select n from a").data == [(1,)]
            run.cancel()
    assert {name: r.status for name, r in by_name(run.wait().results).items()} == {
        "a": "success",
        "b": "skipped",
    }


@both_engines
@pytest.mark.parametrize(
    ("rows", "failures"),
    [
        ("(1, 'a'), (2, 'b')", {}),
        ("(1, 'a'), (1, 'b'), (2, 'a'), (2, 'a')", {"unique_m_id": 2}),
        ("(null, 'a'), (null, null)", {"not_null_m_id": 2, "not_null_m_kind": 1}),
        ("(1, 'c')", {"accepted_values_m_kind__a__b": 1}),
    ],
)
def test_tests_of_one_relation(make_project, engine, rows, failures):
    accepted = {"accepted_values": {"arguments": {"values": ["a", "b"]}}}
    columns = [
        {"name": "id", "data_tests": ["unique", "not_null"]},
        {"name": "kind", "data_tests": ["not_null", accepted]},
    ]
    root = make_project({
        "models/m.sql": f"with t(id, kind) as (values {rows}) select * from t",
        "models/m.yml": json.dumps({"models": [{"name": "m", "columns": columns}]}),
    }, engine)  # fmt: skip
    tests = by_name(Session(root).run("build").results[1:])
    assert {name: test.failures for name, test in tests.items() if test.status != "pass"} == failures
    assert len({test.executed_sql for test in tests.values()}) == (4 if failures else 1)


def own_not_null(body):
    return {"macros/m.sql": f"{{% test not_null(model, column_name) %}}{body}{{% endtest %}}"}


BUILT_IN = "dbt.test_not_null(model, column_name)"


@pytest.mark.parametrize(
    ("second", "files", "combined", "status"),
    [
        ({"not_null": {"column_name": "kind"}}, {}, True, "pass"),
        ({"not_null": {"column_name": '"kind"'}}, {}, True, "pass"),
        ({"not_null": {"column_name": "id + 1"}}, {}, False, "pass"),
        ({"not_null": {"column_name": "kind", "config": {"where": "id > 0"}}}, {}, False, "pass"),
        (
            {"not_null": {"column_name": "kind", "config": {"error_if": "=0", "warn_if": "=0"}}},
            {},
            False,
            "fail",
        ),
        ({"accepted_values": {"column_name": "id", "values": [1, -2.5], "quote": False}}, {}, True, "pass"),
        ({"accepted_values": {"column_name": "id", "values": ["abs(1)"], "quote": False}}, {}, False, "pass"),
        ({"not_null": {"column_name": "kind"}}, own_not_null(f"{{{{ return({BUILT_IN}) }}}}"), True, "pass"),
        ({"not_null": {"column_name": "kind"}}, own_not_null(f"{{{{ {BUILT_IN} }}}} or true"), False, "fail"),
        ({"not_null": {"column_name": "kind"}}, own_not_null("select 1 as n"), False, "fail"),
    ],
)
def test_only_plain_built_in_tests_share_a_scan(make_project, second, files, combined, status):
    tests = [{"unique": {"column_name": "id"}}, second]
    model = {
        "models/m.sql": "select 1 as id, 'a' as kind",
        "models/m.yml": json.dumps({"models": [{"name": "m", "data_tests": tests}]}),
    }
    results = by_name(Session(make_project(model | files)).run("build").results[1:])
    unique = results.pop("unique_m_id")
    [other] = results.values()
    assert (unique.status, other.status) == ("pass", status)
    assert (unique.executed_sql == other.executed_sql) == combined


def test_indexes_are_made_anew_with_their_table(make_project):
    model = "{{ config(materialized='table', indexes=[{'columns': ['n'], 'unique': true}]) }} select 1 as n"
    for engine, listing in (("duckdb", "duckdb_indexes()"), ("sqlite", "sqlite_master where type = 'index'")):
        root = make_project({"models/a.sql": model}, engine)
        assert all(Session(root).run("run", reuse=False).success for _ in range(2))
        assert query(root / DATABASE_FILES[engine], f"select count(*) from {listing}") == [(1,)]


def test_upkeep_between_nodes_keeps_the_memory_limit(make_project, monkeypatch):
    monkeypatch.setattr(maintenance, "RELATIONS_BETWEEN", 1)
    limit = TABLE + "select current_setting('memory_limit') as size"
    root = make_project({
        "dbt_project.yml": f"{PROJECT_FILE}on-run-start: [\"set memory_limit = '512MiB'\"]",
        "models/a.sql": limit,
        "models/b.sql": limit + " from {{ ref('a') }}",
        "models/c.sql": TABLE + "select wal_size from pragma_database_size(), {{ ref('b') }}",
    })  # fmt: skip
    assert Session(root).run("run").success
    assert query(root / "shop.duckdb", "from b, c") == [("512.0 MiB", "0 bytes")]
