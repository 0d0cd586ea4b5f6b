"""What a run records, and what `retry` makes of it."""

import json

import pytest

from minidbt.artifacts.run_results import read_retry
from minidbt.errors import UsageError
from minidbt.session import Session


def test_retry_takes_over_flags_vars_and_target(make_project):
    project = make_project(
        {
            "models/fine.sql": "select 1 as id",
            "models/broken.sql": "select * from nowhere",
            "models/below.sql": "select * from {{ ref('broken') }}",
        }
    )
    Session(project, vars={"n": 7}).run("run", full_refresh=True)
    request = read_retry(project / "target")
    assert (request.command, request.full_refresh) == ("run", True)
    assert sorted(request.only) == ["model.shop.below", "model.shop.broken"]
    assert (request.retry_of.vars, request.retry_of.target) == ({"n": 7}, "dev")


def test_retry_of_an_operation_keeps_its_arguments(make_project):
    project = make_project(
        {"macros/m.sql": "{% macro look(name) %}{{ run_query('from ' ~ name) }}{% endmacro %}"}
    )
    Session(project).run("run-operation", macro="look", macro_args={"name": "nowhere"})
    request = read_retry(project / "target")
    assert (request.macro, request.macro_args, request.only) == (
        "look",
        {"name": "nowhere"},
        ("macro.shop.look",),
    )


def test_retry_does_not_hide_a_failed_hook(make_project, run_minidbt):
    settings = "name: shop\nprofile: shop\non-run-end: ['select * from missing']"
    project = make_project({"dbt_project.yml": settings, "models/a.sql": "select 1 as n"})
    assert run_minidbt(project, "run").returncode == 1
    retried = run_minidbt(project, "retry")
    assert retried.returncode == 2
    assert "Only a hook" in retried.stdout + retried.stderr


def test_there_may_be_nothing_to_retry(tmp_path):
    with pytest.raises(UsageError, match="no run to retry"):
        read_retry(tmp_path)


def test_secrets_are_not_recorded_and_come_back_from_the_environment(make_project, monkeypatch):
    sql = (
        "{{ config(meta={'key': var('DBT_ENV_SECRET_KEY')}) }} select '{{ var('DBT_ENV_SECRET_KEY') }}'::int"
    )
    project = make_project({"models/a.sql": sql})
    session = Session(project, vars={"DBT_ENV_SECRET_KEY": "open-sesame", "url": "x?open-sesame"})
    session.run("test")
    session.run("build")
    page = session.generate_docs()
    for file in (page, *(project / "target").glob("*.json")):
        assert "open-sesame" not in file.read_text(), file
    with pytest.raises(UsageError, match="DBT_ENV_SECRET_KEY"):
        read_retry(project / "target")
    monkeypatch.setenv("DBT_ENV_SECRET_KEY", "new")
    assert read_retry(project / "target").retry_of.vars == {"DBT_ENV_SECRET_KEY": "new", "url": "x?new"}


def test_yaml_values_that_json_lacks_are_written(make_project):
    properties = "models: [{name: a, config: {meta: {since: 2024-01-01, 3: .nan}}}]"
    project = make_project({"models/a.sql": "select 1 as id", "models/a.yml": properties})
    manifest = json.loads(Session(project).write_manifest().read_text(), parse_constant=pytest.fail)
    assert manifest["nodes"]["model.shop.a"]["meta"] == {"since": "2024-01-01", "3": None}


def test_retry_names_the_batches_that_failed(tmp_path):
    days = [f"2024-01-0{day}T00:00:00+00:00" for day in (1, 2, 3)]
    batches = {"successful": [days[:2]], "failed": [days[1:]]}
    results = [{"unique_id": "model.shop.events", "status": "partial success", "batch_results": batches}]
    (tmp_path / "run_results.json").write_text(json.dumps({"results": results, "args": {"which": "run"}}))
    request = read_retry(tmp_path)
    ((start, end),) = request.failed_batches["model.shop.events"]
    assert [start.isoformat(), end.isoformat()] == days[1:]
