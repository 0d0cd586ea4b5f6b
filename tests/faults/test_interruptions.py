"""Ctrl+C, a closed terminal, a full disk and a database that is in use. The old table outlasts each."""

import signal
import time

import pytest

from tests.faults.processes import read_until, start
from tests.support.databases import connect, query, relations
from tests.support.projects import DATABASE_FILES, write_files

pytestmark = pytest.mark.parametrize("engine", ["duckdb", "sqlite"])

TABLE = "{{ config(materialized='table') }} "
COUNTING = "with recursive up(n) as (select 1 union all select n + 1 from up where n < {}) "
MANY_ROWS = {
    "duckdb": "select md5(n::text) as n from range(400000) t(n)",
    "sqlite": COUNTING.format(100_000) + "select hex(randomblob(30)) as n from up",
}
FILE_LIMIT = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))"


@pytest.fixture
def built(engine, make_project, run_minidbt):
    folder = make_project({"models/totals.sql": TABLE + "select 7 as n"}, engine)
    assert run_minidbt(folder, "run").returncode == 0
    return folder


def assert_untouched_and_buildable(folder, engine, run_minidbt):
    assert [relation["rows"] for relation in relations(folder).values()] == [["[7]"]]
    write_files(folder, {"models/totals.sql": TABLE + "select 8 as n"})
    assert run_minidbt(folder, "run").returncode == 0
    assert query(folder / DATABASE_FILES[engine], "select n from totals") == [(8,)]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGHUP], ids=["ctrl+c", "hangup"])
def test_a_signal_stops_an_endless_query(stop, built, engine, run_minidbt):
    endless = "{{ print('querying') if execute }}" + COUNTING.format(10**15) + "select max(n) as n from up"
    write_files(built, {"models/totals.sql": TABLE + endless})
    with start(built, "run") as process:
        try:
            read_until(process, "querying")
            time.sleep(0.1)  # to be within the query; sooner must work as well
            process.send_signal(stop)
            output, _ = process.communicate(timeout=20)
        finally:
            process.kill()
    assert process.returncode > 0
    assert "Traceback" not in output
    assert_untouched_and_buildable(built, engine, run_minidbt)


def test_a_full_disk_fails_the_model(built, engine, run_minidbt):
    write_files(built, {"models/totals.sql": TABLE + MANY_ROWS[engine]})
    with start(built, "run", setup=FILE_LIMIT) as process:
        output, _ = process.communicate()
    assert process.returncode == 1, output
    assert "totals.sql" in output
    assert "Traceback" not in output
    assert_untouched_and_buildable(built, engine, run_minidbt)


def test_a_database_in_use_is_named(built, engine, run_minidbt):
    write_files(built, {"models/totals.sql": TABLE + "select 9 as n"})
    with connect(built / DATABASE_FILES[engine]) as holder:
        holder.execute("begin exclusive" if engine == "sqlite" else "begin")
        refused = run_minidbt(built, "run")
    output = refused.stdout + refused.stderr
    assert refused.returncode != 0
    assert DATABASE_FILES[engine] in output
    assert "Traceback" not in output
    assert_untouched_and_buildable(built, engine, run_minidbt)
