"""dbt's events in the JSON log. tests/orchestrators runs the tools that read them."""

import json
import re
from datetime import datetime
from decimal import Decimal

import pytest

from tests.support.projects import PROJECT_FILE

SHOP = {
    "dbt_project.yml": PROJECT_FILE + "on-run-start: select 1",
    "seeds/raw.csv": "id,seen\n1,2024-01-01 00:00:00\n1,2024-01-01 00:00:00\n",
    "models/marts/orders.sql": """
        {{ config(materialized='table', meta={'owner': 'sales'}) }}
        {% if execute %}{{ log('counting', info=True) }}{% endif %}
        select * from {{ ref('raw') }}""",
    "models/broken.sql": "select nope",
    "models/below.sql": "select * from {{ ref('broken') }}",
    "models/schema.yml": """
        models:
        - name: orders
          columns:
          - name: id
            data_tests: [not_null, {unique: {config: {severity: warn}}}]
        sources:
        - name: shop
          schema: main
          tables:
          - name: raw
            config: {loaded_at_field: seen, freshness: {warn_after: {count: 1, period: day}}}
    """,
}


@pytest.fixture
def log_of(run_minidbt):
    def run(root, line, env=None):
        done = run_minidbt(root, f"{line} --log-format json", env)
        assert done.stderr == ""
        return [json.loads(text) for text in done.stdout.splitlines()]

    return run


def named(log, name):
    return [line["data"] for line in log if line["info"]["name"] == name]


def outcomes(log):
    """By node, its result event with that event's code, level and status."""
    found = {}
    for line in log:
        info = line["info"]
        if re.fullmatch(r"Log\w+Result|LogHookEndLine|SkippingDetails", info["name"]):
            node = line["data"]["node_info"]
            assert node["node_name"] not in found
            found[node["node_name"]] = (info["name"], info["code"], info["level"], node["node_status"])
    return found


def test_each_node_has_one_result_event_even_if_it_is_reused(make_project, log_of):
    root = make_project(SHOP | {"dbt_project.yml": PROJECT_FILE})
    first = log_of(root, "build")
    second = log_of(root, "build")
    assert named(second, "RunFinished")[0]["reused"] == 4
    assert (
        outcomes(first)
        == outcomes(second)
        == {
            "raw": ("LogSeedResult", "Q016", "info", "success"),
            "orders": ("LogModelResult", "Q012", "info", "success"),
            "broken": ("LogModelResult", "Q012", "error", "error"),
            "below": ("SkippingDetails", "Q034", "info", "skipped"),
            "not_null_orders_id": ("LogTestResult", "Q007", "info", "pass"),
            "unique_orders_id": ("LogTestResult", "Q007", "warn", "warn"),
        }
    )
    assert sorted(test["num_failures"] for test in named(second, "LogTestResult")) == [0, 1]
    stats = {"pass": 3, "warn": 1, "error": 1, "skip": 1, "noop": 0, "total": 6}
    assert named(second, "StatsLine") == [{"stats": stats}]
    (error,) = named(second, "RunResultError")
    assert error["node_info"]["unique_id"] == "model.shop.broken" and "nope" in error["msg"]


def test_a_node_is_described_as_dbt_describes_it(make_project, log_of):
    root = make_project(SHOP)
    log = log_of(root, "build --select +orders --debug")
    about = [line for line in log if line["data"].get("node_info", {}).get("node_name") == "orders"]
    names = [line["info"]["name"] for line in about]
    assert names == ["NodeStart", "LogStartLine", "JinjaLogInfo", "LogModelResult", "NodeFinished"]
    finished = about[-1]["data"]
    node = finished["node_info"]
    written = json.loads((root / "target/manifest.json").read_text())["nodes"]["model.shop.orders"]
    assert (node["node_path"], node["materialized"]) == ("marts/orders.sql", "table")
    assert (node["meta"], node["node_checksum"]) == ({"owner": "sales"}, written["checksum"]["checksum"])
    assert node["node_relation"] == {key: written[key] for key in node["node_relation"]}
    assert datetime.fromisoformat(node["node_started_at"]) < datetime.fromisoformat(node["node_finished_at"])
    assert finished["status"] == finished["run_result"]["status"] == "success"
    assert [line["text"] for line in named(log, "Logged")] == ["counting"]
    assert outcomes(log)["shop-on-run-start-0"] == ("LogHookEndLine", "Q033", "info", "success")
    assert log[-1]["info"]["name"] == "CommandCompleted" and log[-1]["data"]["success"]


@pytest.mark.parametrize("command", ["compile", "show --select orders", "docs generate"])
def test_a_command_that_builds_nothing_reports_no_model_as_built(make_project, log_of, command):
    root = make_project(SHOP)
    log_of(root, "seed")
    log = log_of(root, command)
    assert named(log, "NodeFinished") and not outcomes(log)


@pytest.mark.parametrize("command", ["seed", "parse", "ls"])
def test_all_lines_have_the_invocation_id_of_the_artifacts(make_project, log_of, command):
    root = make_project(SHOP)
    log = log_of(root, command, {"DBT_ENV_CUSTOM_ENV_JOB": "nightly"})
    metadata = json.loads((root / "target/manifest.json").read_text())["metadata"]
    assert {line["info"]["invocation_id"] for line in log} == {metadata["invocation_id"]}
    assert all(line["info"]["extra"] == {"JOB": "nightly"} for line in log)


def test_secrets_are_masked_in_the_new_fields(make_project, run_minidbt):
    model = "{{ config(meta={'key': var('key')}, alias=var('key')) }}{{ log(var('key'), info=True) }}select 1"
    root = make_project({"models/a.sql": model})
    env = {"DBT_ENV_SECRET_KEY": "hunter2hunter2", "DBT_ENV_CUSTOM_ENV_KEY": "hunter2hunter2"}
    for command in ("parse", "build", "show --select a --output json", "compile --select a"):
        done = run_minidbt(root, f"{command} --vars 'key: hunter2hunter2' --debug --log-format json", env)
        assert done.returncode == 0 and "*****" in done.stdout
        assert "hunter2" not in done.stdout + done.stderr


def test_freshness_names_its_source(make_project, log_of):
    root = make_project(SHOP)
    log_of(root, "seed")
    (result,) = named(log_of(root, "source freshness"), "LogFreshnessResult")
    assert (result["source_name"], result["table_name"], result["status"]) == ("shop", "raw", "warn")


def test_results_of_the_commands_that_look(make_project, log_of):
    root = make_project({"models/a.sql": "select 1 as id"})
    assert [(line["info"]["name"], line["data"]["msg"]) for line in log_of(root, "ls")] == [
        ("PrintEvent", "shop.a")
    ]
    (shown,) = named(log_of(root, "show --select a --output json"), "ShowNode")
    assert json.loads(shown["preview"]) == shown["show"] == [{"id": 1}]
    assert (shown["node_name"], shown["unique_id"], shown["is_inline"]) == ("a", "model.shop.a", False)
    (compiled,) = named(log_of(root, "compile --inline 'select {{ 1 + 1 }}'"), "CompiledNode")
    assert (compiled["compiled"], compiled["is_inline"]) == ("select 2", True)
    (error,) = named(log_of(root, "run --target none"), "MainEncounteredError")
    assert "none" in error["exc"]


def test_a_document_of_an_inline_query_names_no_node(make_project, run_minidbt):
    done = run_minidbt(make_project({}), "compile --inline 'select 1' --output json")
    assert json.loads(done.stdout) == {"compiled": "select 1"}


def test_show_writes_decimals_as_numbers_with_all_digits(make_project, run_minidbt):
    sql = "select 12345678901234567890.123456789 as big, 3.0 as three, [0.00000001] as small, '1.5' as text"
    done = run_minidbt(make_project({}), f'show --inline "{sql}" --output json')
    (row,) = json.loads(done.stdout, parse_float=Decimal)["show"]
    big = Decimal("12345678901234567890.123456789")
    assert row == {"big": big, "three": 3, "small": [Decimal("1e-8")], "text": "1.5"}
    assert '"three": 3.0' in done.stdout


def test_only_an_airflow_task_gets_the_text_that_cosmos_reads(make_project, run_minidbt):
    root = make_project(SHOP)
    assert "WARN=" not in run_minidbt(root, "build --select +orders").stdout
    airflow = {"AIRFLOW_CTX_DAG_ID": "shop"}
    lines = run_minidbt(root, "test", airflow).stdout.splitlines()[-3:]
    assert [re.sub(r"^\d\d:\d\d:\d\d  ", "", line) for line in lines] == [
        "Warning in test unique_orders_id (models/schema.yml)",
        "Got 1 result, configured to warn if != 0",
        "Done. PASS=2 WARN=1 ERROR=0 SKIP=0 NO-OP=0 TOTAL=3",
    ]
    assert "WARN freshness of shop.raw " in run_minidbt(root, "source freshness", airflow).stdout
