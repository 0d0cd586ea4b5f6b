"""A project's or a package's own macro for one of dbt's steps takes that step's place."""

import json

import pytest

from minidbt.session import Session
from tests.engine.test_materialization_rules import errors_of, rows
from tests.support.projects import write_files

TABLE = "{{ config(materialized='table', indexes=[{'columns': ['id']}]) }} select %d as id"
UNIT_TEST = """
unit_tests:
- {name: t, model: b, given: [{input: "ref('a')", rows: [{id: 1}]}], expect: {rows: [{id: %d}]}}
"""


def macro(signature, body):
    return f"{{% macro {signature} %}}{body}{{% endmacro %}}"


def names(session):
    return [name for (name,) in rows(session, "select table_name from information_schema.tables order by 1")]


def test_a_package_that_replaces_drop_relation_sees_the_old_table(make_project):
    careful = macro("keep(relation)", "{% do run_query('create table spare as from ' ~ relation) %}")
    careful += macro("drop_relation(relation)", "{{ keep(relation) }}{{ adapter.drop_relation(relation) }}")
    root = make_project(
        {
            "packages.yml": "packages: [{local: dbt_packages/careful}]",
            "dbt_packages/careful/dbt_project.yml": "name: careful",
            "dbt_packages/careful/macros/m.sql": careful,
            "models/a.sql": TABLE % 1,
        }
    )
    session = Session(root)
    assert session.run().success
    write_files(root, {"models/a.sql": TABLE % 2})
    assert not errors_of(session.run())
    assert names(session) == ["a", "spare"]
    assert (rows(session, "from a"), rows(session, "from spare")) == ([(2,)], [(1,)])
    assert rows(session, "select table_name from duckdb_indexes()") == [("a",)]


def test_a_failing_drop_leaves_the_old_table(make_project):
    root = make_project({"models/a.sql": TABLE % 1})
    session = Session(root)
    assert session.run().success
    refusal = macro("default__drop_relation(relation)", "{% do run_query(\"select error('not today')\") %}")
    write_files(root, {"models/a.sql": TABLE % 2, "macros/m.sql": refusal})
    assert "not today" in errors_of(session.run())[0].message
    assert (names(session), rows(session, "from a")) == (["a"], [(1,)])


def test_on_duckdb_a_macro_named_drop_table_is_no_step_of_a_build(make_project):
    chore = macro("drop_table(schema, name)", "{% do run_query('drop table ' ~ schema ~ '.' ~ name) %}")
    root = make_project({"models/a.sql": TABLE % 1, "macros/m.sql": chore})
    session = Session(root)
    assert session.run().success
    write_files(root, {"models/a.sql": TABLE % 2})
    assert not errors_of(session.run())
    assert (names(session), rows(session, "from a")) == (["a"], [(2,)])


def test_what_an_interrupted_run_of_dbt_left_is_dropped_but_not_a_model_of_that_name(make_project):
    leave = "{% do run_query('create table a__dbt_backup (i int); create view a__dbt_tmp as select 1') %}"
    files = {"macros/m.sql": macro("leave()", leave)}
    files |= {f"models/{name}.sql": TABLE % 1 for name in ("a", "b", "b__dbt_backup")}
    session = Session(make_project(files))
    assert session.run().success
    assert session.run("run-operation", macro="leave").success
    assert session.run(select=["a", "b"], reuse=False).success
    assert names(session) == ["a", "b", "b__dbt_backup"]


def test_the_projects_listing_decides_what_exists_and_keeps_reuse(make_project):
    listing = "{{ return(dbt.default__list_relations_without_caching(schema_relation).rows"
    listing += " | rejectattr('name', 'eq', 'hidden') | list) }}"
    seen = "{{ adapter.get_relation(this.database, 'main', '%s') is not none }}"
    files = {
        "macros/m.sql": macro("duckdb__list_relations_without_caching(schema_relation)", listing),
        "models/hidden.sql": "select 1 as id",
        "models/shown.sql": "select 1 as id",
    }
    root = make_project(files)
    session = Session(root)
    assert session.run().success
    assert all(result.reused for result in session.run().results)
    write_files(root, {"models/a.sql": f"select {seen % 'hidden'} as hidden, {seen % 'shown'} as shown"})
    assert session.run(select=["a"]).success
    assert rows(session, "from a") == [(False, True)]


def test_a_listing_that_is_no_table_is_an_error(make_project):
    files = {"macros/m.sql": macro("list_schemas(database)", "main"), "models/a.sql": "select 1"}
    assert "list_schemas must return rows of name" in Session(make_project(files)).run().error.message


def test_a_seed_that_is_truncated_by_a_macro_still_follows_its_file(make_project):
    truncate = macro("truncate_relation(relation)", "{% do run_query('delete from ' ~ relation) %}")
    root = make_project({"macros/m.sql": truncate, "seeds/s.csv": "code,n\n007,1\n"})
    session = Session(root)
    assert session.run().success
    for text, expected in [("code,n\n008,2\n", ("008", 2)), ("code,n\n009,2.5\n", ("009", 2.5))]:
        write_files(root, {"seeds/s.csv": text})
        assert session.run().success
        assert (names(session), rows(session, "from s")) == (["s"], [expected])


@pytest.mark.parametrize(
    ("signature", "body", "expected"),
    [
        (
            "get_fixture_sql(rows, column_name_to_data_types)",
            "select id + {{ this.identifier | length }} as id from ({{ dbt.get_fixture_sql(rows, none) }})",
            2,
        ),
        (
            "get_expected_sql(rows, types, quoted)",
            "select {{ format_row(rows[0], types)['id'] }} - 4 as {{ quoted['id'] }}",
            5,
        ),
        (
            "default__get_unit_test_sql(main_sql, expected_fixture_sql, expected_column_names)",
            "select * replace (abs(id) as id) from"
            " ({{ dbt.duckdb__get_unit_test_sql(main_sql, expected_fixture_sql, expected_column_names) }})",
            -1,
        ),
    ],
)
def test_a_unit_test_goes_through_the_projects_macro(make_project, signature, body, expected):
    files = {
        "models/a.sql": "select 9 as id",
        "models/b.sql": "select id from {{ ref('a') }}",
        "models/t.yml": UNIT_TEST % expected,
    }
    root = make_project(files)
    session = Session(root)
    assert not session.run().success
    write_files(root, {"macros/m.sql": macro(signature, body)})
    finished = session.run()
    assert finished.success, errors_of(finished)


def test_staged_rows_get_the_projects_name_which_cannot_be_the_models(make_project):
    files = {
        "models/a.sql": "{{ config(materialized='incremental') }} select 1 as id",
        "macros/m.sql": macro(
            "make_temp_relation(base_relation, suffix='__mine')",
            "{{ return(dbt.default__make_temp_relation(base_relation, suffix)) }}",
        ),
    }
    root = make_project(files)
    session = Session(root)
    assert session.run().success
    assert "a__mine" in session.run().results[0].executed_sql
    write_files(root, {"macros/m.sql": macro("make_temp_relation(base)", "{{ return(base) }}")})
    assert "must return a relation other than" in errors_of(session.run())[0].message
    assert rows(session, "from a") == [(1,), (1,)]


def test_the_catalog_comes_from_the_projects_macro(make_project):
    body = """{% set listed = dbt.default__get_catalog(information_schema, schemas).rows[0] %}
    {{ return(run_query("select 'main' table_schema, '" ~ listed.table_name ~ "' table_name,"
    ~ " 'me' table_owner, 'x' column_name, 'TEXT' column_type,"
    ~ " 'Rows' as \\"stats:n:label\\", 1.5 as \\"stats:n:value\\","
    ~ " true as \\"stats:n:include\\"")) }}"""
    files = {
        "macros/m.sql": macro("get_catalog(information_schema, schemas)", body),
        "models/a.sql": TABLE % 1,
    }
    root = make_project(files)
    session = Session(root)
    assert session.run().success
    session.generate_docs()
    table = json.loads((root / "target/catalog.json").read_text())["nodes"]["model.shop.a"]
    assert (list(table["columns"]), table["metadata"]["owner"]) == (["x"], "me")
    assert (table["stats"]["n"]["value"], table["stats"]["has_stats"]["value"]) == (1.5, True)


def test_freshness_without_a_field_needs_metadata_which_a_macro_may_give(make_project):
    limits = "{warn_after: {count: 1, period: day}}"
    sources = (
        f"sources: [{{name: s, config: {{freshness: {limits}}}, tables: [{{name: old}}, {{name: gone}}]}}]"
    )
    root = make_project({"models/s.yml": sources})
    session = Session(root)
    assert [warning.name for warning in session.manifest.warnings] == ["FreshnessConfigProblem"] * 2
    assert all("does not record" in error.message for error in errors_of(session.run("freshness")))
    body = """{% call statement('found', fetch_result=true) %}
    select '{{ relations[0].schema }}' as schema, 'OLD' as identifier,
    timestamp '2020-01-01' as last_modified, timestamp '2020-01-03' as snapshotted_at
    {% endcall %}{{ return(load_result('found')) }}"""
    signature = "duckdb__get_relation_last_modified(information_schema, relations)"
    write_files(root, {"macros/m.sql": macro(signature, body)})
    statuses = {result.unique_id: result.status for result in session.run("freshness").results}
    assert statuses == {"source.shop.s.old": "warn", "source.shop.s.gone": "runtime error"}
    assert not session.manifest.warnings


def test_an_override_of_create_table_as_need_not_take_the_language(make_project):
    body = "create table {{ relation }} as select id + 1 as id from ({{ sql }})"
    files = {"macros/m.sql": macro("duckdb__create_table_as(temporary, relation, sql)", body)}
    session = Session(make_project(files | {"models/a.sql": TABLE % 1}))
    assert session.run().success
    assert rows(session, "from a") == [(2,)]


def test_a_project_may_copy_a_seeds_file_itself(make_project):
    path = "adapter.escape_sql_string(adapter.get_seed_file_path(model))"
    body = f"""{{% do adapter.add_query("copy " ~ this ~ " from '" ~ {path} ~ "' (header, nullstr 'none')",
    auto_begin=adapter.catalog_supports_transactions(this)) %}}"""
    files = {"macros/m.sql": macro("duckdb__load_csv_rows(model, agate_table)", body)}
    session = Session(make_project(files | {"seeds/it's/s.csv": "name\na\nnone\n"}))
    assert session.run().success
    assert rows(session, "from s") == [("a",), (None,)]
