"""One cancel is enough, whenever it arrives."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from minidbt.adapters.base.connection import Connection, Reply
from minidbt.adapters.base.connector import Connector
from minidbt.errors import Cancelled, DatabaseError
from minidbt.resources.request import Request
from minidbt.resources.rows import Rows
from minidbt.session import Session
from tests.support.projects import OUTPUTS
from tests.warehouses.targets import adapter_for, output

ENDLESS = "with recursive r(n) as (select 1 union all select n + 1 from r) select count(*) from r"


class Forgetful(Connection):
    """Like the real warehouses, it forgets the interrupts that come before a statement has started."""

    def __init__(self):
        super().__init__(read_only=False)
        self.interrupts = threading.Semaphore(0)
        self.sent = []

    def _send(self, sql, fetch, limit):
        self.sent.append(sql)
        self.cancel()
        if sql != "slow":
            assert not self.interrupts.acquire(timeout=0.1)
            return Reply(Rows())
        for _ in range(3):
            assert self.interrupts.acquire(timeout=30)
        raise DatabaseError("interrupted")

    def _interrupt(self):
        self.interrupts.release()

    def close(self):
        pass


def test_a_statement_is_interrupted_until_it_ends_and_no_other_is_sent():
    connection = Forgetful()
    for sql in ("slow", "next"):
        with pytest.raises(Cancelled):
            connection.execute(sql)
    assert connection.sent == ["slow"]


def test_a_shielded_block_is_never_interrupted():
    connection = Forgetful()
    with connection.uninterrupted():
        connection.execute("set aside")
        connection.execute("rename")
    assert connection.sent == ["set aside", "rename"]


def test_a_rollback_is_never_interrupted():
    connection = Forgetful()
    connection.in_transaction = True
    connection.rollback()
    assert connection.sent == ["rollback"]


@pytest.mark.parametrize("engine", ["duckdb", "sqlite"])
@pytest.mark.parametrize("read_only", [False, True])
def test_a_cancel_that_comes_well_before_the_engine_starts_is_not_lost(engine, read_only, tmp_path):
    with adapter_for(OUTPUTS[engine], tmp_path).connection(read_only) as connection:
        send = connection._send

        def late(*arguments):
            connection.cancel()
            threading.Event().wait(0.2)
            return send(*arguments)

        connection._send = late
        with pytest.raises(Cancelled):
            connection.query(ENDLESS)


@pytest.mark.parametrize("engine", ["duckdb", "sqlite"])
def test_no_rows_are_fetched_after_a_cancel(engine, tmp_path):
    with adapter_for(OUTPUTS[engine], tmp_path).connection(read_only=True) as connection:
        connection.cancel()
        with pytest.raises(Cancelled):
            next(connection.batches(ENDLESS))


def test_a_cancel_ends_the_wait_for_a_sign_in_and_the_late_connection_is_closed():
    signing_in, answer, closed = threading.Event(), threading.Event(), threading.Event()

    def connect(read_only):
        signing_in.set()
        answer.wait()
        connection = Forgetful()
        connection.close = closed.set
        return connection

    slow = adapter_for(output("tiny", "s"))
    slow.connect = connect
    connector = Connector(slow)
    with ThreadPoolExecutor() as pool:
        connecting = pool.submit(connector.connect)
        assert signing_in.wait(30)
        connector.cancel()
        try:
            assert isinstance(connecting.exception(30), Cancelled)
        finally:
            answer.set()
    assert closed.wait(30)


@pytest.mark.parametrize("ask", [lambda session: session.preview("m"), Session.plan])
def test_a_cancel_while_the_project_loads_is_not_lost(make_project, monkeypatch, ask):
    root = make_project({"models/m.sql": "select {{ run_query('select 1')[0][0] if execute }} as id"})
    assert Session(root).run().success
    session = Session(root)
    load = session._load

    def cancelled_meanwhile(invocation):
        session.cancel_queries()
        return load(invocation)

    monkeypatch.setattr(session, "_load", cancelled_meanwhile)
    with pytest.raises(Cancelled):
        ask(session)


@pytest.mark.parametrize("waiting", ["while True: pass", "time.sleep(600)"])
def test_one_cancel_stops_a_python_model(make_project, tmp_path, waiting):
    started = tmp_path / "started"
    model = f"import time\ndef model(dbt, session):\n    open({str(started)!r}, 'w').close()\n    {waiting}\n"
    run = Session(make_project({"models/a.py": model})).start(Request("run"))
    while not started.exists():
        time.sleep(0.01)
    run.cancel()
    assert [result.status for result in run.wait().results] == ["skipped"]
