"""Looking at a project whose warehouse does not answer. The tiny adapter is the server that goes away."""

import json
import threading
import time

import pytest
import yaml
from minidbt_tiny.adapter import Tiny

from minidbt.adapters.base import reachability
from minidbt.errors import Offline
from minidbt.events import Warned
from minidbt.resources.request import Request
from minidbt.session import Session

COLUMNS = "{% for c in adapter.get_columns_in_relation(RELATION) %}{{ c.name }}, {% endfor %}"
FILES = {
    "seeds/stock.csv": "sku,count\n1,2\n",
    "models/sources.yml": "sources: [{name: raw, schema: s, tables: [{name: events}, {name: users}]}]",
    "models/plain.sql": "select id, amount * 2 as doubled from {{ source('raw', 'events') }}",
    "models/growing.sql": (
        "{{ config(materialized='incremental') }} select id from {{ ref('plain') }}\n"
        "{% if is_incremental() %} where id > (select max(id) from {{ this }}) {% endif %}"
    ),
    "models/asks.sql": "select {{ run_query('select 7').columns[0].values()[0] if execute else 0 }} as n",
}


def listing(relation):
    return f"select {COLUMNS.replace('RELATION', relation)} 1 as one from {{{{ {relation} }}}}"


class Server:
    """Counts the attempts to connect. `failure` is called in place of each while it is set."""

    def __init__(self, monkeypatch):
        self.attempts, self.failure = 0, None
        opening = Tiny._open

        def counted(adapter, driver, read_only):
            self.attempts += 1
            return self.failure() if self.failure else opening(adapter, driver, read_only)

        monkeypatch.setattr(Tiny, "_open", counted)
        monkeypatch.setattr(Tiny, "_worth_retrying", lambda *_: 1)

    def refuse(self):
        def failure():
            raise ConnectionRefusedError("refused")

        self.attempts, self.failure = 0, failure


@pytest.fixture
def server(monkeypatch):
    return Server(monkeypatch)


@pytest.fixture
def project(make_project, tmp_path):
    def make(files=()):
        output = {"type": "tiny", "path": str(tmp_path / "w.duckdb"), "database": "w", "schema": "s"}
        outputs = {"dev": output | {"threads": 4}, "other": output | {"schema": "other"}}
        profile = yaml.safe_dump({"shop": {"target": "dev", "outputs": outputs}})
        hook = (
            "name: shop\nprofile: shop\n"
            "on-run-start: ['create table if not exists s.events as select 1 as id, 2 as amount']"
        )
        return make_project({**FILES, "profiles.yml": profile, "dbt_project.yml": hook, **dict(files)})

    return make


def compile_all(session, **flags):
    run = session.start(Request("compile", **flags))
    warnings = [event.problem for event in run if isinstance(event, Warned)]
    return {result.unique_id.split(".")[2]: result for result in run.wait().results}, warnings


def kinds(compiled):
    return [assumption.kind for assumption in compiled.assumptions]


def test_compile_tries_once_says_so_once_and_marks_what_is_not_exact(project, server):
    server.refuse()
    root = project({"models/broken.sql": "{{ 1 / 0 if execute }}"})
    results, warnings = compile_all(Session(root))
    assert server.attempts == 1
    assert [warning.message for warning in warnings] == [
        "Working offline. Could not connect to tiny: refused"
    ]
    assert results["broken"].status == "error"
    assert results["plain"].compiled_sql == 'select id, amount * 2 as doubled from "w"."s"."events"'
    assert kinds(results["growing"]) == ["first build"] and "max(id)" not in results["growing"].compiled_sql
    written = (root / "target/compiled/shop/models/asks.sql").read_text().splitlines()
    assert written[0].startswith("-- Compiled offline")
    assert written[1:] == ["--   the answer to a query is unknown", "select __unknown__ as n"]
    manifest = json.loads((root / "target/manifest.json").read_text())
    assert manifest["nodes"]["model.shop.asks"]["compiled_code"].startswith("-- Compiled offline")


def test_a_server_that_never_answers_is_given_up(project, server, monkeypatch):
    monkeypatch.setattr(reachability, "LIMIT_SECONDS", 0.2)
    never = threading.Event()
    server.failure = lambda: never.wait(60)
    session = Session(project())
    began = time.monotonic()
    results, [warning] = compile_all(session)
    session.lineage("growing", "id")
    assert "no answer within" in warning.message and results["asks"].status == "success"
    assert server.attempts == 1 and time.monotonic() - began < 30


def test_a_failure_stands_until_a_connection_is_asked_for(project, server):
    server.refuse()
    session = Session(project())
    assert kinds(session.compile("asks")) == ["answer"]
    server.failure = None
    assert kinds(session.compile("asks")) == ["answer"] and "refused" in session.why_offline.message
    session.check_connection()
    assert session.compile("asks").sql == "select 7 as n" and session.why_offline is None


def test_freshness_stops_at_a_server_that_does_not_answer(project, server):
    config = "{loaded_at_field: at, freshness: {warn_after: {count: 1, period: day}}}"
    sources = f"sources: [{{name: raw, config: {config}, tables: [{{name: events}}, {{name: users}}]}}]"
    files = {"models/sources.yml": sources, "dbt_project.yml": "name: shop\nprofile: shop"}
    session = Session(project(files))
    server.refuse()
    finished = session.run("freshness")
    assert "Could not connect" in finished.error.message
    assert (list(finished.results), server.attempts) == ([], 2)  # the profile asks for one retry


def test_a_build_never_takes_offline_sql(project, server):
    server.refuse()
    session = Session(project())
    compile_all(session)
    refused = session.run("build")
    assert "Could not connect" in refused.error.message and not refused.results
    server.failure = None
    assert session.run("build").success
    assert session.query("select n from {{ ref('asks') }}").data == [(7,)]


@pytest.mark.parametrize("call", ["preview", "ctes"])
def test_rows_need_the_warehouse(project, server, call):
    server.refuse()
    with pytest.raises(Offline, match="refused"):
        getattr(Session(project()), call)("asks")
    assert server.attempts == 1


def test_only_a_request_for_rows_opens_a_browser(project, server, monkeypatch):
    monkeypatch.setattr(Tiny, "interactive_sign_in", lambda _: "a browser")
    session = Session(project())
    _, [warning] = compile_all(session)
    session.lineage("plain", "doubled")
    assert "needs a browser" in warning.message and server.attempts == 0
    assert session.preview("asks").data == [(7,)]
    assert not session.compile("asks").assumptions


@pytest.mark.parametrize("flags", [{"warn_error": True}, {"introspect": False}])
def test_offline_can_be_made_an_error(project, server, flags):
    server.refuse()
    assert not Session(project()).run("compile", **flags).success


def test_what_a_macro_behind_adapter_assumes_is_marked(project, server):
    files = {
        "packages.yml": "packages: [{local: dbt_packages/other}]",
        "dbt_packages/other/dbt_project.yml": "name: other",
        "dbt_packages/other/macros/m.sql": (
            "{% macro get_columns_in_relation(relation) %}"
            "{{ return(dbt.default__get_columns_in_relation(relation)) }}{% endmacro %}"
            "{% macro list_schemas(database) %}{{ return(run_query('select 1')) }}{% endmacro %}"
        ),
        "models/columns.sql": listing("source('raw', 'users')"),
        "models/schemas.sql": "select '{{ adapter.list_schemas(target.database) | join }}' as name",
    }
    session = Session(project(files))
    server.refuse()
    for name, kind in (("columns", "columns"), ("schemas", "answer")):
        assert [each.kind for each in session.compile(f"model.shop.{name}").assumptions] == [kind]


def test_a_child_is_marked_for_its_ephemeral_parent(project, server):
    server.refuse()
    inlined = "{{ config(materialized='ephemeral') }}\n" + FILES["models/asks.sql"]
    children = dict.fromkeys(["models/a.sql", "models/b.sql"], "select n\nfrom {{ ref('inlined') }}")
    session = Session(project({"models/inlined.sql": inlined, **children}))
    results, _ = compile_all(session)
    assert kinds(results["a"]) == kinds(results["b"]) == ["answer"]
    compiled = session.compile("a")
    assert compiled.origin(len(compiled.sql.splitlines())) == ("models/a.sql", 2)


@pytest.mark.parametrize(
    ("template", "sql"),
    [
        ("{% for row in answer.rows %}{{ row['name'] | upper }},{% endfor %}", "__UNKNOWN__,"),
        ("{{ answer.columns[0].values() | join(', ') }}", "__unknown__"),
        ("{{ answer[0][0] * 24 - 1 }} {{ answer[0][0].strftime('%Y') }}", "__unknown__ __unknown__"),
        ("{% for key, value in answer.rows[0].items() %}{{ key }}{% endfor %}", "__unknown__"),
        ("{% if answer | length > 0 and answer[0][0] > 0 %}some{% endif %}", "some"),
        ("{% call statement('s', true) %}q{% endcall %}{{ load_result('s')['data'][0][0] }}", "__unknown__"),
        ("{{ adapter.execute('q', fetch=true)[1].rows[0][0] }}", "__unknown__"),
        ("{{ adapter.commit() }}{{ adapter.list_relations('w', 's')[0].identifier }}", "__unknown__"),
        ("{{ list_schemas('w').rows[0][0] }} {{ adapter.list_schemas('w')[0] }}", "__unknown__ __unknown__"),
        ("{{ adapter.get_column_schema_from_query('q')[0].name }}", "__unknown__"),
    ],
)
def test_an_unknown_answer_takes_what_templates_do_with_one(project, template, sql):
    code = "{% if execute %}{% set answer = run_query('q') %}" + template + "{% endif %}"
    assert Session(project({"models/m.sql": code})).compile("m", offline=True, assume=True).body == sql


@pytest.mark.parametrize(
    ("parent", "columns", "kind"),
    [
        ("select * from {{ ref('plain') }}", "id, doubled, ", "inferred columns"),
        ("select * exclude (sku) from {{ ref('stock') }}", "count, ", "inferred columns"),
        ("select *, 1 as extra from {{ source('raw', 'users') }}", "", "columns"),
        ("select id, count(*) from {{ ref('plain') }} group by 1", "", "columns"),
        ("select 1 as n_{{ run_query('q')[0][0] if execute }}", "", "columns"),
        (listing("source('raw', 'users')"), "", "columns"),
    ],
)
def test_columns_are_inferred_only_if_all_are_known(project, parent, columns, kind):
    session = Session(project({"models/parent.sql": parent, "models/m.sql": listing("ref('parent')")}))
    compiled = session.compile("m", offline=True, assume=True)
    assert compiled.body.startswith(f"select {columns} 1 as one") and kinds(compiled) == [kind]


@pytest.mark.parametrize("seen_by", ["build", "lineage", "catalog", "cached catalog"])
def test_columns_that_were_seen_serve_later(project, server, seen_by):
    root = project({"models/m.sql": listing("source('raw', 'events')")})
    online = Session(root)
    assert online.run("build", select="m" if seen_by == "build" else "plain").success
    assert bool(list(root.glob("target/minidbt/columns-*"))) == (seen_by == "build")
    if seen_by == "lineage":
        online.lineage("plain", "id")
    elif seen_by != "build":
        online.generate_docs()
        [unwanted] = root.glob("target/minidbt/columns-*" if seen_by == "catalog" else "target/catalog.json")
        unwanted.write_text("{damaged")
    server.refuse()
    session = Session(root)
    compiled = session.compile("m")
    assert compiled.body.startswith("select id, amount, ") and kinds(compiled) == ["seen columns"]
    assert session.column_names("source.shop.raw.events") == ["id", "amount"]
    of_other_target = kinds(Session(root, target="other").compile("m"))
    assert of_other_target == ["seen columns" if seen_by == "catalog" else "columns"]


def links(found):
    return [f"{link.unique_id.rpartition('.')[2]}.{link.column}" for link in found]


def test_lineage_passes_through_a_star_over_unknown_columns(project, server):
    server.refuse()
    files = {
        "models/staged.sql": "with u as (select * from {{ source('raw', 'users') }}) select *, 1 as k from u",
        "models/named.sql": "select upper(name) as shout from {{ ref('staged') }}",
    }
    session = Session(project(files))
    found = session.lineage("named", "shout")
    assert (links(found.upstream), found.gaps) == (["staged.name", "users.name"], ())
    assert links(session.lineage("source.shop.raw.users", "name").downstream) == [
        "staged.name",
        "named.shout",
    ]
    assert [each.column for each in session.column_sources("staged")] == ["k", "*"]
    assert server.attempts == 1


@pytest.mark.parametrize(
    ("sql", "upstream", "gap"),
    [
        ("select x from EVENTS e join USERS u on true", [], "whether x is in raw.events or raw.users"),
        ("select u.x from EVENTS e join USERS u on true", ["users.x"], None),
        ("select x from {{ ref('plain') }} join USERS u on true", ["users.x"], None),
        ("select x from (select * from EVENTS union all from USERS)", ["events.x", "users.x"], "by name"),
        ("select x from {{ ref('broken') }}", ["broken.x"], "broken: ZeroDivisionError"),
        ("select x from USERS, unnest(tags) as t (tag)", ["users.x"], None),
        ("select tag as x from USERS, unnest(tags) as t (tag)", ["users.tags"], None),
        ("with c (x) as (select id from EVENTS) select x from c, USERS", ["events.id"], None),
    ],
)
def test_lineage_says_where_it_cannot_go_on(project, server, sql, upstream, gap):
    server.refuse()
    sql = sql.replace("EVENTS", "{{ source('raw', 'events') }}").replace(
        "USERS", "{{ source('raw', 'users') }}"
    )
    session = Session(project({"models/m.sql": sql, "models/broken.sql": "{{ 1 / 0 if execute }}"}))
    found = session.lineage("m", "x")
    assert links(found.upstream) == upstream
    assert [gap in each for each in found.gaps] == ([True] if gap else [])


def test_the_commands_say_once_that_they_are_offline(project, run_minidbt):
    root = project()
    profile = root / "profiles.yml"
    profile.write_text(profile.read_text().replace("w.duckdb", "no/folder/w.duckdb"))
    for line in ("compile -s asks growing", "lineage plain", "lineage plain doubled"):
        done = run_minidbt(root, line)
        assert done.returncode == 0 and done.stderr.count("Could not connect") == 1, line
        insisting = run_minidbt(root, f"{line} --connect")
        assert insisting.returncode == 2 and not insisting.stdout
    assert "1 with parts unknown" in run_minidbt(root, "compile").stderr
    for line in ("docs generate", "show -s asks", "build"):
        done = run_minidbt(root, line)
        assert done.returncode == 2 and (done.stdout + done.stderr).count("Could not connect") == 1, line
