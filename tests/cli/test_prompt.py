"""Commands run inside another program, as the app's prompt runs them."""

import os
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from minidbt.commands.shared.prompt import PrintingCommand, identify, split_line
from minidbt.errors import UsageError
from minidbt.session import Session

ONE = {"models/a.sql": "select 1 as id"}
TWO_TARGETS = """
shop:
  target: dev
  outputs:
    dev: {type: duckdb, path: dev.duckdb}
    other: {type: duckdb, path: other.duckdb}
"""


def printed(root, line, **settings):
    lines = []
    code = PrintingCommand(split_line(line), {"project_dir": root, **settings}, lines.append).run()
    return code, lines


@pytest.mark.parametrize(
    ("line", "kind", "name"),
    [
        ("dbt build -s a", "runs", "build"),
        ("list", "prints", "ls"),
        ("-t dev docs generate", "prints", "docs generate"),
        ("docs serve", "endless", "docs serve"),
        ("minidbt", "help", ""),
    ],
)
def test_a_line_is_identified(line, kind, name):
    assert identify(split_line(line))[:2] == (kind, name)


def test_an_open_quote_is_a_mistake():
    with pytest.raises(UsageError, match="No closing quotation"):
        split_line("ls -s 'a")


@pytest.mark.parametrize("line", ["ls", "ls --output json", "debug", "lineage a", "why", "plan -d", "ls -h"])
def test_the_lines_are_those_of_the_process(make_project, run_minidbt, monkeypatch, capfd, line):
    root = make_project(ONE)
    monkeypatch.chdir(root)
    code, lines = printed(root, line)
    assert capfd.readouterr() == ("", "")
    done = run_minidbt(root, line)
    assert (code, lines) == (done.returncode, (done.stdout + done.stderr).splitlines())


def test_typed_flags_beat_the_open_sessions(make_project):
    root = make_project({"profiles.yml": TWO_TARGETS, "models/a.sql": "{{ target.name }} {{ var('v') }}"})
    settings = {"target": "dev", "vars": {"v": "é"}}
    assert printed(root, "compile -q -s a", **settings) == (0, ["dev é"])
    assert printed(root, "compile -q -s a -t other --vars '{v: 2}'", **settings) == (0, ["other 2"])


def test_it_shares_the_database_with_the_open_session(make_project):
    root = make_project({"models/a.sql": "select {{ run_query('select 7').rows[0][0] if execute }} as id"})
    session = Session(root)
    results = session.run("build").results
    with session.adapter.connection(read_only=True) as connection:
        connection.query("select * from a")
        assert printed(root, "compile -q -s a") == (0, ["select 7 as id"])
        assert printed(root, "docs generate")[0] == 0
        assert connection.query("select * from a").data == [(7,)]
    assert tuple(session.results.values()) == results
    assert session.run("build", reuse=False).success


def test_a_query_is_cancelled_and_the_database_is_let_go(make_project):
    endless = "select sum(hash(range)) from range(1000000000000)"
    template = "{% if execute %}{{ log('under way', true) }}{{ run_query('" + endless + "') }}{% endif %}"
    root = make_project({**ONE, "analyses/slow.sql": template})
    lines = []

    def on_line(line):
        lines.append(line)
        command.cancel()

    command = PrintingCommand(["compile", "-s", "slow"], {"project_dir": root}, on_line)
    assert command.run() == 130
    assert lines[0] == "under way" and lines[-1].startswith("Cancelled")
    assert Session(root).run("build").success


def test_a_command_that_is_cancelled_before_it_begins_does_nothing(tmp_path):
    lines = []
    command = PrintingCommand(["init", "fresh"], {"project_dir": tmp_path}, lines.append)
    command.cancel()
    assert (command.run(), lines) == (130, ["Cancelled."])
    assert not (tmp_path / "fresh").exists()


def test_deps_is_cancelled_while_git_waits(make_project, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    lines = []
    with socket.create_server(("127.0.0.1", 0)) as silent, ThreadPoolExecutor(1) as pool:
        address = f"git://127.0.0.1:{silent.getsockname()[1]}/kit"
        root = make_project({"packages.yml": f"packages: [{{git: '{address}', revision: v1}}]"})
        command = PrintingCommand(["deps"], {"project_dir": root}, lines.append)
        before = set(threading.enumerate())
        running = pool.submit(command.run)
        with silent.accept()[0] as connection:
            command.cancel()
            assert running.result() == 130
            while connection.recv(1000):  # until git has gone
                pass
    for thread in set(threading.enumerate()) - before:
        thread.join()
    assert lines == ["Cancelled."]
    assert not (root / "dbt_packages").exists() and not (root / "package-lock.yml").exists()
