"""Mistakes that would build in the wrong place or store wrong rows, and the warnings for harmless ones."""

import pytest

from minidbt.errors import MinidbtError
from minidbt.events import Paused, Warned
from minidbt.parse.misspellings import meant_key
from minidbt.resources.request import Request
from minidbt.session import Session
from tests.support.projects import PROJECT_FILE

BYSTANDER = {"models/other.sql": "select 1 as id"}
SNAPSHOT = """{{% snapshot a %}}
{{{{ config(strategy='check', check_cols='all', {}) }}}} select 1 as id
{{% endsnapshot %}}"""


def naming_macro(part, body):
    return {"macros/n.sql": f"{{% macro generate_{part}_name(custom, node) %}}{body}{{% endmacro %}}"}


def load_error(root):
    with pytest.raises(MinidbtError) as raised:
        Session(root).load()
    return raised.value.problem


@pytest.mark.parametrize(
    ("files", "words"),
    [
        *((naming_macro(part, "x_{{ var('team') }}"), "'team'") for part in ("schema", "alias", "database")),
        ({"models/a.sql": "{{ config(enabled=var('on')) }} select 1"}, "'enabled' has no value"),
        (
            {"profiles.yml": "shop: {outputs: {default: {type: duckdb, path: \"{{ env_var('DB', '') }}\"}}}"},
            "'path' is empty",
        ),
        (
            {"profiles.yml": "shop: {outputs: {default: {type: duckdb, path: '{{ db }}'}}}"},
            "'db' is undefined",
        ),
    ],
)
def test_a_missing_value_decides_no_place(make_project, files, words):
    problem = load_error(make_project(BYSTANDER | files))
    assert words in problem.message and problem.path


def test_an_undefined_name_that_reaches_no_name_is_harmless(make_project):
    body = "{% set user = target.user | lower %}{{ user if user != '' else 'shared' }}"
    files = {"models/a.sql": "{{ config(alias='b') }} select 1 as id {{ nothing }}"}
    session = Session(make_project(files | naming_macro("schema", body)))
    assert session.run().success
    assert session.manifest.find("a").relation_name == '"shop"."shared"."b"'


@pytest.mark.parametrize(
    "files",
    [
        {"profiles.yml": "shop: {outputs: {default: {type: duckdb, Path: a.duckdb}}}"},
        {"profiles.yml": "shop: {outputs: {default: {type: duckdb, file: a.duckdb}}}"},
        {"profiles.yml": "shop: {outputs: {default: {type: duckdb, path: a.duckdb, shema: dev}}}"},
        {"profiles.yml": "shop: {traget: dev, outputs: {default: {type: duckdb}, dev: {type: duckdb}}}"},
    ],
)
def test_a_misspelt_place_in_a_profile_stops_the_command(make_project, files):
    problem = load_error(make_project(files))
    assert problem.location == "profiles.yml:1" and problem.hint.startswith("Did you mean")


@pytest.mark.parametrize(
    "files",
    [
        {"snapshots/a.sql": SNAPSHOT.format("unique_key='id', materialized='incremental'")},
        {
            "snapshots/a.yml": "snapshots: [{name: a, relation: ref('other'), config: "
            "{unique_key: id, strategy: check, check_cols: all, materialized: view}}]"
        },
        {"seeds/a.csv": "id\n1\n", "dbt_project.yml": PROJECT_FILE + "seeds: {+materialized: table}"},
        {"tests/a.sql": "{{ config(materialized='table') }} select 1"},
    ],
)
def test_only_a_model_chooses_its_materialization(make_project, files):
    assert "'a' cannot be materialized as" in load_error(make_project(BYSTANDER | files)).message


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("uniqueKey", "unique_key"), ("UNIQUE_KEY", "unique_key"), ("unique-key", "unique_key"),
        ("unique_keys", "unique_key"), ("schmea", "schema"), ("materialization", "materialized"),
        ("merge_key", "unique_key"), ("unique_id", "unique_key"), ("unique_column", "unique_key"),
        *(
            (own, None)
            for own in (
                "primary_key", "sharding_key", "unique_tmp_table_suffix", "updated_by", "column_tags", "kind",
                "team", "schema_name", "target_alias", "insert_condition", "update_condition",
                "event_timestamp",
                "incremental_apply_config_changes", "partition_by_type", "location_root", "source",
            )
        ),
    ],
)  # fmt: skip
def test_a_near_miss_is_told_from_another_warehouses_key(written, meant):
    assert meant_key(written) == meant


def test_a_harmless_misspelling_is_told_once_however_many_nodes_and_loads_meet_it(make_project):
    files = {
        "macros/m.sql": "{% macro usual() %}\n{{ config(materialised='table') }}{% endmacro %}",
        "models/a.sql": "{{ usual() }} select 1 as id",
        "models/b_v1.sql": "{{ usual() }} select 1 as id",
        "models/b_v2.sql": "select 1 as id",
        "models/p.yml": "models: [{name: b, config: {tag: x}, versions: [{v: 1}, {v: 2}]}]",
    }
    run, told = Session(make_project(files)).start(Request("run", paused=True)), []
    for event in run:
        if isinstance(event, Paused):
            run.resume()
        elif isinstance(event, Warned):
            told.append(event.problem.location)
    assert run.wait().success
    assert sorted(told) == ["macros/m.sql:2", "models/p.yml:1"]


@pytest.mark.parametrize(
    ("flags", "code", "told"),
    [
        ("", 0, 1),
        ("--warn-error", 2, 1),
        ("--warn-error-options '{error: [MisspeltKey]}'", 2, 1),
        ("--warn-error-options '{error: all, warn: [MisspeltKey]}'", 0, 1),
        ("--warn-error-options '{error: all, silence: [MisspeltKey]}'", 0, 0),
    ],
)
@pytest.mark.parametrize("command", ["run", "parse"])
def test_our_warnings_follow_the_options_for_warnings(make_project, run_minidbt, command, flags, code, told):
    root = make_project({"models/a.sql": "{{ config(tag='x') }} select 1 as id"})
    done = run_minidbt(root, f"{command} {flags}")
    assert (done.returncode, (done.stdout + done.stderr).count("Unknown config 'tag'")) == (code, told)


@pytest.mark.parametrize(
    ("files", "place"),
    [
        ({"dbt_project.yml": PROJECT_FILE + "model: {+schema: x}"}, "dbt_project.yml:5"),
        ({"dbt_project.yml": PROJECT_FILE + "Seeds: {+schema: x}"}, "dbt_project.yml:5"),
    ],
)
def test_a_misspelt_section_of_configs_stops_the_command(make_project, files, place):
    problem = load_error(make_project(BYSTANDER | files))
    assert problem.location == place and problem.hint.startswith("Did you mean")


@pytest.mark.parametrize(
    ("files", "place"),
    [
        ({"models/p.yml": "models:\n- name: other\n  schema: x"}, "models/p.yml:3"),
        (
            {"seeds/a.csv": "id\n1\n", "seeds/p.yml": "seeds:\n- name: a\n  column_types: {id: text}"},
            "seeds/p.yml:3",
        ),
        (
            {"models/a.sql": "{{ config(materialized='incremental', primary_key='id') }} select 1 as id"},
            "models/a.sql:1",
        ),
    ],
)
def test_a_config_without_effect_is_named_and_fails_nothing(make_project, files, place):
    session = Session(make_project(BYSTANDER | files))
    assert [(each.name, each.location) for each in session.load().warnings] == [("IgnoredKey", place)]
    assert session.run().success and session.run().success


def test_a_contract_counts_beside_config_as_in_dbt(make_project):
    entry = "models: [{name: other, contract: {enforced: true}, columns: [{name: code, data_type: int}]}]"
    session = Session(make_project(BYSTANDER | {"models/p.yml": entry}))
    assert session.load().warnings == () and not session.run().success


def errors_of(finished):
    assert finished.error is None
    assert "model.shop.other" in {each.unique_id for each in finished.results if each.status == "success"}
    errors = [each.error for each in finished.results if each.failed]
    assert not [error for error in errors if "failed unexpectedly" in error.message]
    return errors


@pytest.mark.parametrize(
    ("name", "text", "encoding", "line"),
    [
        ("models/a.sql", "select 1\n-- Åhus", "cp1252", 2),
        ("models/a.sql", "select * from {{ ref('Åhus') }}", "cp1252", 1),
        ("models/a.sql", "select 1", "utf-16", 1),
        ("models/a.py", "def model(dbt, session): pass", "utf-16", 1),
        ("tests/a.sql", "select 'Åhus' from {{ ref('other') }} where false", "cp1252", 1),
        ("snapshots/a.sql", SNAPSHOT.format("unique_key='Å'"), "cp1252", 2),
        ("seeds/a.csv", "town\nÅhus\n", "cp1252", 2),
    ],
)
def test_a_file_that_is_not_utf8_fails_its_own_node(make_project, name, text, encoding, line):
    session = Session(make_project(BYSTANDER | {name: text.encode(encoding)}))
    [error] = errors_of(session.run())
    assert error.location == f"{name}:{line}" and "UTF-8" in error.message
    assert session.run("run", select="other").success


def test_a_readme_in_another_encoding_stops_nothing(make_project):
    assert Session(make_project(BYSTANDER | {"models/README.md": "Åhus".encode("cp1252")})).run().success
