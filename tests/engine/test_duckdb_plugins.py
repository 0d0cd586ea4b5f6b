"""Plugins that are written for dbt-duckdb. They run in processes of their own, as each is imported once."""

import json
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
import yaml

from tests.support.projects import write_files

PLUGIN = """
import json
import threading
from dbt.adapters.duckdb.plugins import BasePlugin
from dbt.adapters.duckdb.utils import SourceConfig, TargetConfig

mine = threading.local()

def note(text):
    with open("trail.txt", "a") as trail:
        print(text, file=trail)

class Plugin(BasePlugin):
    def initialize(self, config):
        self.factor = config["factor"]
    def update_connection_config(self, creds, config):
        config["default_null_order"] = "nulls_first" if creds.schema == "main" else "nulls_last"
    def configure_connection(self, conn):
        conn.execute(f"create or replace macro scaled(n) as n * {self.factor}")
    def configure_cursor(self, cursor):
        cursor.execute("create temp macro half(n) as n // 2")
        mine.cursor = cursor
    def load(self, source: SourceConfig):
        note(f"load {source.table_name()} {list(source.columns)}")
        return mine.cursor.sql(f"select unnest({json.load(open(source['file']))}) as id")
    def store(self, target: TargetConfig):
        names = [column.column for column in target.column_list]
        note(f"store {target.relation.identifier} {names} {target.location.format} {target.config.get('to')}")
"""
SOURCES = """
sources:
- name: outside
  meta: {plugin: %s}
  tables: [{name: ids, meta: {file: ids.json}, columns: [{name: id, data_tests: [not_null]}]}]
"""
READS = "select id from {{ source('outside', 'ids') }}"


def profile(*plugins):
    output = {"type": "duckdb", "path": "shop.duckdb", "threads": 4, "module_paths": ["lib"]}
    return yaml.safe_dump(
        {"shop": {"target": "dev", "outputs": {"dev": output | {"plugins": list(plugins)}}}}
    )


def minidbt(root, *arguments):
    command = [Path(sys.executable).with_name("minidbt"), *arguments]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)
    assert "Traceback" not in done.stderr
    return done.returncode, done.stdout + done.stderr


def test_every_hook_is_called_and_a_source_is_loaded_once_in_each_run(make_project):
    external = "{{ config(materialized='external', location='b.csv', plugin='mine', to='there') }}"
    files = {
        "profiles.yml": profile({"module": "extras", "alias": "mine", "config": {"factor": 10}}),
        "lib/extras.py": PLUGIN,
        "ids.json": "[1, 2]",
        "models/s.yml": SOURCES % "mine",
        "models/a.sql": "{{ config(materialized='table') }} select half(scaled(id)) as id,"
        f" current_setting('default_null_order') as nulls from ({READS})",
        "models/b.sql": external + READS,
    }
    root = make_project(files)
    assert minidbt(root, "build")[0] == 0
    assert (root / "trail.txt").read_text().splitlines() == [
        "load shop.outside.ids ['id']",
        "store b ['id'] csv there",
    ]
    write_files(root, {"ids.json": "[3]"})
    assert minidbt(root, "build")[0] == 0
    with duckdb.connect(root / "shop.duckdb") as database:
        assert database.execute("select id, lower(nulls) from a").fetchall() == [(15, "nulls_first")]
    code, output = minidbt(
        root, "show", "-q", "--output", "json", "--inline", f"select half(scaled(id)) n from ({READS})"
    )
    assert (code, json.loads(output)["show"]) == (0, [{"n": 15}])
    assert (root / "trail.txt").read_text().count("load") == 2


def test_a_built_in_plugin_is_refused_only_where_it_is_used(make_project):
    files = {
        "profiles.yml": profile({"module": "excel"}),
        "models/s.yml": SOURCES % "excel",
        "models/a.sql": READS,
        "models/b.sql": "{{ config(materialized='external', plugin='excel') }} select 1 as id",
        "models/other.sql": "select 1 as id",
    }
    root = make_project(files)
    assert minidbt(root, "compile")[0] == 0
    assert minidbt(root, "build", "-s", "other")[0] == 0
    for model in ("a", "b"):
        code, output = minidbt(root, "run", "-s", model)
        assert (code, "plugin 'excel'" in output) == (1, True)
    assert not list(root.glob("*.parquet"))


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("\nraise ValueError('no luck')", "extras.py:2"),
        ("def (", "extras.py:1"),
        ("import no_such_library", "No module named 'no_such_library'"),
        ("", "has no attribute 'Plugin'"),
    ],
)
def test_a_broken_plugin_lets_the_project_open_and_is_named_on_connecting(make_project, code, said):
    files = {"profiles.yml": profile({"module": "extras"}), "lib/extras.py": code, "models/a.sql": "select 1"}
    root = make_project(files)
    assert minidbt(root, "parse")[0] == 0
    status, output = minidbt(root, "run")
    assert status != 0
    assert said in output
