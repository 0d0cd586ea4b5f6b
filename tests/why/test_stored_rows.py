"""A trace crosses from stored rows to SQL only where the SQL still gives those rows."""

import threading

import pytest

from minidbt.compile.inspector import Inspector
from minidbt.errors import Cancelled, UsageError
from minidbt.session import Session
from tests.why.shop import SEEDS, build, model

TABLE = "{{ config(materialized='table') }}"
INCREMENTAL = "{{ config(materialized='incremental') }}select * from @people\n"
NEWER = "{{% if is_incremental() %}}where id {} (select max(id) from {{{{ this }}}}){{% endif %}}"
FANNED = "select p.id from @people p join @sales s on s.person_id = p.id"
ORPHANS = {"relationships": {"to": "ref('known')", "field": "id"}}


def project(make_project, files, engine="duckdb"):
    folder = make_project(
        {name: SEEDS[name] for name in ("seeds/people.csv", "seeds/sales.csv")} | files, engine
    )
    return folder, build(Session(folder))


def assert_stops(session, place, words):
    session.load()
    trace = session.why("check_m")
    assert (trace.origin, trace.cause, trace.hops[-1].place) == (None, "unknown", place)
    assert words in trace.explanation


@pytest.mark.parametrize("engine", ["duckdb", "sqlite"])
@pytest.mark.parametrize("config", [TABLE, ""])
def test_a_model_edited_since_its_build_is_not_blamed(make_project, engine, config):
    folder, session = project(make_project, model("m", config + FANNED, "id", "unique"), engine)
    (folder / "models/m.sql").write_text("select id from {{ ref('people') }} union all select 1")
    assert_stops(session, "m", "build it again")


def test_a_seed_edited_since_its_load_is_not_blamed(make_project):
    folder, session = project(make_project, model("m", "select * from @people", "born", "not_null"))
    (folder / "seeds/people.csv").write_text(SEEDS["seeds/people.csv"].replace("ZZ,", "ZZ,2000-01-01"))
    assert_stops(session, "people", "file has changed")


def test_a_stale_parent_does_not_make_orphans_of_good_rows(make_project):
    files = model("m", "select * from @sales where id < 14", "person_id", ORPHANS)
    folder, session = project(make_project, files | {"models/known.sql": TABLE + "select 1 as id"})
    (folder / "models/known.sql").write_text(TABLE + "select id from {{ ref('people') }}")
    assert_stops(session, "known", "build it again")


def test_an_incremental_model_is_followed_as_if_built_from_nothing(make_project):
    sql = INCREMENTAL + NEWER.format(">")
    _, session = project(make_project, model("m", sql, "born", "not_null"))
    trace = session.why("check_m")
    assert (trace.origin, trace.line) == ("people", 4)


def found(session, test="check_m"):
    trace = session.why(test)
    assert trace.evidence.data, trace.explanation
    return trace.origin, trace.cause, trace.line


@pytest.mark.parametrize("engine", ["duckdb", "sqlite"])
def test_rows_that_an_incremental_model_added_twice_are_put_down_to_its_filter(make_project, engine):
    sql = "\n" + INCREMENTAL + NEWER.format(">=")
    _, session = project(make_project, model("m", sql, "id", "unique"), engine)
    session.run("run")
    assert found(session) == ("m", "history", 3)
    assert "without a unique_key" in session.why("check_m").explanation


def test_an_incremental_model_that_kept_a_row_since_mended_is_the_origin(make_project):
    folder, session = project(make_project, model("m", INCREMENTAL + NEWER.format(">"), "born", "not_null"))
    (folder / "seeds/people.csv").write_text(SEEDS["seeds/people.csv"].replace("ZZ,", "ZZ,2000-01-01"))
    build(session)
    assert found(session) == ("m", "history", 1)


def test_a_late_row_that_an_incremental_parent_skips_is_told_from_one_not_yet_built(make_project):
    files = model("m", "select * from @people", "id", ORPHANS)
    parent = model("known", INCREMENTAL + NEWER.format(">"), "id", "unique")
    folder, session = project(make_project, files | parent)
    (folder / "seeds/people.csv").write_text(SEEDS["seeds/people.csv"] + "5,Ed,,\n")
    session.run("seed")
    assert_stops(session, "known", "build it again")
    (folder / "seeds/people.csv").write_text(SEEDS["seeds/people.csv"] + "0,Ed,,\n")
    build(session)
    assert found(session) == ("known", "history", 2)


def test_a_sample_drops_parents(make_project):
    parent = model("known", TABLE + "select id from @people\nusing sample 1 rows", "id", "unique")
    _, session = project(make_project, model("m", "select * from @people", "id", ORPHANS) | parent)
    assert found(session) == ("known", "filter", 2)


def test_a_snapshot_is_followed_only_for_what_it_still_selects(make_project):
    snapshot = (
        "{% snapshot past %}{{ config(unique_key='id', strategy='check', check_cols='all') }}\n"
        "select * from {{ ref('people') }}{% endsnapshot %}"
    )
    files = model("m", "select * from @past", "born", "not_null") | {"snapshots/past.sql": snapshot}
    joined = model("j", "select s.id from @sales s\njoin @past p on p.id = s.person_id", "id", "unique")
    versions = model("v", "with p as (select id\nfrom @past) select * from p", "id", "unique")
    folder = make_project(SEEDS | files | joined | versions)
    session = Session(folder)
    for command in ("seed", "snapshot", "run"):
        session.run(command)
    assert session.why("check_m").origin == "people"

    changed = SEEDS["seeds/people.csv"].replace("ZZ,", "ZZ,2000-01-01").replace("Ada", "Ida")
    (folder / "seeds/people.csv").write_text(changed)
    for command in ("seed", "snapshot", "run"):
        session.run(command)
    assert found(session) == ("past", "history", 1)
    assert found(session, "check_v") == ("v.p", "history", 2)
    assert session.why("check_j").cause == "fan_out"


def test_a_source_is_the_origin_and_a_table_outside_the_project_is_not(make_project):
    files = model("m", "select * from main.outside", "id", "not_null")
    files |= model("s", "select * from {{ source('raw', 'inside') }}", "id", "not_null")
    files["models/sources.yml"] = "sources:\n- name: raw\n  schema: main\n  tables:\n  - name: inside\n"
    folder = make_project(files)
    session = Session(folder)
    with session.adapter.connection() as connection:
        for name in ("inside", "outside"):
            connection.execute(f"create table main.{name} as select cast(null as int) as id")
    session.run("run")
    trace = session.why("check_s")
    assert (trace.origin, trace.cause, trace.file) == ("raw.inside", "input", "models/sources.yml")
    assert_stops(session, "m", "not in this project")


def test_values_stay_text(make_project):
    nasty = ["x'); drop table words; --", "a\\", "{{ 1 }}", "_why_value", "%s :a ?"]
    seed = 'word,"odd ""name"""\n' + "".join(f'"{word}",1\n' for word in ["ok", *nasty])
    sql = 'select trim(word) as word from @words where "odd ""name""" = 1'
    files = model("m", sql, "word", {"accepted_values": {"values": ["ok"]}}) | {"seeds/words.csv": seed}
    for engine in ("duckdb", "sqlite"):
        trace = build(Session(make_project(files, engine))).why("check_m")
        assert trace.origin == "words", trace.explanation
        assert sorted(row[0] for row in trace.evidence.data) == sorted(nasty)


def test_singular_tests_of_a_known_shape_are_followed(make_project):
    files = model("m", FANNED, "id", "not_null") | {
        "tests/twice.sql": "select id, count(*) as n from {{ ref('m') }} group by 1 having n > 1",
        "tests/negative.sql": "select * from {{ ref('sales') }} where amount < 0",
        "tests/compared.sql": "select * from {{ ref('sales') }} where amount < person_id",
        "tests/unclear.sql": "select * from {{ ref('sales') }} where amount < 2 and person_id > 1",
    }
    _, session = project(make_project, files)
    origins = [session.why(name).origin for name in ("twice", "negative", "compared", "unclear")]
    assert origins == ["m", "sales", "sales", None]
    assert "no failing rows" in session.why("check_m").explanation
    with pytest.raises(UsageError):
        session.why("m")


@pytest.mark.parametrize("engine", ["duckdb", "sqlite"])
def test_a_singular_test_for_rows_without_a_parent_is_followed(make_project, engine):
    forms = {
        "not_in": "where s.id < 14 and person_id not in (select id from {{ ref('m') }})",
        "not_exists": "where id < 14 and not exists (select 1 from {{ ref('m') }} where id = s.person_id)",
        "joined": "left join {{ ref('m') }} p on p.id = s.person_id where p.id is null and s.id < 14",
    }
    files = {
        f"tests/{name}.sql": "select s.* from {{ ref('sales') }} s " + form for name, form in forms.items()
    }
    parent = model("m", "select id from @people\nwhere name <> 'Bo'", "id", "unique")
    _, session = project(make_project, files | parent, engine)
    assert [found(session, name) for name in forms] == [("m", "filter", 2)] * 3


def test_a_trace_can_be_cancelled(make_project, monkeypatch):
    _, session = project(make_project, model("m", FANNED, "id", "unique"))
    query, asked = Inspector.query, []

    def cancelling(inspector, sql, limit=None):
        asked.append(sql)
        if len(asked) == 4:
            canceller = threading.Thread(target=session.cancel_queries)
            canceller.start()
            canceller.join()
        return query(inspector, sql, limit)

    monkeypatch.setattr(Inspector, "query", cancelling)
    with pytest.raises(Cancelled):
        session.why("check_m")


@pytest.mark.parametrize("engine", ["duckdb", "sqlite"])
def test_both_problems_of_the_sample_are_traced(sample, engine):
    session = Session(sample, target=engine)
    session.run("build")
    traces = [
        session.why(unique_id) for unique_id, result in session.results.items() if result.status == "warn"
    ]
    assert len(traces) == 2
    assert all(trace.origin and trace.evidence.data and len(trace.hops) > 3 for trace in traces)


def test_a_project_s_own_not_null_is_not_taken_for_the_built_in(make_project):
    macro = "{% test not_null(model, column_name) %}select id from {{ model }} where id = 2{% endtest %}"
    files = model("m", "select * from @people", "born", "not_null") | {"macros/own.sql": macro}
    _, session = project(make_project, files)
    assert list(session.failing_rows("check_m").data) == [(2,)]
    assert session.why("check_m").line == 3


def test_a_seed_is_read_as_its_warehouse_loaded_it(make_project):
    files = {
        "seeds/codes.csv": "id,code\n1,a\n2,''\n3,b\n4,''\n",  # null on DuckDB, and text on SQLite
        **model("m", "select * from @codes", "code", "unique"),
    }
    _, session = project(make_project, files, "sqlite")
    trace = session.why("check_m")
    assert (trace.origin, trace.line) == ("codes", 5)
