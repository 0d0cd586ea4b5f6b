"""Odd configs and odd results of a project's macros fail only their own node, and say why."""

import pytest

from minidbt.session import Session
from tests.engine.test_mistakes import BYSTANDER, SNAPSHOT, errors_of, load_error
from tests.engine.test_whose_fault import MERGE, own_materialization

A_SNAPSHOT = {"snapshots/s.sql": SNAPSHOT.format("unique_key='id'").replace("snapshot a", "snapshot s")}
DESCRIBED = "models: [{name: a, description: x, columns: [{name: id, description: y}]}]"
STALE_SOURCE = """
sources:
  - name: raw
    schema: main
    tables: [{name: other, config: {loaded_at_field: id, freshness: {warn_after: {count: 1, period: day}}}}]
"""


def model(config):
    return {"models/a.sql": f"{{{{ config({config}) }}}} select 1 as id, timestamp '2020-01-01' as ts"}


def microbatch(more):
    return model(
        "materialized='incremental', incremental_strategy='microbatch', event_time='ts', batch_size='year', "
        + more
    )


def override(signature, result):
    return {"macros/m.sql": f"{{% macro {signature} %}}{{{{ return({result}) }}}}{{% endmacro %}}"}


def columns_are(result):
    return {"models/a.sql": MERGE} | override("get_columns_in_relation(relation)", result)


def editing_model(values):
    return f'pre_hook="{{% if execute %}}{{% do model.update({values}) %}}{{% endif %}}"'


def second_build(root):
    session = Session(root)
    session.run()
    return session.run(reuse=False)


@pytest.mark.parametrize(
    ("files", "words"),
    [
        (model("materialized='test'"), "is for data tests, and this is a model"),
        (microbatch("begin='2020-01-01', lookback=10000"), "goes back too far"),
        (microbatch("begin='0001-01-01T00:00:00+05:00'"), "begin must be a date"),
        (microbatch("begin='2020-01-01', " + editing_model("batch=5")), "outside a batch"),
        ({"tests/t.sql": "{{ config(fail_calc='max(1e400)') }} select 1"}, "gave inf"),
        (
            model("persist_docs={'columns': true}, " + editing_model("columns=['id']")),
            "must be a mapping by name",
        ),
        (model("persist_docs={'columns': true}, " + editing_model("columns=this")), "a mapping by name"),
        (columns_are("[api.Column(5, 'int')]"), "columns whose names are text, not 5"),
        (columns_are("[api.Column('id', none)]"), "columns whose types are text, not None"),
        (columns_are("[1] | map('no_such_filter')"), "in macro get_columns_in_relation"),
        (
            {"models/a.sql": MERGE} | override("get_merge_update_columns(a, b, c)", "none"),
            "must return a list of names, not None",
        ),
        *(
            (A_SNAPSHOT | override("strategy_dispatch(name)", result), "must return a strategy's macro")
            for result in ("misspelt", "range", "get_merge_sql")
        ),
    ],
)
def test_it_fails_only_its_node(make_project, files, words):
    (error,) = errors_of(second_build(make_project(BYSTANDER | files)))
    assert words in error.message
    assert error.path in files


@pytest.mark.parametrize("to", ["other", "'\"other\"'", "5", "[a]", "ref('other').identifier"])
def test_a_foreign_key_needs_a_relation(make_project, to):
    properties = f"""
models:
  - name: a
    config: {{materialized: table, contract: {{enforced: true}}}}
    columns:
      - name: id
        data_type: int
        constraints:
          - type: foreign_key
            to_columns: [id]
            to: {to}
"""
    files = {"models/a.sql": "select 1 as id", "models/p.yml": properties}
    error = Session(make_project(files)).run().error
    assert "'to' must be a ref or a source" in error.message
    assert error.location == "models/p.yml:11"


def test_a_meta_column_is_named_by_text(make_project):
    files = {
        "snapshots/a.sql": SNAPSHOT.format("unique_key='id', snapshot_meta_column_names={'dbt_scd_id': true}")
    }
    (error,) = errors_of(Session(make_project(BYSTANDER | files)).run())
    assert "'snapshot_meta_column_names' must be" in error.message
    assert (error.path, error.line) == ("snapshots/a.sql", 2)


@pytest.mark.parametrize("engine", ["duckdb", "sqlite"])
@pytest.mark.parametrize("result", ["5", "none"])
@pytest.mark.parametrize("macro", ["build_snapshot_table(a, b)", "snapshot_staging_table(a, b, c)"])
def test_what_a_snapshots_macro_gives_is_sent_as_sql(make_project, macro, result, engine):
    root = make_project(BYSTANDER | A_SNAPSHOT | override(macro, result), engine=engine)
    (error,) = errors_of(second_build(root))
    assert "syntax error" in error.message
    assert error.path == "snapshots/s.sql"


def test_a_view_that_a_replaced_macro_does_not_create_on_sqlite(make_project):
    root = make_project(BYSTANDER, engine="sqlite")
    assert Session(root).run().success  # only a view that replaces another is swapped in
    (root / "macros").mkdir()
    (root / "macros/m.sql").write_text("{% macro create_view_as(relation, sql) %}select 1{% endmacro %}")
    (result,) = Session(root).run().results
    assert "was not created" in result.message
    assert result.error.path == "models/other.sql"


@pytest.mark.parametrize("written", ["[int]", "{type: int}", "true"])
def test_a_seeds_column_type_is_text(make_project, written):
    properties = f"seeds:\n- name: rows\n  config: {{column_types: {{id: {written}}}}}"
    files = {"seeds/rows.csv": "id\n1\n", "seeds/p.yml": properties}
    (error,) = errors_of(Session(make_project(BYSTANDER | files)).run())
    assert "'column_types' must be" in error.message
    assert error.path == "seeds/p.yml" and error.line


@pytest.mark.parametrize("fixture", ["[a]", "{id: 1}"])
def test_a_fixture_is_named_by_text(make_project, fixture):
    properties = f"unit_tests:\n- name: u\n  model: other\n  expect:\n    fixture: {fixture}"
    problem = load_error(make_project(BYSTANDER | {"models/p.yml": properties}))
    assert "must be a file's name" in problem.message
    assert (problem.path, problem.line) == ("models/p.yml", 5)


@pytest.mark.parametrize("result", ["5", "none", "'text'", "[]", "[[1]]", "{'a': 1}", "misspelt"])
def test_a_replaced_freshness_query_must_give_two_times(make_project, result):
    files = {"models/p.yml": STALE_SOURCE} | override("collect_freshness(source, field, filter)", result)
    (checked,) = Session(make_project(BYSTANDER | files)).run("freshness").results
    assert checked.message.startswith("The macro collect_freshness must return a row")
    assert checked.error.path == "models/p.yml"


@pytest.mark.parametrize("result", ["snapshot_check_strategy", "dbt.strategy_dispatch(name)"])
def test_a_replaced_dispatch_may_pick_a_built_in_strategy(make_project, result):
    assert second_build(make_project(A_SNAPSHOT | override("strategy_dispatch(name)", result))).success


@pytest.mark.parametrize(
    ("call", "message", "rows"),
    [
        ("store_raw_result('main', 5, rows_affected='7')", "5", 7),
        ("store_raw_result('main', ['a'], rows_affected='many')", "['a']", None),
        ("store_result('main', misspelt)", "", None),
    ],
)
def test_an_own_materialization_may_store_any_response(make_project, call, message, rows):
    body = f"{{{{ {call} }}}}" + "{{ return({'relations': []}) }}"
    files = model("materialized='own'") | {"macros/own.sql": own_materialization(body)}
    (result,) = Session(make_project(files)).run().results
    assert (result.status, result.message, result.rows_affected) == ("success", message, rows)


@pytest.mark.parametrize("name", ["model", "adapter"])
def test_a_macro_hides_a_variable_only_from_templates(make_project, name):
    files = microbatch("begin='2020-01-01', persist_docs={'relation': true}") | A_SNAPSHOT
    files |= {"models/p.yml": DESCRIBED, "seeds/rows.csv": "id\n1\n"} | override(f"{name}()", "1")
    finished = second_build(make_project(files))
    assert [result.status for result in finished.results] == ["success"] * 3
