"""What only a real process shows: signals, pipes, terminals, sockets and imports."""

import json
import os
import pty
import signal
import subprocess
import sys
import threading
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection

import pytest

from minidbt.cli.signals import Signals
from minidbt.events import Logged
from minidbt.resources.request import Request
from minidbt.session import Session
from tests.support.commands import environment
from tests.support.databases import query

MINIDBT = [sys.executable, "-m", "minidbt.cli.main"]
ONE = {"models/a.sql": "select 1 as id"}
ENDLESS = {
    "models/slow.sql": "{{ config(materialized='table') }}{{ log('under way', true) if execute }}"
    "select sum(hash(range)) as n from range(1000000000000)"
}


@contextmanager
def started(root, line, env=None, **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    command = [*MINIDBT, *line.split()]
    with subprocess.Popen(command, cwd=root, env=environment(root, env), text=True, **streams) as process:
        watchdog = threading.Timer(30, process.kill)  # a read for words that never come must end
        watchdog.start()
        try:
            yield process
        finally:
            watchdog.cancel()
            process.kill()


@pytest.fixture(autouse=True)
def _interruptible():
    """A test run that was started in the background passes on that it ignores these."""
    before = {
        number: signal.signal(number, signal.default_int_handler) for number in (signal.SIGINT, signal.SIGHUP)
    }
    yield
    for number, handler in before.items():
        signal.signal(number, handler)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_cancels_the_run_and_artifacts_are_written(make_project, number):
    root = make_project(ENDLESS)
    with started(root, "run") as process:
        assert "under way\n" in process.stdout
        process.send_signal(number)
        assert process.wait(30) == 128 + number
        assert "Cancelled in" in process.stdout.read() and process.stderr.read() == ""
    assert json.loads((root / "target/run_results.json").read_text())["results"][0]["status"] != "success"


def test_a_closed_pipe_is_quiet_and_the_build_ends(make_project):
    root = make_project(ONE)
    with started(root, "run") as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait(30)) == ("", 0)
    assert [tuple(row) for row in query(root / "shop.duckdb", "select * from a")] == [(1,)]


def test_a_terminal_shows_progress_and_gets_its_cursor_back(make_project):
    ours, theirs = pty.openpty()
    seen = b""
    with started(make_project(ENDLESS), "run", {"TERM": "xterm", "COLUMNS": "80"}, stdout=theirs) as process:
        os.close(theirs)
        while b"0/1" not in seen:
            seen += os.read(ours, 4096)
        process.send_signal(signal.SIGINT)
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                seen += chunk
        assert process.wait(30) == 130
    os.close(ours)
    assert b"slow" in seen and b"Cancelled" in seen
    assert seen.rindex(b"\x1b[?25h") > seen.rindex(b"\x1b[?25l")


def test_a_build_in_a_pipe_imports_nothing_heavy(make_project):
    with started(make_project(ONE), "build", {"PYTHONPROFILEIMPORTTIME": "1"}) as process:
        imported = {line.rpartition("|")[2].strip() for line in process.communicate()[1].splitlines()}
    assert "duckdb" in imported
    assert not imported & {"rich", "textual", "sqlglot", "agate", "urllib.request", "tarfile"}


def test_docs_serve_gives_only_the_page_and_its_json(make_project, run_minidbt):
    root = make_project(ONE)
    assert "docs generate" in run_minidbt(root, "docs serve --port 0").stderr
    assert run_minidbt(root, "docs generate --static").returncode == 0
    assert (root / "target/static_index.html").exists()
    assert "loopback" in run_minidbt(root, "docs serve --port 0 --host everyone").stderr
    with started(root, "docs serve --port 0 --no-browser") as process:
        address = process.stdout.readline().partition("http://")[2].partition("/")[0]

        def status(path, **headers):
            with closing(HTTPConnection(address)) as connection:
                connection.request("GET", path, headers=headers)
                return connection.getresponse().status

        assert address.startswith("127.0.0.1:")
        assert [status(path) for path in ("/", "/manifest.json?x", "/catalog.json")] == [200] * 3
        assert [status(path) for path in ("/run_results.json", "/compiled/", "/../profiles.yml")] == [404] * 3
        assert status("/", Host="elsewhere.test") == 403
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 0


def test_one_press_heard_twice_cancels_and_a_second_press_quits(monkeypatch):
    signals, cancelled = Signals(), threading.Event()
    with signals.installed(), signals.cancelling(cancelled.set):
        monkeypatch.setattr("minidbt.cli.signals._SAME_PRESS_SECONDS", 60)
        signal.raise_signal(signal.SIGINT)
        signal.raise_signal(signal.SIGINT)
        assert cancelled.wait(30)
        monkeypatch.setattr("minidbt.cli.signals._SAME_PRESS_SECONDS", 0)
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)


def test_a_closed_or_ascii_stdout_does_no_harm(make_project):
    root = make_project({"models/山田.sql": "select 1 as id"})
    with started(root, "ls", {"PYTHONIOENCODING": "ascii"}, encoding="utf-8") as process:
        assert process.communicate() == ("shop.山田\n", "")
    closed = ["sh", "-c", '"$@" >&-', "sh", *MINIDBT, "ls"]
    done = subprocess.run(closed, cwd=root, env=environment(root), capture_output=True, timeout=30)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_signal_that_does_not_wake_the_main_thread_still_cancels(make_project):
    def signal_this_thread():
        signal.pthread_kill(threading.get_ident(), signal.SIGTERM)

    signals = Signals()
    run = Session(make_project(ENDLESS)).start(Request("run"))
    with signals.installed(), signals.cancelling(run.cancel):
        for event in run:
            if isinstance(event, Logged):  # the last event before the endless query
                threading.Timer(0.2, signal_this_thread).start()
    assert run.wait().cancelled


def test_a_command_imports_no_other_commands_file(make_project):
    script = (
        "import sys; from minidbt.cli.main import run; run(['-q', '--target', 'dev', 'build'])\n"
        "print(*(each for each in sys.modules if 'minidbt.commands.' in each and 'shared' not in each))"
    )
    root = make_project(ONE)
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, cwd=root, env=environment(root, None), capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("minidbt.commands.build\n", "")
