"""SIGKILL at random moments of a build. MINIDBT_KILLS=200 makes the full run, and -s shows its counts."""

import json
import os
import random
import signal
import subprocess
import time
from collections import Counter

import pytest

from tests.faults.processes import start
from tests.support.databases import connect
from tests.support.projects import DATABASE_FILES, write_files

KILLS = int(os.environ.get("MINIDBT_KILLS", "3"))
ROWS = 400
FROM_SEED = "select id, edition from {{ ref('feed') }}"
FILES = {
    "models/copied.sql": "{{ config(materialized='table') }} " + FROM_SEED,
    "models/copied_again.sql": "{{ config(materialized='table') }} select * from {{ ref('copied') }}",
    "models/hooked.sql": "{{ config(materialized='table', post_hook='update {{ this }} set id = -id') }}"
    "select -id as id, edition from {{ ref('feed') }}",
    "models/keyed.sql": "{{ config(materialized='incremental', unique_key='id') }} " + FROM_SEED,
    "models/appended.sql": "{{ config(materialized='incremental') }} " + FROM_SEED
    + "{% if is_incremental() %} where edition > (select max(edition) from {{ this }}) {% endif %}",
    "snapshots/versions.sql": "{% snapshot versions %}"
    "{{ config(unique_key='id', strategy='check', check_cols='all', hard_deletes='invalidate') }}"
    + FROM_SEED + "{% endsnapshot %}",
}  # fmt: skip
REPLACED = ("feed", "copied", "copied_again", "hooked", "keyed")
WHOLE = (ROWS, sum(range(ROWS)))


def write_edition(folder, edition):
    write_files(folder, {"seeds/feed.csv": "id,edition\n" + "".join(f"{n},{edition}\n" for n in range(ROWS))})


def editions(database, table, where="true"):
    """Those that the table holds, each of which must be whole."""
    sql = f"select edition, count(*), sum(id) from {table} where {where} group by 1 order by 1"
    found = database.execute(sql).fetchall()
    assert all(row[1:] == WHOLE for row in found), f"{table} is torn: {found}"
    return [row[0] for row in found]


def newest_editions(folder, engine):
    listing = {
        "duckdb": "select table_name from information_schema.tables",
        "sqlite": "select name from sqlite_master",
    }
    with connect(folder / DATABASE_FILES[engine]) as database:
        names = {name for (name,) in database.execute(listing[engine]).fetchall()}
        assert names == {*REPLACED, "appended", "versions"}
        newest = {}
        for table in REPLACED:
            (newest[table],) = editions(database, table)
        for table in ("appended", "versions"):
            held = editions(database, table)
            assert held == list(range(len(held))), f"{table} has lost history: {held}"
            newest[table] = held[-1]
        assert editions(database, "versions", "dbt_valid_to is null") == [newest["versions"]]
    return newest


def assert_artifacts_are_whole(folder):
    for name in ("manifest.json", "run_results.json"):
        assert json.loads((folder / "target" / name).read_text())["metadata"]


@pytest.mark.parametrize("engine", ["duckdb", "sqlite"])
def test_a_killed_build_leaves_each_relation_old_or_new(engine, make_project, run_minidbt):
    folder, chance, seen = make_project(FILES, engine), random.Random(f"kills on {engine}"), Counter()
    write_edition(folder, 0)
    with start(folder, "build") as process:
        began = time.monotonic()
        assert process.wait() == 0, process.stdout.read()
    longest, edition = time.monotonic() - began, 0
    while seen.total() < KILLS:
        edition += 1
        write_edition(folder, edition)
        with start(folder, "build") as process:
            delay = chance.uniform(0, longest)
            try:
                process.wait(delay)
            except subprocess.TimeoutExpired:
                process.kill()
        killed = process.returncode == -signal.SIGKILL
        assert killed or process.returncode == 0
        longest = longest * 1.05 if killed else delay  # follows how long a build takes just now
        assert_artifacts_are_whole(folder)
        # Half of the time it is the next build, not this test, that recovers the database.
        state = "not looked at"
        if chance.random() < 0.5:
            left = set(newest_editions(folder, engine).values())
            assert left <= {edition - 1, edition}
            state = "some old, some new" if len(left) == 2 else "all new" if edition in left else "all old"
        seen[state] += killed
        rebuilt = run_minidbt(folder, "build")
        assert rebuilt.returncode == 0, rebuilt.stdout
        assert set(newest_editions(folder, engine).values()) == {edition}, "a relation is stale"
    print(f"\n{engine}: {seen.total()} kills in {edition} builds: {dict(seen)}")
