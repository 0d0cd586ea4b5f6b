"""Flags, variables and exit codes on which scripts written for dbt rely."""

import json

import pytest

from tests.support.projects import PROJECT_FILE

ONE = {"models/a.sql": "select 1 as id"}


def shown(run_minidbt, root, sql):
    return json.loads(run_minidbt(root, f'show --inline "{sql}" --output json').stdout)["show"]


def test_an_operation_runs_sql_and_commits_it(make_project, run_minidbt):
    root = make_project(ONE)
    run_minidbt(root, "run")
    done = run_minidbt(root, """run-operation --sql "create table b as from {{ ref('a') }}" """)
    assert done.returncode == 0
    assert shown(run_minidbt, root, "from b") == [{"id": 1}]


def test_what_an_operation_s_sql_changes_is_not_reused(make_project, run_minidbt):
    root = make_project({"models/a.sql": "{{ config(materialized='table') }} select 1 as id"})
    for line in ("run", "run-operation --sql 'delete from a'", "run"):
        assert run_minidbt(root, line).returncode == 0
    assert shown(run_minidbt, root, "from a") == [{"id": 1}]


@pytest.mark.parametrize(
    ("flags", "code", "said"),
    [
        ("--sql 'select nope'", 1, "nope"),
        ("", 2, "either a MACRO or --sql"),
        ("go --sql 'select 1'", 2, "either a MACRO or --sql"),
        ("--sql 'select 1' --args '{a: 1}'", 2, "--args and --sql"),
    ],
)
def test_an_operation_that_fails_or_is_unclear(make_project, run_minidbt, flags, code, said):
    done = run_minidbt(make_project({}), f"run-operation {flags}")
    assert done.returncode == code and said in done.stdout + done.stderr


def test_templates_see_the_whole_command_line(make_project, run_minidbt):
    macro = "{% macro go() %}{{ print(tojson(invocation_args_dict)) }}{% endmacro %}"
    root = make_project({"macros/go.sql": macro})
    line = "--quiet run-operation go --no-use-colors --log-path out --vars '{DBT_ENV_SECRET_A: 0x7654321}'"
    seen = json.loads(run_minidbt(root, line).stdout)
    wanted = {
        "quiet": True,
        "use_colors": False,
        "log_path": "out",
        "print": True,
        "send_anonymous_usage_stats": False,
        "invocation_command": "minidbt --quiet run-operation go --no-use-colors --log-path out --vars ...",
    }
    assert {key: seen[key] for key in wanted} == wanted


@pytest.mark.parametrize(
    ("env", "seen"),
    [
        ({}, "unset unset"),
        ({"DBT_LOG_PATH": "old"}, "old old"),
        ({"DBT_LOG_PATH": "old", "DBT_ENGINE_LOG_PATH": "new"}, "new new"),
    ],
)
def test_both_names_of_a_variable_have_its_value(make_project, run_minidbt, env, seen):
    sql = "{{ env_var('DBT_LOG_PATH', 'unset') }} {{ env_var('DBT_ENGINE_LOG_PATH', 'unset') }}"
    assert run_minidbt(make_project({}), f'compile --inline "{sql}"', env).stdout == f"{seen}\n"


def test_the_old_names_of_variables(make_project, run_minidbt):
    root = make_project(ONE)
    run_minidbt(root, "parse --target-path before")
    sql = "{{ print('hello') }}{{ invocation_args_dict.defer }} {{ invocation_args_dict.state }}"
    env = {"DBT_NO_PRINT": "true", "DBT_DEFER_TO_STATE": "true", "DBT_ARTIFACT_STATE_PATH": "before"}
    assert run_minidbt(root, f'compile --inline "{sql}"', env).stdout == "True before\n"


@pytest.mark.parametrize("moment", ["on-run-start", "on-run-end"])
@pytest.mark.parametrize(("hook", "code"), [("select nope", 1), ("{{ run_query('select nope') }}", 2)])
def test_a_hook_that_does_not_render_is_an_error_of_the_run(make_project, run_minidbt, moment, hook, code):
    root = make_project(ONE | {"dbt_project.yml": f'{PROJECT_FILE}{moment}: "{hook}"'})
    assert run_minidbt(root, "run").returncode == code


def test_a_project_s_hook_is_on_the_main_thread(make_project, run_minidbt):
    say = "{{ print(thread_id) if execute }} select 1"
    root = make_project({"models/a.sql": say, "dbt_project.yml": f'{PROJECT_FILE}on-run-start: "{say}"'})
    assert run_minidbt(root, "run --quiet").stdout.splitlines() == ["MainThread", "Thread-1 (worker)"]


@pytest.mark.parametrize(
    ("files", "flags", "code"),
    [
        ({"models/a.sql": "{% if %}"}, "", 0),
        ({"dbt_project.yml": PROJECT_FILE + "models: {+materialized: \"{{ var('kind') }}\"}"}, "", 2),
        ({"dbt_project.yml": "name: [shop"}, "", 1),
        ({}, "--project-dir nowhere", 2),
    ],
)
def test_the_exit_code_of_debug(make_project, run_minidbt, files, flags, code):
    assert run_minidbt(make_project(ONE | files), f"debug {flags}").returncode == code


def test_debug_does_not_pass_a_profile_that_is_only_guessed(make_project, run_minidbt):
    root = make_project(ONE | {"profiles.yml": "other: {}", "requirements.txt": "dbt-duckdb"})
    done = run_minidbt(root, "debug")
    assert done.returncode == 1 and "ERROR profile" in done.stdout and "no profile named" in done.stdout


def test_a_wrong_flag_in_the_profiles_is_reported_there(make_project, run_minidbt):
    root = make_project(ONE)
    with (root / "profiles.yml").open("a") as file:
        file.write("config: {log_format: xml}")
    assert "profiles.yml: flags.log_format cannot be 'xml'" in run_minidbt(root, "ls").stderr


def test_parse_prints_what_templates_log_also_from_the_cache(make_project, run_minidbt):
    model = "{{ log('logged', info=True) }}{{ print('printed') }}{{ log('hidden') }} select 1"
    root = make_project({"models/a.sql": model})
    for _ in range(2):
        assert run_minidbt(root, "parse").stdout.splitlines()[:-1] == ["logged", "printed"]
    assert run_minidbt(root, "run").stdout.count("logged") == 1


@pytest.mark.parametrize(
    ("header", "sql"),
    [
        ("create macro answer() as 42;", "select answer() as n from range(9)"),
        ("with given as (select 42 as n from range(9))", "select n from given"),
    ],
)
def test_show_runs_a_header_and_keeps_nothing_of_it(make_project, run_minidbt, header, sql):
    root = make_project(ONE | {"models/b.sql": f"{{{{ config(sql_header='{header}') }}}} {sql}"})
    run_minidbt(root, "run --select a")
    done = run_minidbt(root, "show --select b --limit 2 --output json")
    assert json.loads(done.stdout)["show"] == [{"n": 42}] * 2
    assert shown(run_minidbt, root, "from duckdb_functions() where function_name = 'answer'") == []
