"""The flags of dbt_project.yml that change a result."""

from datetime import datetime

import pytest

from minidbt.session import Session
from tests.support.databases import query
from tests.support.projects import PROJECT_FILE


def flagged(flag, value, more=""):
    return {"dbt_project.yml": f"{PROJECT_FILE}flags: {{{flag}: {value}}}\n{more}"}


def statuses(root, **flags):
    results = Session(root).run("build", **flags).results
    return {result.unique_id.split(".")[2]: result.status for result in results}


@pytest.mark.parametrize(("value", "status"), [(True, "fail"), (False, "pass")])
def test_a_tests_sql_header_runs_only_with_its_flag(make_project, value, status):
    header = "set variable is_on = true;"
    found = "getvariable('is_on')"
    config = f'config: {{sql_header: "{header}"}}'
    files = {
        "models/a.sql": f"select case when {found} then null else 1 end as id",
        "models/a.yml": "models: [{name: a, columns: [{name: id, data_tests: "
        f"[{{not_null: {{name: generic, {config}}}}}, {{unique: {{name: other}}}}]}}]}}]",
        "tests/singular.sql": f'{{{{ config(sql_header="{header}") }}}} select 1 where {found}',
        "tests/without.sql": f"select 1 where {found}",
    }
    root = make_project(files | flagged("require_sql_header_in_test_configs", value))
    expected = {"a": "success", "generic": status, "singular": status, "other": "pass", "without": "pass"}
    assert statuses(root, threads=1) == expected


def test_a_tests_sql_header_runs_once_when_failures_are_stored(make_project):
    header = "create temp table wrong as select 1 as id;"
    files = {"tests/t.sql": f'{{{{ config(sql_header="{header}") }}}} select * from wrong'}
    root = make_project(files | flagged("require_sql_header_in_test_configs", True))
    assert statuses(root) == statuses(root, store_failures=True) == {"t": "fail"}


@pytest.mark.parametrize(
    ("value", "fqn", "path", "tags"),
    [
        (True, "shop.costs.a", "costs/a.sql", {"of_analyses"}),
        (False, "shop.analysis.costs.a", "analysis/costs/a.sql", {"of_models"}),
    ],
)
def test_the_names_and_configs_of_analyses(make_project, value, fqn, path, tags):
    configs = "models: {+tags: of_models}\nanalyses: {shop: {costs: {+tags: of_analyses}}}"
    files = flagged("require_corrected_analysis_fqns", value, configs) | {"analyses/costs/a.sql": "select 1"}
    node = Session(make_project(files)).load().nodes["analysis.shop.a"]
    assert (".".join(node.fqn), node.path, set(node.tags)) == (fqn, path, tags)


@pytest.mark.parametrize(("value", "status"), [(True, "pass"), (False, "fail")])
def test_arguments_can_be_an_argument(make_project, value, status):
    files = {
        "macros/t.sql": "{% test t(model, arguments={}, rows=0) %}"
        "select * from range({{ arguments.get('rows', 0) }}){% endtest %}",
        "models/a.sql": "select 1 as id",
        "models/a.yml": "models: [{name: a, data_tests: [{t: {name: own, arguments: {rows: 2}}}]}]",
    }
    root = make_project(files | flagged("require_generic_test_arguments_property", value))
    assert statuses(root)["own"] == status


@pytest.mark.parametrize(("value", "rows"), [(True, 1), (False, 4)])
def test_an_own_microbatch_strategy_can_run_without_batches(make_project, value, rows):
    config = (
        "materialized='incremental', incremental_strategy='microbatch', event_time='day', "
        "batch_size='day', begin='2024-01-01'"
    )
    files = {
        "macros/m.sql": "{% macro get_incremental_microbatch_sql(arg_dict) %}"
        "{{ get_incremental_append_sql(arg_dict) }}{% endmacro %}",
        "models/a.sql": "{{ config(event_time='day') }}"
        "select unnest([date '2024-01-01', '2024-01-02']) as day",
        "models/b.sql": f"{{{{ config({config}) }}}} select * from {{{{ ref('a') }}}}",
    }
    root = make_project(files | flagged("require_batched_execution_for_custom_microbatch_strategy", value))
    session = Session(root)
    for start, end in (("2024-01-01", "2024-01-02"), ("2024-01-05", "2024-01-06")):
        assert session.run(
            "run", event_time_start=datetime.fromisoformat(start), event_time_end=datetime.fromisoformat(end)
        ).success
    assert query(root / "shop.duckdb", "select count(*) from b") == [(rows,)]
