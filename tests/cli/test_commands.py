import json
import os
from pathlib import Path

import pytest

from minidbt.cli import main
from minidbt.commands import parse

SHOP = {
    "seeds/people.csv": "id,name\n1,Ada\n2,Bo\n2,山田\n",
    "models/staff.sql": "{{ config(materialized='table') }}\nselect * from {{ ref('people') }}",
    "models/report.sql": "select count(*) as n from {{ ref('staff') }}",
    "models/s.yml": "models: [{name: staff, columns: [{name: id, data_tests: [unique, not_null]}]}]",
}
TALKER = {
    "macros/m.sql": "{% macro talk() %}{{ print('printed') }}"
    "{{ log('logged', true) }}{{ log('whispered') }}{% endmacro %}"
}


@pytest.fixture
def shop(make_project):
    return make_project(SHOP)


def test_a_failed_build_shows_rows_and_the_way_to_the_cause(shop, run_minidbt):
    done = run_minidbt(shop, "build --target dev")
    assert done.returncode == 1
    lines = [line.split() for line in done.stdout.splitlines()]
    statuses = {words[2 if words[0] == "skip" else 3]: words[0] for words in lines[2:7]}
    assert statuses == {
        "people": "ok", "staff": "ok", "not_null_staff_id": "pass",
        "unique_staff_id": "FAIL", "report": "skip",
    }  # fmt: skip
    assert ["2", "2"] in lines
    assert done.stdout.endswith(": 2 ok, 1 passed, 1 failed, 1 skipped\n")
    suggestion = done.stdout.partition("Find the cause: minidbt ")[2].partition("\n")[0]
    assert suggestion == "why unique_staff_id --target dev"
    traced = run_minidbt(shop, suggestion)
    assert traced.returncode == 0 and traced.stdout.endswith("\norigin: people\n") and "山田" in traced.stdout


def test_a_null_is_shown_in_its_row(make_project, run_minidbt):
    done = run_minidbt(make_project(SHOP | {"seeds/people.csv": "id,name\n1,Ada\n,Bo\n"}), "build -q")
    assert ["null", "Bo"] in [line.split() for line in done.stdout.splitlines()]


def test_reuse_is_planned_and_marked(shop, run_minidbt):
    run_minidbt(shop, "build --exclude unique_staff_id")
    assert run_minidbt(shop, "run").stdout.count(" reused") == 3
    assert "reused" not in run_minidbt(shop, "run --no-reuse").stdout
    (shop / "models/report.sql").write_text("select 1 as n")
    planned = run_minidbt(shop, "plan --resource-type model").stdout.splitlines()
    assert planned[0].split()[:3] == ["execute", "view", "report"]
    assert planned[-1] == "A build would execute 1 node and reuse 1."


def test_an_error_gives_its_place_and_retry_picks_it_up(make_project, run_minidbt):
    root = make_project(
        {"models/a.sql": "select 1 as id", "models/b.sql": "select id,\n  nope\nfrom {{ ref('a') }}"}
    )
    done = run_minidbt(root, "run --quiet")
    assert done.returncode == 1 and "models/b.sql:2" in done.stdout and "2 │ nope" in done.stdout
    assert "Failed in" not in done.stdout
    (root / "models/b.sql").write_text("select * from {{ ref('a') }}")
    assert run_minidbt(root, "retry").stdout.endswith(": 1 ok\n")


def test_json_lines(shop, run_minidbt):
    done = run_minidbt(shop, "--log-format json build")
    records = [json.loads(line) for line in done.stdout.splitlines()]
    assert (records[0]["info"]["name"], records[-1]["info"]["name"]) == ("MainReportVersion", "RunFinished")
    finished = [record for record in records if record["info"]["name"] == "NodeFinished"]
    (failed,) = (record for record in finished if record["data"]["status"] == "fail")
    assert (failed["info"]["level"], failed["data"]["rows"]["data"]) == ("error", [[2, 2]])
    refused = run_minidbt(shop, "run --target none", env={"DBT_LOG_FORMAT": "json"})
    data = {line["info"]["name"]: line["data"] for line in map(json.loads, refused.stdout.splitlines())}
    assert data["Error"]["problem"]["path"] == "profiles.yml"


@pytest.mark.parametrize(
    ("flags", "heard"),
    [
        ("", "printed logged"),
        ("-q", "printed"),
        ("--no-print", "logged"),
        ("--debug", "printed logged whispered"),
    ],
)
def test_what_templates_say(make_project, run_minidbt, flags, heard):
    lines = run_minidbt(make_project(TALKER), f"run-operation talk {flags}").stdout.splitlines()
    assert [line for line in lines if line in ("printed", "logged", "whispered")] == heard.split()


def test_the_projects_flags_are_defaults(make_project, run_minidbt):
    root = make_project({"dbt_project.yml": "name: shop\nprofile: shop\nflags: {warn_error: true}", **SHOP})
    assert run_minidbt(root, "ls -s none").returncode == 2
    assert run_minidbt(root, "ls -s none --no-warn-error").returncode == 0


def test_results_alone_go_to_stdout(shop, run_minidbt):
    listed = run_minidbt(shop, "ls -s staff typo --indirect-selection empty")
    assert listed.stdout == "shop.staff\n" and "typo" in listed.stderr
    keys = run_minidbt(shop, "ls -m staff --output json --output-keys name config.materialized none")
    assert json.loads(keys.stdout) == {"name": "staff", "config.materialized": "table"}
    assert (
        run_minidbt(shop, "compile -s report").stdout == 'select count(*) as n from "shop"."main"."staff"\n'
    )
    shown = run_minidbt(shop, "show --inline 'select {{ 1 + 1 }} as n, null as m' --output json")
    assert json.loads(shown.stdout)["show"] == [{"n": 2, "m": None}]


def test_values_cannot_drive_the_terminal(shop, run_minidbt):
    done = run_minidbt(shop, "show --inline \"select chr(27) || '[2J[bold]' as x\"")
    assert "\\x1b[2J[bold]" in done.stdout and "\x1b" not in done.stdout + done.stderr


def test_debug_shows_no_password(make_project, run_minidbt):
    profile = (
        "shop: {target: a, outputs: {a: {type: duckdb, path: x.duckdb, password: pw1}, b: {type: nodb}}}"
    )
    root = make_project({"profiles.yml": profile})
    done = run_minidbt(root, "debug")
    assert done.returncode == 0 and "x.duckdb" in done.stdout and "pw1" not in done.stdout
    broken = run_minidbt(root, "debug -t b")
    assert broken.returncode == 1 and "nodb" in broken.stdout


def test_a_crash_leaves_a_report_and_no_traceback(monkeypatch, capsys):
    def broken(call):
        local = "only-" + "in-a-local"
        raise KeyError(os.environ["DBT_ENV_SECRET_X"] + local[:0])

    monkeypatch.setenv("DBT_ENV_SECRET_X", "quince-3321")
    monkeypatch.setattr(parse, "COMMAND", parse.COMMAND._replace(handle=broken))
    assert main.run(["parse"]) == 2
    said = capsys.readouterr().err
    report = Path(said.split()[-1]).read_text()
    assert "Traceback" not in said and "in broken" in report
    assert "quince-3321" not in said + report and "only-in-a-local" not in report
    monkeypatch.setenv("MINIDBT_TRACEBACK", "1")
    main.run(["parse"])
    assert "Traceback" in capsys.readouterr().err


def test_help_version_and_completion(monkeypatch, capsys, make_project):
    tested = "models: [{name: orders, columns: [{name: id, data_tests: [unique]}]}]"
    monkeypatch.chdir(make_project({"models/orders.sql": "select 1 as id", "models/orders.yml": tested}))

    def said(*words):
        assert main.run(words) == 0
        return capsys.readouterr().out

    assert "source freshness" in said() and "docs serve" in said("docs")
    assert "--full-refresh" in said("help", "run") and said("-V").startswith("minidbt 0.")
    assert "_MINIDBT_COMPLETE" in said("completion", "zsh")
    for typed, expected in [
        ("minidbt docs ge", "generate"),
        ("minidbt run -s a b --full", "--full-refresh"),
        ("minidbt run -s +or", "+orders"),
        ("minidbt why u", "unique_orders_id"),
    ]:
        monkeypatch.setenv("_MINIDBT_COMPLETE", "bash_complete")
        monkeypatch.setenv("COMP_WORDS", typed)
        monkeypatch.setenv("COMP_CWORD", str(typed.count(" ")))
        assert said() == f"plain,{expected}\n"
