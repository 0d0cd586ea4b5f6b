"""What dbt refuses at parse is refused with its file and line, and nothing more is."""

import json
import os
import shutil

import pytest

from minidbt.errors import MinidbtError
from minidbt.session import Session
from tests.support import refusals, semantic_refusals
from tests.support.commands import environment, program

DBT = shutil.which(os.environ.get("DBT", "dbt"))
REFUSED = refusals.REFUSED | semantic_refusals.REFUSED
PARSED = refusals.PARSED | semantic_refusals.PARSED


@pytest.mark.parametrize("name", REFUSED)
def test_refused(make_project, name):
    files, place, words = REFUSED[name]
    root = make_project(files)
    for _ in ("cold", "from the cache"):
        with pytest.raises(MinidbtError) as raised:
            Session(root).load()
        [problem] = raised.value.problems
        assert problem.location == place
        assert words in str(problem)


@pytest.mark.parametrize("name", PARSED)
def test_parsed(make_project, run_minidbt, name):
    done = run_minidbt(make_project(PARSED[name]), "parse")
    assert done.returncode == 0, done.stderr


def test_a_test_whose_macro_was_removed_cannot_be_compared(make_project, run_minidbt):
    macro = {"macros/t.sql": "{% test odd(model) %} select 1 {% endtest %}"}
    root = make_project(macro | refusals.entry("data_tests: [odd]"))
    assert run_minidbt(root, "parse --target-path before").returncode == 0
    (root / "macros/t.sql").unlink()
    assert run_minidbt(root, "run").returncode == 0
    done = run_minidbt(root, "run --select state:modified --state before")
    assert done.returncode == 2
    assert "models/a.yml:2: The macro of the test 'odd' has been removed" in done.stderr


@pytest.mark.parametrize(("version", "exit_code"), [(3, 2), (4, 0)])
def test_a_manifest_from_before_dbt_1(make_project, run_minidbt, version, exit_code):
    metadata = {"dbt_schema_version": f"https://schemas.getdbt.com/dbt/manifest/v{version}.json"}
    old = json.dumps({"metadata": metadata, "nodes": {}, "macros": {}})
    root = make_project(refusals.A | {"before/manifest.json": old})
    assert run_minidbt(root, "ls --select state:modified --state before").returncode == exit_code


def test_inline_sql_takes_no_selector(make_project, run_minidbt):
    done = run_minidbt(make_project({}), "compile --selector all --inline 'select 1'")
    assert "--inline and --selector cannot be used together" in done.stderr


def test_an_unknown_store_failures_as_fails_only_its_test(make_project):
    files = {
        "tests/wrong.sql": "\n{{ config(store_failures_as='file') }} select 1 where false",
        "tests/right.sql": "{{ config(store_failures_as='VIEW') }} select 1 as id where false",
    }
    results = {result.status: result for result in Session(make_project(files)).run("test").results}
    assert results.keys() == {"pass", "error"}
    assert results["error"].error.location == "tests/wrong.sql:2"


@pytest.mark.parametrize(
    ("steps", "succeeds"),
    [("store load load", False), ("store load store load", True), ("load load store load", True)],
)
@pytest.mark.parametrize("name", ["mine", "main"])
def test_a_result_is_loaded_once_unless_it_is_the_main_one(make_project, name, steps, succeeds):
    code = {
        "store": f"{{% call statement('{name}') %}} select 1 {{% endcall %}}",
        "load": f"{{% do load_result('{name}') %}}",
    }
    sql = "".join(code[step] for step in steps.split()) + " select 1 as id"
    [result] = Session(make_project({"models/a.sql": sql})).run().results
    if succeeds or name == "main":
        assert result.status == "success"
    else:
        assert "has already been loaded" in result.error.message


@pytest.mark.reference
@pytest.mark.parametrize("name", [*REFUSED, *PARSED])
def test_dbt_agrees(make_project, name):
    assert DBT, "Set DBT to dbt-core's executable."
    root = make_project(PARSED[name] if name in PARSED else REFUSED[name][0])
    done = program(DBT)(["parse"], root, environment(root))
    assert done.returncode == (0 if name in PARSED else 2), done.stdout


def test_a_node_that_failed_and_was_renamed_is_not_passed_over(make_project, run_minidbt):
    root = make_project({"models/a.sql": "select missing"})
    assert run_minidbt(root, "build").returncode == 1
    (root / "models/a.sql").rename(root / "models/b.sql")
    done = run_minidbt(root, "retry")
    assert done.returncode == 2
    assert "model.shop.a" in done.stderr
