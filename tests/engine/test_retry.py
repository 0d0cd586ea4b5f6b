"""`retry` repeats what failed, and nothing else."""

import json

import pytest
import yaml

from minidbt.commands.shared.spelling import spell
from minidbt.errors import UsageError
from minidbt.events import NodeStarted
from minidbt.resources.request import Request
from minidbt.session import Session
from tests.support.projects import OUTPUTS, PROJECT_FILE

PAY = """
{% macro pay(amount) %}{% do run_query('insert into payouts values (' ~ amount ~ ')') %}{% endmacro %}
"""


def test_an_operation_is_retried_until_it_succeeds_and_no_further(make_project):
    files = {"macros/pay.sql": PAY, "seeds/payouts.csv": "amount\n1\n"}
    root = make_project(files)
    session = Session(root)
    assert not session.run("run-operation", macro="pay", macro_args={"amount": 7}).success
    assert session.run("seed", write_json=False).success
    for _ in range(3):
        assert session.start(session.retry_request()).wait().success
    assert session.query("select amount from payouts order by 1").data == [(1,), (7,)]


def test_nothing_runs_again_after_a_success(make_project):
    project = "{name: shop, profile: shop, on-run-start: \"{{ log('hook', info=true) }}\"}"
    session = Session(make_project({"dbt_project.yml": project, "models/a.sql": "select 1 as id"}))
    for command, flags in [("build", {}), ("compile", {"inline": "select 1"}), ("compile", {})]:
        assert session.run(command, **flags).success
        assert session.start(session.retry_request()).wait().results == ()


@pytest.mark.parametrize("flag", ["--warn-error", "--warn-error-options '{error: [SeedNotice]}'"])
def test_a_warning_that_was_an_error_stays_one(make_project, run_minidbt, flag):
    flags = "flags: {warn_error: false, warn_error_options: {silence: [RepeatedKey]}}"
    root = make_project({"dbt_project.yml": PROJECT_FILE + flags, "seeds/a.csv": 'a,b\n"1,2",x\n'})
    lines = [f"seed {flag}", "retry", "retry", "retry --warn-error-options '{warn: [SeedNotice]}'"]
    assert [run_minidbt(root, line).returncode for line in lines] == [1, 1, 1, 0]


def test_a_cancelled_last_hook_is_not_passed_over(make_project):
    hook = "on-run-end: select count(*) from range(100000000000000)"
    session = Session(make_project({"dbt_project.yml": PROJECT_FILE + hook, "models/a.sql": "select 1"}))
    run = session.start(Request("run"))
    for event in run:
        if isinstance(event, NodeStarted) and event.unique_id.startswith("operation."):
            run.cancel()
    assert run.wait().cancelled
    with pytest.raises(UsageError, match="Only a hook"):
        session.retry_request()


TWO_TARGETS = {name: OUTPUTS["duckdb"] | {"schema": name} for name in ("dev", "prod")}
NEEDS_A_TABLE = {
    "profiles.yml": yaml.safe_dump({"shop": {"target": "dev", "outputs": TWO_TARGETS}}),
    "models/a.sql": "select '{{ var('word', 'own') }}' as word from main.late",
}


def fail_once(root, **settings):
    """Leave a failed run on prod, which a retry can finish."""
    session = Session(root, target="prod", **settings)
    assert not session.run().success
    with session.adapter.connection() as connection:
        connection.execute("create table main.late as select 1")


def test_a_retry_has_the_earlier_settings_and_the_session_keeps_its_own(make_project):
    root = make_project(NEEDS_A_TABLE)
    fail_once(root, vars={"word": "earlier"})
    session = Session(root)
    manifest = session.load()
    request = session.retry_request()
    assert [node.schema for node in session.select(request)] == ["prod"]
    assert [step.action for step in session.plan(request)] == ["execute"]
    assert session.start(request).wait().success
    assert session.results["model.shop.a"].status == "success"
    assert session.query("select word from prod.a").data == [("earlier",)]
    recorded = json.loads((root / "target/run_results.json").read_text())["args"]
    assert (recorded["target"], recorded["vars"]) == ("prod", {"word": "earlier"})
    assert session.manifest is manifest
    assert (session.project.target.name, session.project.cli_vars) == ("dev", {})
    assert session.run().success
    assert session.query("select word from dev.a").data == [("own",)]


def test_the_settings_that_a_session_was_given_win_in_a_retry(make_project):
    root = make_project(NEEDS_A_TABLE)
    fail_once(root, vars={"word": "earlier"})
    session = Session(root, target="dev", vars={"word": "given"})
    assert session.start(session.retry_request()).wait().success
    assert session.query("select word from dev.a").data == [("given",)]


def test_a_retry_with_the_sessions_own_settings_needs_no_other_session(make_project):
    root = make_project(NEEDS_A_TABLE)
    session = Session(root)
    assert not session.run().success
    assert session.for_request(session.retry_request()) is session
    path = root / "target/run_results.json"
    recorded = json.loads(path.read_text())
    del recorded["args"]["target"]  # as dbt leaves it out if it was not given
    path.write_text(json.dumps(recorded))
    assert session.for_request(session.retry_request()) is session


def test_the_command_retries_and_reports_with_the_earlier_settings(make_project, run_minidbt):
    test = "models: [{name: a, columns: [{name: gap, data_tests: [not_null]}]}]"
    model = (
        "{{ config(materialized='table') }} select '{{ var('word') }}' as word, null as gap from main.late"
    )
    root = make_project(NEEDS_A_TABLE | {"models/a.sql": model, "models/a.yml": test})
    fail_once(root, vars={"word": "earlier"})
    retried = run_minidbt(root, "retry")
    assert retried.returncode == 1
    assert "earlier" in retried.stdout  # in the failing row, which is looked up on prod


def test_the_secrets_of_a_retry_stay_hidden(make_project, monkeypatch):
    root = make_project({"models/a.sql": "select '{{ var('url') }}' from nowhere"})
    monkeypatch.setenv("DBT_ENV_SECRET_KEY", "open-sesame")
    assert not Session(root, vars={"url": "x?open-sesame"}).run().success
    session = Session(root)
    request = session.retry_request()
    events = list(session.start(request))
    assert "x?*****" in repr(events)
    assert "open-sesame" not in repr((request, events, spell(request)))
    for file in (root / "target").glob("*.json"):
        assert "open-sesame" not in file.read_text(), file


def test_warn_error_takes_up_the_tests_that_only_warned(make_project, run_minidbt):
    root = make_project({"tests/odd.sql": "{{ config(severity='warn') }} select 1"})
    assert run_minidbt(root, "test").returncode == 0
    done = run_minidbt(root, "retry --warn-error")
    assert done.returncode == 1 and "Failure in test odd" in done.stdout


def test_an_operation_s_sql_is_retried_and_its_secret_is_not_recorded(make_project, run_minidbt):
    root = make_project({})
    env = {"DBT_ENV_SECRET_WORD": "hunter2hunter2"}
    line = """run-operation --sql "insert into late values ('hunter2hunter2')" --log-format json"""
    assert run_minidbt(root, line, env).returncode == 1
    recorded = (root / "target/run_results.json").read_text()
    assert "hunter2" not in recorded and json.loads(recorded)["args"]["log_format"] == "json"
    run_minidbt(root, "run-operation --sql 'create table late (word text)' --no-write-json")
    assert run_minidbt(root, "retry", env).returncode == 0
    assert Session(root).query("select length(word) from late").data == [(14,)]


def test_every_retry_has_the_batches_of_the_first_run(make_project):
    model = """
        {{ config(materialized='incremental', incremental_strategy='microbatch', event_time='day',
                  begin='2020-01-01', batch_size='year') }}
        select date '2020-01-01' as day, %s as amount"""
    root = make_project({"models/a.sql": model % "nope"})
    session = Session(root)
    session.run("run")
    file = root / "target/run_results.json"
    recorded = json.loads(file.read_text())
    recorded["metadata"]["invocation_started_at"] = "2021-06-01T00:00:00Z"
    file.write_text(json.dumps(recorded))
    assert not session.start(session.retry_request()).wait().success
    (root / "models/a.sql").write_text(model % "1")
    (result,) = session.start(session.retry_request()).wait().results
    assert [start.year for start, _ in result.batches.successful] == [2020, 2021]


def test_state_in_the_target_folder_gets_a_warning(make_project, run_minidbt):
    root = make_project({"models/a.sql": "select 1"})
    run_minidbt(root, "run")
    run_minidbt(root, "parse --target-path before")
    assert "this run replaces" in run_minidbt(root, "clone --state target").stdout
    assert "Warning" not in run_minidbt(root, "clone --state before").stdout
