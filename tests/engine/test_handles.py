"""`submit` gives any long call a handle, which cancels that call and no other."""

import os
import socket
import threading

import pytest

from minidbt.errors import Cancelled, UsageError
from minidbt.parse.loader import Loader
from minidbt.resources.request import Request
from minidbt.session import Session, install_packages, submit
from tests.support.slow_queries import PATIENCE, watch_queries

ENDLESS = "with recursive r(n) as (select 1 union all select n + 1 from r) select count(*) as slowly from r"
FILES = {
    "models/quick.sql": "select 1 as id",
    "models/quick.yml": "models: [{name: quick, columns: [{name: id, data_tests: [not_null]}]}]",
    "models/slow.sql": "{{ config(materialized='table') }}" + ENDLESS,
}
CALLS = {
    "load": lambda session: session.load(),
    "plan": lambda session: session.plan(),
    "run": lambda session: session.run(select="quick"),
    "check_connection": lambda session: session.check_connection(),
    "compile": lambda session: session.compile("quick"),
    "preview": lambda session: session.preview("quick"),
    "why": lambda session: session.why("not_null_quick_id"),
    "ctes": lambda session: session.ctes("quick"),
    "lineage": lambda session: session.lineage("quick", "id"),
    "export": lambda session: session.export("select 1 as id", "rows.csv"),
    "generate_docs": lambda session: session.generate_docs(),
}
both_engines = pytest.mark.parametrize("engine", ["duckdb", "sqlite"])


def assert_cancelled(handle):
    with pytest.raises(Cancelled):
        handle.wait(PATIENCE)
    assert handle.done


def test_a_handle_gives_the_result_or_the_error_as_often_as_it_is_asked(make_project):
    session = Session(make_project(FILES))
    handle = submit(session.preview, "quick", limit=5)
    assert handle.wait().data == [(1,)]
    handle.cancel()
    assert handle.wait().data == [(1,)]
    with pytest.raises(UsageError, match="No node is named"):
        submit(session.preview, "absent").wait()


@both_engines
def test_a_cancel_leaves_the_other_calls_and_a_run_going(make_project, monkeypatch, engine):
    session = Session(make_project(FILES, engine))
    assert session.run(select="quick").success
    next_query = watch_queries(monkeypatch, "slowly")
    run = session.start(Request("show", select=("slow",)))
    others = [next_query()]
    count = submit(session.count, ENDLESS)
    others.append(next_query())
    preview = submit(session.preview, "slow")
    try:
        next_query()
        preview.cancel()
        assert_cancelled(preview)
        assert session.preview("quick").data == [(1,)]
        with pytest.raises(TimeoutError):
            count.wait(0)
        assert [connection.cancelled for connection in others] == [False, False]
        session.cancel_queries()
        assert_cancelled(count)
        assert not others[0].cancelled
    finally:
        session.cancel_queries()
        run.cancel()
    assert run.wait().cancelled


@both_engines
def test_the_handle_of_a_run_cancels_it_and_leaves_a_preview_going(make_project, monkeypatch, engine):
    session = Session(make_project(FILES, engine))
    assert session.run(select="quick").success
    next_query = watch_queries(monkeypatch, "slowly")
    handle = submit(session.run, "show", select="slow")
    next_query()
    preview = submit(session.preview, "slow")
    try:
        connection = next_query()
        handle.cancel()
        assert handle.wait(PATIENCE).cancelled
        with pytest.raises(TimeoutError):
            preview.wait(0.2)
        assert not connection.cancelled
    finally:
        preview.cancel()
    assert_cancelled(preview)


@pytest.mark.parametrize("name", CALLS)
def test_a_cancel_that_comes_before_the_call_holds(make_project, name):
    root = make_project(FILES)
    session = Session(root)
    session.load()
    cancelled = threading.Event()

    def late():
        cancelled.wait()
        return CALLS[name](session)

    handle = submit(late)
    handle.cancel()
    cancelled.set()
    assert_cancelled(handle)
    assert not (root / "target").exists() and not os.path.exists("rows.csv")


@pytest.mark.parametrize("name", ["load", "plan", "compile", "preview", "generate_docs"])
def test_a_cancel_while_the_project_loads_holds_for_that_call_alone(make_project, monkeypatch, name):
    session = Session(make_project(FILES))
    loading = threading.Event()
    cancelled = threading.Event()
    load = Loader.load

    def held(*arguments):
        loading.set()
        cancelled.wait()
        return load(*arguments)

    monkeypatch.setattr(Loader, "load", held)
    handle = submit(CALLS[name], session)
    assert loading.wait(PATIENCE)
    other = submit(session.preview, "quick")
    handle.cancel()
    cancelled.set()
    assert_cancelled(handle)
    assert other.wait(PATIENCE).data == [(1,)]


def test_an_installation_is_cancelled_while_git_waits(make_project, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"git://127.0.0.1:{silent.getsockname()[1]}/kit"
        root = make_project({"packages.yml": f"packages: [{{git: '{address}', revision: v1}}]"})
        handle = submit(install_packages, root)
        with silent.accept()[0]:
            handle.cancel()
            assert_cancelled(handle)
    assert not (root / "dbt_packages").exists() and not (root / "package-lock.yml").exists()
