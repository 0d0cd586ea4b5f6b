"""A build on PostgreSQL among other builds and readers, and through the loss of its sessions."""

import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from minidbt.events import Logged, NodeFinished
from minidbt.resources.request import Request
from minidbt.session import Session
from tests.warehouses.targets import only
from tests.warehouses.test_node_sessions import table, with_hooks

pytestmark = pytest.mark.warehouse
postgres = only("postgres")
GATE = 4242  # an advisory lock, by which a test holds a node up
AT_THE_GATE = f"select pg_advisory_xact_lock_shared({GATE})"


@pytest.fixture
def other(warehouse):
    """Opens sessions of other clients."""
    import psycopg

    opened = []

    def connect(name="other"):
        settings = {key: warehouse.output[key] for key in ("host", "port", "user", "dbname")}
        opened.append(psycopg.connect(**settings, autocommit=True, application_name=name))
        return opened[-1]

    yield connect
    for session in opened:
        session.close()


@pytest.fixture
def start(warehouse):
    """Starts builds, each from a folder of its own."""
    runs = []

    def start(**flags):
        root = shutil.copytree(warehouse.root, warehouse.root.with_name(f"copy{len(runs)}"))
        runs.append(Session(root, profiles_dir=root).start(Request("build", **flags)))
        return runs[-1]

    yield start
    for run in runs:
        run.cancel()
        run.wait()


def until(session, condition):
    deadline = time.monotonic() + 60
    while not session.execute(f"select {condition}").fetchone()[0]:
        assert time.monotonic() < deadline, condition
        time.sleep(0.01)


def waiting(number=1, name="dbt"):
    where = f"wait_event_type = 'Lock' and application_name = '{name}'"
    return f"count(*) >= {number} from pg_stat_activity where {where}"


def succeeds(run):
    finished = run.wait()
    assert finished.success, finished.error or [str(each.error) for each in finished.results if each.failed]


def notices(run):
    return (event.text for event in run if isinstance(event, Logged) and event.level == "info")


# Two builds

SOURCE = "select id, note, day from {source}"
NEW_ROWS = (
    "{% if is_incremental() %} where id > {{ run_query('select max(id) from ' ~ this)[0][0] }} {% endif %}"
)
APPENDS = """
{% materialization appends, default %}
  {% set old = load_relation(this) %}{{ run_hooks(pre_hooks) }}
  {% call statement('main') %}
    {% if old %} insert into {{ this }} {{ sql }} except table {{ this }}
    {% else %} create table {{ this }} as {{ sql }} {% endif %}
  {% endcall %}
  {{ run_hooks(post_hooks) }}{% do adapter.commit() %}
  {{ return({'relations': [this.incorporate(type='table')]}) }}
{% endmaterialization %}
"""
BATCHES = {
    "incremental_strategy": "microbatch",
    "event_time": "day",
    "begin": "2020-01-01",
    "batch_size": "year",
}


def overlapping_node(kind, sql):
    held = {"post_hook": AT_THE_GATE}
    incremental = {"materialized": "incremental", **held}
    history = {
        "materialized": "snapshot",
        "strategy": "check",
        "check_cols": "all",
        "unique_key": "id",
        **held,
    }
    return {
        "table": {"models/m.sql": table(sql, **held)},
        "keyed": {"models/m.sql": table(sql, unique_key="id", **incremental)},
        "appended": {"models/m.sql": table(sql + NEW_ROWS, incremental_strategy="append", **incremental)},
        "microbatch": {"models/m.sql": table(sql, unique_key="id", lookback=0, **BATCHES, **incremental)},
        "custom": {"models/m.sql": table(sql, materialized="appends", **held), "macros/own.sql": APPENDS},
        "snapshot": {"snapshots/m.sql": f"{{% snapshot m %}}{table(sql, **history)}{{% endsnapshot %}}"},
        "seed": {
            "seeds/m.csv": "id\n1\n2\n",
            "seeds/m.yml": f"seeds: [{{name: m, config: {{post_hook: '{AT_THE_GATE}'}}}}]",
        },
    }[kind]


@postgres
@pytest.mark.parametrize("is_first", [True, False])
@pytest.mark.parametrize("kind", ["table", "keyed", "appended", "microbatch", "custom", "snapshot", "seed"])
def test_overlapping_builds_store_each_key_once(warehouse, other, start, kind, is_first):
    warehouse.execute("create table {source} as select 1 as id, 'a' as note, current_date as day")
    warehouse.write(overlapping_node(kind, SOURCE.format_map(warehouse)))
    if not is_first:
        warehouse.build()
    warehouse.execute("insert into {source} values (2, 'b', current_date)")
    gate = other()
    gate.execute(f"select pg_advisory_lock({GATE})")
    first = start()
    until(gate, waiting(1))
    second = start()
    until(gate, waiting(2))
    gate.close()
    succeeds(first)
    succeeds(second)
    assert warehouse.rows("m", "id") == [(1,), (2,)]


@postgres
def test_a_schema_that_another_build_is_creating_is_no_error(warehouse, other, start):
    warehouse.write({"models/m.sql": table("select 1 as id")})
    creator = other()
    creator.execute(f"begin; create schema {warehouse.adapter.schema}")
    run = start()
    until(other(), waiting())
    creator.execute("commit")
    succeeds(run)


# Readers


@postgres
@pytest.mark.parametrize("read", ["near", "far"])
@pytest.mark.parametrize("held", ["m", "near", "far"])
@pytest.mark.parametrize("change", ["rows", "type", "widening"])
def test_neither_a_build_nor_a_reader_dies_and_the_reader_is_not_kept(
    warehouse, other, start, change, held, read
):
    kind = {"materialized": "incremental", "on_schema_change": "append_new_columns", "unique_key": "id"}
    config = kind if change == "widening" else {}
    warehouse.build({"models/m.sql": table("select 1 as id, 1 as n", **config)})
    warehouse.execute("create view {near} as select n from {m}; create view {far} as select n from {near}")
    value = 2 if change == "rows" else 2.5
    warehouse.write({"models/m.sql": table(f"select 1 as id, {value} as n, 0 as more", **config)})
    holder, reader = other(), other()
    holder.execute(f"begin; select * from {warehouse[held]}")
    run = start()
    until(reader, waiting())
    reader.execute("set lock_timeout = '20s'")
    assert reader.execute(f"select * from {warehouse[read]}").fetchall() == [(1,)]
    until(reader, waiting())
    assert holder.execute(f"select * from {warehouse[read]}").fetchall() == [(1,)]
    until(reader, waiting())
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(reader.execute, f"select * from {warehouse[read]}")
        time.sleep(0.05)  # either order must do
        holder.execute("commit")
        assert reading.result().fetchall() in ([(1,)], [(value,)])
    succeeds(run)
    assert warehouse.rows("far") == [(value,)]


@postgres
@pytest.mark.parametrize(
    "files",
    [
        {"seeds/m.csv": "id\n1\n"},
        {"models/m.sql": table("select 1 as id")},
        {"models/m.sql": table("select 1 as id", materialized="view")},
        {
            "models/m.sql": table(
                "select 1 as id", materialized="materialized_view", indexes=[{"columns": ["id"]}]
            )
        },
    ],
)
def test_a_wait_names_the_holder_without_its_query_and_lets_readers_by(warehouse, other, start, files):
    warehouse.build(files)
    holder, reader = other("ledger"), other()
    holder.execute(f"begin; select 'hush' from {warehouse['m']}")
    run = start(warn_error=True)
    until(reader, waiting())
    reader.execute(f"set lock_timeout = '20s'; select * from {warehouse['m']}")
    text = next(notices(run))
    facts = f"pid {holder.info.backend_pid} (user postgres, application ledger, idle in transaction, since "
    assert text.startswith(f"m: Waiting for a lock on {warehouse.adapter.schema}.m, held by {facts}")
    assert "hush" not in text
    holder.execute("commit")
    succeeds(run)


@postgres
def test_a_wait_for_rows_is_told_and_one_cancel_ends_it(warehouse, other, start):
    warehouse.build({"models/m.sql": table("select 1 as id", materialized="incremental", unique_key="id")})
    holder = other()
    holder.execute(f"begin; update {warehouse['m']} set id = 1")
    run = start()
    assert f"a lock on rows, held by pid {holder.info.backend_pid}" in next(notices(run))
    run.cancel()
    assert run.wait().cancelled


@postgres
def test_a_lock_timeout_of_the_user_still_fails_the_node(warehouse, other):
    warehouse.build({"models/m.sql": table("select 1 as id", pre_hook="set lock_timeout = '1s'")})
    other().execute(f"begin; select * from {warehouse['m']}")
    assert "lock timeout" in warehouse.attempt()["m"].error.message


@postgres
def test_a_holder_that_waits_for_the_build_is_a_deadlock_and_no_endless_wait(warehouse, other, start):
    warehouse.execute("create table {source} as select 1 as id")
    warehouse.build({"models/m.sql": table(f"select * from {warehouse['source']}")})
    holder = other()
    holder.execute(f"begin; set deadlock_timeout = '1h'; select * from {warehouse['m']}")
    run = start()
    until(other(), waiting())
    holder.execute(f"lock {warehouse['source']}")
    assert "Deadlock" in run.wait().results[0].message


@postgres
def test_a_build_gets_through_queries_that_always_overlap(warehouse, other, start):
    warehouse.build({"models/m.sql": table("select 1 as id")})
    warehouse.execute("create view {a} as select id from {m}; create view {b} as select id from {m}")
    done = threading.Event()

    def keep_reading(session, number):
        time.sleep(number * 0.3)
        source = ["{m}", "{a}", "{b} cross join {a}"][number % 3].format_map(warehouse)
        while not done.is_set():
            session.execute(f"select pg_sleep(1.5) from {source}")

    with ThreadPoolExecutor(5) as pool:
        readers = [pool.submit(keep_reading, other("reader"), number) for number in range(5)]
        try:
            until(other(), "count(*) = 5 from pg_stat_activity where wait_event = 'PgSleep'")
            warehouse.write({"models/m.sql": table("select 2 as id")})
            succeeds(start())
        finally:
            done.set()
    assert [reader.exception() for reader in readers] == [None] * 5
    assert warehouse.rows("a") == [(2,)]


@postgres
def test_a_dropped_view_of_the_project_is_named_unless_the_rebuild_fails(warehouse, start):
    warehouse.build(
        {"models/m.sql": table("select 1 as id"), "models/v.sql": "select id from {{ ref('m') }}"}
    )
    warehouse.write({"models/m.sql": table("select 1 as renamed", post_hook="select 1 / 0")})
    assert list(notices(start(select=("m",)))) == []
    warehouse.write({"models/m.sql": table("select 1 as renamed")})
    [text] = notices(start(select=("m",)))
    assert text.startswith(f"m: Dropped the view {warehouse.adapter.schema}.v, as it no longer fits")


# Lost sessions

END_IDLE_SESSIONS = (
    "select pg_terminate_backend(pid, 5000) from pg_stat_activity "
    "where application_name = 'dbt' and state = 'idle'"
)


@postgres
def test_sessions_that_ended_while_idle_fail_no_node_and_no_hook(warehouse, other, start):
    files = {"models/slow.sql": table("select 1 as id", post_hook=AT_THE_GATE)}
    files |= {f"models/quick{n}.sql": table("select 1 as id from pg_sleep(0.1)") for n in range(3)}
    files |= {f"models/late{n}.sql": table("select 1 as id from pg_sleep(0.1)", "slow") for n in range(4)}
    files |= {"tests/none.sql": "select * from {{ ref('slow') }} where false"}
    warehouse.write(files | with_hooks(warehouse, on_run_end=[f"create table {warehouse['ended']} ()"]))
    gate = other()
    gate.execute(f"select pg_advisory_lock({GATE})")
    run = start()
    finished = (event for event in run if isinstance(event, NodeFinished))
    for _ in range(3):
        next(finished)
    until(gate, waiting())
    assert gate.execute(END_IDLE_SESSIONS).fetchall()
    gate.close()
    succeeds(run)
    assert "ended" in warehouse.kinds()


@postgres
def test_a_short_idle_session_timeout_fails_nothing(warehouse):
    role = f"{warehouse.adapter.schema}_hasty"
    warehouse.execute(
        f"create role {role} login superuser; alter role {role} set idle_session_timeout = 1000"
    )
    warehouse.write_profile("shop", user=role)
    files = {"models/m.sql": table("select 1 as id from pg_sleep(1.5)")}
    warehouse.build(files | with_hooks(warehouse, on_run_end=[f"create table {warehouse['ended']} ()"]))
    assert "ended" in warehouse.kinds()


@postgres
def test_a_node_does_not_go_on_in_a_session_that_lacks_its_settings(warehouse, monkeypatch):
    from minidbt.adapters.postgres.adapter import Postgres

    list_relations = Postgres.list_relations

    def after_a_loss_that_was_passed_over(adapter, connection, schema):
        listed = list_relations(adapter, connection, schema)
        connection.close()
        connection.lost = True
        return listed

    monkeypatch.setattr(Postgres, "list_relations", after_a_loss_that_was_passed_over)
    hook = {"sql": "set timezone = 'Asia/Tokyo'; {% do load_relation(this) %}", "transaction": False}
    warehouse.write({"models/m.sql": table("select current_setting('timezone') as zone", pre_hook=hook)})
    assert "was lost" in warehouse.attempt()["m"].error.message
    monkeypatch.undo()
    assert warehouse.kinds() == {}


@postgres
def test_a_server_that_restarts_fails_only_the_node_that_was_running(warehouse, monkeypatch):
    import psycopg

    connect, answers = psycopg.connect, iter([True, True, False, False, False, False])

    def restarting(**options):
        if not next(answers, True):
            raise psycopg.OperationalError("the database system is starting up")
        return connect(**options)

    monkeypatch.setattr(psycopg, "connect", restarting)
    ending = table("select pg_terminate_backend(pg_backend_pid())")
    warehouse.write({"models/a.sql": ending, "models/b.sql": table("select 1 as id")})
    results = warehouse.attempt(threads=1)
    assert (results["a"].status, results["b"].status) == ("error", "success")
