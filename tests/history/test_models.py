import json
from datetime import UTC, datetime

import pytest

from minidbt.materialize.incremental.microbatch import period_start
from minidbt.materialize.keys import key_parts
from tests.support.databases import execute_script, query, relations


@pytest.mark.parametrize(
    ("written", "parts"),
    [
        (None, []),
        ("a, b", ["a", "b"]),
        ("coalesce(a, 0), b || ','", ["coalesce(a, 0)", "b || ','"]),
        (['"a,b"', "c"], ['"a,b"', "c"]),
    ],
)
def test_a_key_splits_only_at_its_own_commas(written, parts):
    assert key_parts(written) == parts


@pytest.mark.parametrize(
    ("size", "later", "start"),
    [
        ("hour", 1, (2024, 2, 1)),
        ("day", 30, (2024, 3, 1)),
        ("month", -2, (2023, 11, 1)),
        ("year", 1, (2025, 1, 1)),
    ],
)
def test_periods_follow_the_calendar(size, later, start):
    assert period_start(datetime(2024, 1, 31, 23, 30, tzinfo=UTC), size, later) == datetime(
        *start, tzinfo=UTC
    )


def test_a_later_run_looks_back_from_now(make_project, run_minidbt):
    year = datetime.now(UTC).year
    config = "materialized='incremental', incremental_strategy='microbatch', event_time='seen'"
    config += f", batch_size='year', begin='{year - 3}-06-01'"
    model = f"{{{{ config({config}) }}}} select '{{{{ model.batch.event_time_start }}}}'"
    folder = make_project({"models/years.sql": model + "::timestamp as seen, {{ var('run') }} as run"})
    for run in (1, 2):
        assert run_minidbt(folder, f"run --vars 'run: {run}'").returncode == 0
    assert query(folder / "shop.duckdb", "select run from years order by seen") == [(1,), (1,), (2,), (2,)]


def test_a_failed_unit_test_shows_both_sides_and_leaves_nothing(make_project, run_minidbt):
    given = {"input": "ref('inlined')", "rows": [{"word": "kept"}, {"word": "spare"}]}
    test = {
        "name": "u",
        "model": "m",
        "given": [given],
        "expect": {"rows": [{"word": "kept"}, {"word": "lost"}]},
    }
    folder = make_project({
        "models/inlined.sql": "{{ config(materialized='ephemeral') }} select 'x' as word",
        "models/m.sql": "select word from {{ ref('inlined') }}",
        "models/units.yml": json.dumps({"unit_tests": [test]}),
    })  # fmt: skip
    ran = run_minidbt(folder, "test")
    assert ran.returncode == 1
    for side, word in (("expected", "lost"), ("actual", "spare"), ("both", "kept")):
        assert any(side in line and word in line for line in ran.stdout.splitlines()), ran.stdout
    assert relations(folder) == {}


def test_two_parents_of_one_table_are_rebuilt_together(make_project, run_minidbt):
    def keyed(name, *columns):
        described = [{"name": c, "data_type": "int", "constraints": [rule]} for c, rule in columns]
        return {
            "name": name,
            "config": {"materialized": "table", "contract": {"enforced": True}},
            "columns": described,
        }

    parents = [keyed(name, ("id", {"type": "primary_key"})) for name in "ab"]
    child = keyed(
        "c", *((n, {"type": "foreign_key", "to": f"ref('{n}')", "to_columns": ["id"]}) for n in "ab")
    )
    folder = make_project({
        "models/a.sql": "select {{ var('id') }} as id",
        "models/b.sql": "select {{ var('id') }} as id",
        "models/c.sql": "select a.id as a, b.id as b from {{ ref('a') }}, {{ ref('b') }}",
        "models/props.yml": json.dumps({"models": [*parents, child]}),
    })  # fmt: skip
    for number in (1, 2, 2):
        ran = run_minidbt(folder, f"run --vars 'id: {number}'")
        assert ran.returncode == 0, ran.stdout
    keys = (
        "select count(*) from duckdb_constraints() where table_name = 'c' and constraint_type = 'FOREIGN KEY'"
    )
    assert query(folder / "shop.duckdb", f"select a, b, ({keys}) from c") == [(2, 2, 2)]


def test_a_database_in_memory_finds_external_models_again(make_project, run_minidbt):
    folder = make_project({
        "profiles.yml": "shop: {target: dev, outputs: {dev: {type: duckdb, path: ':memory:'}}}",
        "dbt_project.yml": "{name: shop, profile: shop, models: {+materialized: external},"
        " on-run-start: '{{ register_upstream_external_models() }}'}",
        "models/a.py": "def model(dbt, session):\n    dbt.config(materialized='external')\n"
        "    return session.sql('select 4 as n')\n",
        "models/b.sql": "{{ config(location='b.csv') }} select n + 1 as n from {{ ref('a') }}",
    })  # fmt: skip
    for name in "ab":
        ran = run_minidbt(folder, f"run --select {name}")
        assert ran.returncode == 0, ran.stdout
    assert (folder / "b.csv").read_text() == "n\n5\n"


def test_a_key_that_the_query_has_lost_deletes_nothing(make_project, run_minidbt):
    config = "materialized='incremental', unique_key='id', on_schema_change='append_new_columns'"
    folder = make_project({"models/m.sql": f"{{{{ config({config}) }}}} select 2 as n"})
    execute_script(folder / "shop.duckdb", "create table m as select 1 as id, 1 as n")
    assert run_minidbt(folder, "run").returncode == 1
    assert query(folder / "shop.duckdb", "from m") == [(1, 1)]
