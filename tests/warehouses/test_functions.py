"""User-defined functions on the servers. The emulators have none, so there only the SQL is checked."""

import shutil
from unittest.mock import MagicMock

import pytest
import yaml

from minidbt.adapters.base.connection import Reply
from minidbt.adapters.base.server import ServerAdapter
from minidbt.resources.rows import Rows
from minidbt.session import Session
from tests.support.projects import write_project
from tests.warehouses.targets import only, output

SIGNATURE = """
functions:
  - name: twice
    description: It's doubled.
    arguments: [{name: n, data_type: integer, default_value: 21}]
    returns: {data_type: integer}
"""
OVERLOADS = """
    overloads:
      - {defined_in: of_text, arguments: [{name: n, data_type: text}], returns: {data_type: text}}
      - {defined_in: of_two, arguments: [{name: a, data_type: integer}, {name: b, data_type: integer}]}
"""
SHOP = {
    "functions/twice.sql": "select n * 2;",
    "functions/functions.yml": SIGNATURE,
    "models/m.sql": "select {{ function('twice') }}(4) as a, {{ function('twice') }}() as b",
}
OVERLOADED = SHOP | {
    "functions/functions.yml": SIGNATURE + OVERLOADS,
    "functions/of_text.sql": "select n || '$$'",
    "functions/of_two.sql": "select (a + b) * 2",
}


@pytest.mark.warehouse
@only("duckdb", "postgres")
def test_a_function_is_created_and_replaced_under_a_view(warehouse):
    warehouse.build(OVERLOADED)
    assert warehouse.rows("m") == [(8, 42)]
    assert warehouse.execute("select {twice}('a'::text), {twice}(1, 2)") == [("a$$", 6)]
    warehouse.build({"functions/twice.sql": "select n * 3"}, select=["twice"])
    assert warehouse.rows("m") == [(12, 63)]


@pytest.mark.warehouse
@only("postgres")
def test_a_failed_overload_stops_no_other(warehouse):
    warehouse.write(OVERLOADED | {"functions/of_text.sql": "select\nmissing"})
    results = warehouse.attempt()
    assert (results["twice"].status, results["m"].status) == ("partial success", "skipped")
    assert (results["twice"].error.path, results["twice"].error.line) == ("functions/of_text.sql", 2)
    assert warehouse.execute("select {twice}(1), {twice}(1, 2)") == [(2, 6)]


@pytest.mark.warehouse
@only("postgres")
def test_volatility_comments_and_grants(warehouse):
    def build(grantee):
        config = f"volatility='stable', persist_docs={{'relation': true}}, grants={{'execute': '{grantee}'}}"
        warehouse.build(SHOP | {"functions/twice.sql": f"{{{{ config({config}) }}}} select n * 2"})

    build("pg_monitor")
    build("pg_read_all_stats")
    found = warehouse.execute(
        "select provolatile::text, obj_description(oid), array_to_string(proacl, ' ') from pg_proc "
        "where oid = '{twice}'::regproc"
    )
    assert found == [("s", "It's doubled.", "=X/postgres postgres=X/postgres pg_read_all_stats=X/postgres")]


@pytest.mark.warehouse
@only("duckdb", "postgres")
def test_a_function_is_deferred_until_this_target_has_it(warehouse):
    warehouse.build(SHOP)
    state = shutil.copytree(warehouse.root / "target", warehouse.root / "state")
    warehouse.write({"functions/twice.sql": "select n * 3"})
    warehouse.write_profile("shop", schema=f"{warehouse.adapter.schema}_dev")

    def value():
        session = Session(warehouse.root, profiles_dir=warehouse.root, state=state)
        assert not session.run("run", select=["m"], defer=True).results[0].failed
        return warehouse.execute(f"select a from {warehouse.adapter.schema}_dev.m")

    assert value() == [(8,)]
    warehouse.build(select=["twice"])
    assert value() == [(12,)]


PYTHON = "runtime_version='3.11', entry_point='main', packages=['numpy']"


@pytest.mark.parametrize(
    ("name", "suffix", "config", "expected"),
    [
        ("snowflake", "sql", "volatility='deterministic'",
         "FUNCTION shop.s.twice (n integer DEFAULT 21) RETURNS integer LANGUAGE SQL IMMUTABLE AS $$ BODY $$"),
        ("snowflake", "js", "",
         'FUNCTION shop.s.twice ("n" integer DEFAULT 21) RETURNS integer LANGUAGE JAVASCRIPT AS $$ BODY $$'),
        ("snowflake", "py", f"type='aggregate', {PYTHON}",
         "AGGREGATE FUNCTION shop.s.twice (n integer DEFAULT 21) RETURNS integer LANGUAGE PYTHON "
         "RUNTIME_VERSION = '3.11' HANDLER = 'main' PACKAGES = ('numpy') AS $$ BODY $$"),
        ("bigquery", "sql", "volatility='stable'",
         "FUNCTION `test-project`.`s`.`twice` (n integer) RETURNS integer AS ( BODY )"),
        ("bigquery", "js", "volatility='deterministic'",
         "FUNCTION `test-project`.`s`.`twice` (n integer) RETURNS integer DETERMINISTIC LANGUAGE js "
         "AS r''' BODY '''"),
        ("bigquery", "py", PYTHON,
         "FUNCTION `test-project`.`s`.`twice` (n integer) RETURNS integer LANGUAGE python "
         "OPTIONS(runtime_version = 'python-3.11', entry_point = 'main', packages = ['numpy']) "
         "AS r''' BODY '''"),
        ("trino", "sql", "volatility='deterministic'",
         'FUNCTION "lake"."s"."twice" (n integer) RETURNS integer DETERMINISTIC '
         "COMMENT 'It''s doubled.' RETURN BODY"),
    ],
)  # fmt: skip
def test_each_warehouse_gets_its_own_statement(tmp_path, monkeypatch, name, suffix, config, expected):
    files = {
        "profiles.yml": yaml.safe_dump({"shop": {"target": "dev", "outputs": {"dev": output(name, "s")}}}),
        "functions/functions.yml": SIGNATURE,
        f"functions/twice.{suffix}": f"{{{{ config({config}) }}}}BODY",
    }
    connection = MagicMock(lost=False, read_only=False)
    connection.start_node.return_value = None
    connection.execute.return_value = Reply(Rows())
    monkeypatch.setattr(ServerAdapter, "import_driver", lambda self: MagicMock())
    monkeypatch.setattr(ServerAdapter, "connect", lambda self, read_only=False: connection)
    monkeypatch.setattr("minidbt.runner.execution.create_schemas", lambda *arguments: None)
    (result,) = Session(write_project(tmp_path, files)).run("build").results
    assert result.error is None
    assert " ".join(result.executed_sql.split()) == f"CREATE OR REPLACE {expected}"
