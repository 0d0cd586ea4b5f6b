"""Changes that do not show in a node's own query, and that a build must follow all the same."""

import duckdb
import pytest
import yaml

from minidbt.session import Session
from tests.reuse.test_reasons import TABLE, built, executed
from tests.support.databases import execute_script, query
from tests.support.projects import DATABASE_FILES, write_files

POKE = {
    "macros/poke.sql": "{% macro poke(sql) %}{% do run_query(sql) %}{% do adapter.commit() %}{% endmacro %}"
}


def poke(session, sql):
    assert session.run("run-operation", macro="poke", macro_args={"sql": sql}).success


def test_a_macro_is_reused_only_if_no_argument_is_left_to_its_default(make_project):
    root = make_project(POKE | {
        "models/given.sql": TABLE + "select aged(1, at_time := 2) as n",
        "models/left.sql": TABLE + "select aged(1) as n",
        "models/plain.sql": "select twice(1) as n",
        "models/above.sql": TABLE + "from {{ ref('plain') }}",
    })  # fmt: skip
    execute_script(
        root / "shop.duckdb",
        "create macro aged(x, at_time := epoch_us(now())) as at_time - x; create macro twice(x) as x * 2",
    )
    session = built(root)
    assert set(executed(session)) == {"left"}
    poke(session, "create or replace macro twice(x, y := epoch_us(now())) as x * y")
    assert set(executed(session)) == set(executed(session)) == {"left", "plain", "above"}


def test_a_write_inside_a_cte_is_made_each_time_and_reaches_its_readers(make_project):
    root = make_project({
        "models/a.sql": TABLE + "with added as (insert into log values (1) returning n) from added",
        "models/b.sql": TABLE + "select count(*) as n from log -- after {{ ref('a') }}",
    })  # fmt: skip
    execute_script(root / "shop.duckdb", "create table log (n int)")
    session = built(root)
    assert set(executed(session)) == {"a", "b"}
    assert query(root / "shop.duckdb", "from b") == [(2,)]


def test_a_generated_column_may_read_the_clock(make_project):
    root = make_project({"models/a.sql": TABLE + "from timed", "models/b.sql": TABLE + "from doubled"})
    execute_script(
        root / "shop.duckdb",
        "create table timed (n int, t as (now())); create table doubled (n int, m as (n * 2))",
    )
    assert executed(built(root)) == {"a": "it reads the clock, through `timed`"}


def test_rows_in_the_log_of_another_database_file_are_seen(make_project):
    root = make_project({})
    other = root / "other.duckdb"
    write_files(root, {"models/a.sql": TABLE + f"select count(*) as n from '{other}'"})
    execute_script(other, "create table t as select 1 as n")
    session = built(root)
    before = other.read_bytes()
    with duckdb.connect(other) as writer:
        writer.execute("pragma disable_checkpoint_on_shutdown; insert into t values (2)")
    assert other.read_bytes() == before
    executed(session)
    assert query(root / "shop.duckdb", "from a") == [(2,)]


@pytest.mark.parametrize("engine", ["duckdb", "sqlite"])
def test_an_index_that_an_operation_dropped_comes_back(make_project, engine):
    root = make_project(POKE | {
        "models/a.sql": "{{ config(materialized='table', indexes=[{'columns': ['n']}]) }} select 1 as n",
        "models/b.sql": TABLE + "select 1 as n",
    }, engine)  # fmt: skip
    session, database = built(root), root / DATABASE_FILES[engine]
    listing = "select name from sqlite_master where type = 'index'"
    assert executed(session) == {}
    ((index,),) = query(database, listing)
    poke(session, f"drop index {index}")
    assert set(executed(session)) == {"a"}
    assert len(query(database, listing)) == 1
    assert executed(session) == {}


def test_a_description_that_an_operation_removed_comes_back(make_project):
    root = make_project(POKE | {
        "models/a.sql": "{{ config(materialized='table', persist_docs={'relation': true}) }} select 1 as n",
        "models/a.yml": "models: [{name: a, description: Ones.}]",
    })  # fmt: skip
    session = built(root)
    assert executed(session) == {}
    poke(session, "comment on table a is null")
    assert executed(session) == {"a": "one of its comments was changed by `poke`"}
    assert query(root / "shop.duckdb", "select comment from duckdb_tables()") == [("Ones.",)]


@pytest.mark.parametrize(("check", "again"), [("n > 0", set()), ("n < epoch(now())", {"a"})])
def test_a_contract_is_checked_again_if_its_constraint_reads_the_clock(make_project, check, again):
    column = {"name": "n", "data_type": "int", "constraints": [{"type": "check", "expression": check}]}
    model = {"name": "a", "config": {"contract": {"enforced": True}}, "columns": [column]}
    root = make_project(
        {"models/a.sql": TABLE + "select 1 as n", "models/a.yml": yaml.dump({"models": [model]})}
    )
    assert set(executed(built(root))) == again


def test_a_model_is_parsed_once_while_its_sql_stays(make_project, monkeypatch):
    root = make_project({"seeds/s.csv": "n\n1\n", "models/a.sql": TABLE + "from {{ ref('s') }}"})
    built(root)
    write_files(root, {"seeds/s.csv": "n\n2\n"})
    monkeypatch.delattr("minidbt.adapters.duckdb.reads.QueryParser._parse")
    assert executed(Session(root)) == {"s": "its file changed", "a": "`s` changed"}


@pytest.mark.parametrize("journal", ["delete", "wal"])
@pytest.mark.parametrize(
    "hook",
    ["create temp table raw as select 9 as n", "pragma locking_mode = exclusive", "pragma cache_size = 7"],
)
def test_what_a_sqlite_hook_sets_up_ends_with_its_node(make_project, hook, journal):
    root = make_project({
        "models/a.sql": f"{{{{ config(materialized='table', pre_hook='{hook}') }}}} select 1 as n",
        "models/b.sql": TABLE + "select n, cache_size from raw, pragma_cache_size -- after {{ ref('a') }}",
        "models/c.sql": TABLE + "select 1 as n",
    }, "sqlite")  # fmt: skip
    execute_script(root / "shop.db", f"pragma journal_mode = {journal}; create table raw as select 1 as n")
    session = built(root)
    assert query(root / "shop.db", "select * from b") == [(1, -2000)]
    # The new connection is not taken for another client.
    assert ("c" in executed(session)) == ("locking_mode" in hook)
