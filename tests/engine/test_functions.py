"""User-defined functions: parsing, selection, and building on DuckDB."""

import json
import shutil

import duckdb
import pytest

from minidbt.errors import ProjectError
from minidbt.resources.request import Request
from minidbt.session import Session
from tests.support.databases import query
from tests.support.projects import write_files

SIGNATURE = """
functions:
  - name: twice
    arguments: [{name: n, data_type: integer}]
    returns: {data_type: integer}
"""
OVERLOADED = f"""{SIGNATURE}
    overloads:
      - defined_in: twice_text
        arguments: [{{name: n, data_type: text}}]
        returns: {{data_type: text}}
"""
TABLE = "{{ config(materialized='table') }}"
SHOP = {
    "functions/twice.sql": "select n * 2",
    "functions/functions.yml": SIGNATURE,
    "models/caller.sql": TABLE + "select {{ function('twice') }}(4) as n",
    "models/bystander.sql": TABLE + "select 1 as n",
}
WITH_OVERLOAD = SHOP | {"functions/functions.yml": OVERLOADED, "functions/twice_text.sql": "n || n"}


def build(root, command="build", **flags):
    session = Session(root)
    results = session.run(command, **flags).results
    return {session.manifest.nodes[result.unique_id].name: result for result in results}


def rows(root, sql):
    return query(root / "shop.duckdb", sql)


def executed(root):
    results = build(root)
    assert not [result.error for result in results.values() if result.failed]
    return {name for name, result in results.items() if not result.reused}


def listed(run_minidbt, root, flags):
    done = run_minidbt(root, f"ls -q --output name {flags}")
    assert done.returncode == 0, done.stderr
    return sorted(done.stdout.split())


@pytest.mark.parametrize(
    ("files", "complaint", "place"),
    [
        ({"models/m.sql": "\n{{ function('twise') }}"}, "no function 'twise'", ("models/m.sql", 2)),
        ({"models/m.sql": "{{ function('kit', 'twice') }}"}, "in the package 'kit'", ("models/m.sql", 1)),
        ({"functions/twice.sql": "{{ config(enabled=false) }} n"}, "is disabled", ("models/caller.sql", 1)),
        ({"functions/twice.sql": "{{ config(volatility='x') }} n"}, "volatility", ("functions/twice.sql", 1)),
        ({"functions/twice.sql": "{{ ref('caller') }}"}, "twice", None),
        ({"functions/functions.yml": "functions: [{name: twice}]"}, "needs 'returns'", None),
        ({"functions/functions.yml": SIGNATURE.replace(", data_type: integer}]", "}]")}, "data_type", None),
        (
            {
                "functions/functions.yml": SIGNATURE.replace(
                    "[", "[{name: a, data_type: int, default_value: 0}, "
                )
            },
            "has no default, but follows",
            ("functions/functions.yml", 4),
        ),
        ({"functions/functions.yml": OVERLOADED}, "has no file", ("functions/functions.yml", 8)),
        ({"functions/functions.yml": OVERLOADED.replace("twice_text", "twice")}, "function itself", None),
    ],
)
def test_a_faulty_function_stops_the_project(make_project, files, complaint, place):
    with pytest.raises(ProjectError, match=complaint) as raised:
        Session(make_project(SHOP | files)).manifest.find("twice")
    assert place in (None, (raised.value.path, raised.value.line))


def test_an_overload_is_part_of_its_function(make_project):
    root = make_project(
        WITH_OVERLOAD | {"functions/twice_text.sql": "select n || n from {{ ref('bystander') }} b(m)"}
    )
    assert executed(root) == {"twice", "caller", "bystander"}
    assert rows(root, "select twice(2), twice('ab')") == [(4, "abab")]
    assert Session(root).manifest.find("twice").parents == ("model.shop.bystander",)


def test_the_manifest_has_functions_apart(make_project, run_minidbt):
    root = make_project(WITH_OVERLOAD)
    run_minidbt(root, "compile")
    manifest = json.loads((root / "target/manifest.json").read_text())
    (function,) = manifest["functions"].values()
    assert (function["compiled_code"], function["returns"]["data_type"]) == ("select n * 2", "integer")
    assert function["overloads"][0]["raw_body"] == "n || n"
    assert function["overloads"][0]["compiled_body"] == "n || n"
    assert manifest["nodes"]["model.shop.caller"]["functions"] == [["twice"]]
    assert manifest["child_map"]["function.shop.twice"] == ["model.shop.caller"]


def test_run_results_tell_which_overloads_were_created(make_project, run_minidbt):
    root = make_project(WITH_OVERLOAD)
    run_minidbt(root, "build --select twice")
    (result,) = json.loads((root / "target/run_results.json").read_text())["results"]
    assert result["overload_results"] == {"successful": ["twice_text"], "failed": []}


def test_show_says_that_a_function_has_no_rows(make_project, run_minidbt):
    done = run_minidbt(make_project(SHOP), "show --select twice")
    assert done.returncode == 2
    assert "'twice' is a function, so it has no rows to show" in done.stderr


def test_only_build_creates_functions(make_project, run_minidbt):
    root = make_project(SHOP)
    assert listed(run_minidbt, root, "-s resource_type:function+") == ["caller", "twice"]
    assert "twice" not in build(root, "run")
    assert build(root, select=["+caller"]).keys() == {"twice", "caller"}


@pytest.mark.parametrize(
    "edit",
    [
        {"functions/twice.sql": "select n * 3"},
        {"functions/twice_text.sql": "n || '!'"},
        {"functions/functions.yml": OVERLOADED.replace("{data_type: integer}", "{data_type: bigint}")},
        {"functions/functions.yml": OVERLOADED.replace("integer}]", "integer, default_value: 1}]")},
    ],
)
def test_an_edit_is_modified_and_executes_the_callers_again(make_project, run_minidbt, edit):
    root = make_project(WITH_OVERLOAD)
    executed(root)
    assert executed(root) == set()
    run_minidbt(root, "parse")
    shutil.copytree(root / "target", root / "state")
    assert listed(run_minidbt, root, "-s state:modified --state state") == []
    write_files(root, edit)
    assert listed(run_minidbt, root, "-s state:modified --state state") == ["twice"]
    planned = {step.unique_id for step in Session(root).plan(Request("build")) if step.action == "execute"}
    assert planned == {"function.shop.twice", "model.shop.caller"}
    assert executed(root) == {"twice", "caller"}
    assert executed(root) == set()


def test_a_change_reaches_a_caller_through_another_function_and_a_later_run(make_project):
    outer = SIGNATURE.replace("twice", "outer_one")
    files = {
        "functions/outer_one.sql": "{{ function('twice') }}(n) + 1",
        "functions/outer.yml": outer,
        "models/caller.sql": TABLE + "select {{ function('outer_one') }}(4) as n",
    }
    root = make_project(SHOP | files)
    executed(root)
    write_files(root, {"functions/twice.sql": "n * 10"})
    build(root, select=["twice"])
    assert executed(root) == {"caller"}
    assert rows(root, "from caller") == [(41,)]


def test_a_function_that_was_dropped_is_created_again(make_project):
    root = make_project(SHOP)
    executed(root)
    with duckdb.connect(root / "shop.duckdb") as connection:
        connection.execute("drop macro twice")
    assert "twice" in executed(root)


def test_a_body_may_read_the_table_that_its_caller_reads(make_project):
    files = {
        "models/bystander.sql": TABLE + "select * from (values (1, 10), (2, 20)) t(id, price)",
        "functions/twice.sql": "select max(price) * 2 from {{ ref('bystander') }} where id = n",
        "models/caller.sql": TABLE + "select id, {{ function('twice') }}(id) from {{ ref('bystander') }}",
    }
    root = make_project(SHOP | files)
    executed(root)
    assert rows(root, "from caller order by id") == [(1, 20), (2, 40)]
    write_files(root, {"models/bystander.sql": TABLE + "select 1 as id, 7 as price"})
    executed(root)
    assert rows(root, "from caller") == [(1, 14)]


def test_an_aggregate_and_a_file_of_an_old_format(make_project):
    files = {
        "functions/twice.sql": "{{ config(type='aggregate') }} sum(n) * 2",
        "models/caller.sql": TABLE + "select {{ function('twice') }}(n) as n from (values (1), (2)) t(n)",
    }
    root = make_project(SHOP | files)
    with duckdb.connect() as connection:
        connection.execute(f"attach '{root / 'shop.duckdb'}' (storage_version 'v1.0.0')")
    executed(root)
    assert rows(root, "from caller") == [(6,)]


def test_a_unit_test_calls_the_function_and_a_table_may_share_its_name(make_project):
    unit_test = "unit_tests: [{name: eight, model: caller, given: [], expect: {rows: [{n: 8}]}}]"
    files = {"models/unit.yml": unit_test, "models/twice.sql": TABLE + "select * from {{ ref('caller') }}"}
    root = make_project(SHOP | files)
    for _ in range(2):
        assert build(root, reuse=False)["eight"].status == "pass"
        assert rows(root, "select twice(n) from twice") == [(16,)]


def test_hooks_see_functions(make_project):
    hook = "create table seen as select '{{ schemas | sort | join(' ') }} {{ graph.functions | join }}' t"
    project = f'name: shop\nprofile: shop\nfunctions: {{+schema: udf}}\non-run-end: ["{hook}"]'
    root = make_project(SHOP | {"dbt_project.yml": project})
    build(root)
    assert rows(root, "from seen") == [("main main_udf function.shop.twice",)]


@pytest.mark.parametrize(
    ("engine", "files", "complaint"),
    [
        ("sqlite", {}, "sqlite has no user-defined functions"),
        ("duckdb", {"functions/twice.sql": "{{ config(type='table') }} n"}, "no table functions in SQL"),
        ("duckdb", {"functions/functions.yml": ""}, "has no return type"),
        ("duckdb", {"functions/twice.sql": ""}, "has no body"),
        (
            "duckdb",
            {"functions/other.sql": "{{ config(alias='twice') }} 1"},
            "would both be built as",
        ),
    ],
)
def test_a_function_that_cannot_be_created_fails_alone(make_project, engine, files, complaint):
    results = build(make_project(SHOP | files, engine))
    assert complaint in results["twice"].error.message
    assert (results["caller"].status, results["bystander"].status) == ("skipped", "success")


@pytest.mark.parametrize(("suffix", "language"), [("py", "Python"), ("js", "JavaScript")])
def test_another_language_is_a_template_that_duckdb_cannot_run(make_project, suffix, language):
    root = make_project(
        {"functions/functions.yml": SIGNATURE, f"functions/twice.{suffix}": "n * {{ 1 + 1 }};"}
    )
    result = build(root)["twice"]
    assert result.compiled_sql == "n * 2;"
    assert f"duckdb has no scalar functions in {language}" in result.error.message


@pytest.mark.parametrize(
    "macro",
    [
        "{% macro duckdb__scalar_function_body_sql() %} ({{ model.compiled_code }}) + 1 {% endmacro %}",
        """{% macro default__scalar_function_sql(target_relation) %}
            create or replace macro {{ target_relation }}({{ model.arguments[0].name }})
            as ({{ model.compiled_code }}) + 1
        {% endmacro %}""",
        """{% materialization function, duckdb %}
            {% set sql %}create or replace macro {{ this }}(n) as ({{ compiled_code }}) + 1{% endset %}
            {{ function_execute_build_sql(sql, none, this) }}
            {{ return({'relations': [this]}) }}
        {% endmaterialization %}""",
        """{% materialization function, default %}
            {% set name = this.get_function_macro_name(this.get_function_config(model)) %}
            {{ function_execute_build_sql(adapter.dispatch(name, 'dbt')(this) ~ ' + 1', none, this) }}
            {{ return({'relations': [this.incorporate(type=this.Function)]}) }}
        {% endmaterialization %}""",
    ],
)
def test_the_projects_own_macros_are_called(make_project, macro):
    root = make_project(SHOP)
    executed(root)
    write_files(root, {"macros/own.sql": macro})
    executed(root)
    assert rows(root, "from caller") == [(9,)]


def test_retry_creates_the_function_that_failed(make_project, run_minidbt):
    root = make_project(SHOP | {"functions/twice.sql": "select\n  missing * 2"})
    failed = run_minidbt(root, "build")
    assert failed.returncode == 1 and "functions/twice.sql:2" in failed.stdout
    write_files(root, SHOP)
    retried = run_minidbt(root, "retry")
    assert retried.returncode == 0 and "bystander" not in retried.stdout
    assert rows(root, "from caller") == [(8,)]


def test_a_secret_in_a_default_stays_out_of_the_manifest(make_project, run_minidbt):
    secret = "{{ env_var('KEY') }}"
    files = {
        "profiles.yml": f'shop: {{target: dev, outputs: {{dev: {{type: duckdb, password: "{secret}"}}}}}}',
        "functions/functions.yml": SIGNATURE.replace("integer}]", f'text, default_value: "{secret}"}}]'),
    }
    root = make_project(SHOP | files)
    assert run_minidbt(root, "parse", {"KEY": "hunter2-and-more"}).returncode == 0
    assert "hunter2" not in (root / "target/manifest.json").read_text()
