"""dbt-core and minidbt take turns on one database, which must end as if dbt had made every run."""

import os

import pytest

from tests.support.commands import environment, program
from tests.support.databases import execute_script, relations

pytestmark = pytest.mark.reference

FILES = {
    "macros/clock.sql": "{% macro duckdb__snapshot_get_time() %}timestamp '{{ var('now') }}'{% endmacro %}",
    "models/props.yml": "sources: [{name: app, schema: main, tables: [{name: seats}]}]",
    "models/merged.sql": "{{ config(materialized='incremental', incremental_strategy='merge',"
    " unique_key='id', on_schema_change='append_new_columns') }} from seats",
    "snapshots/all.yml": """
snapshots:
  - name: by_time
    relation: source('app', 'seats')
    config: {unique_key: id, strategy: timestamp, updated_at: seen, hard_deletes: invalidate}
  - name: by_check
    relation: source('app', 'seats')
    config: {unique_key: [id, hall], strategy: check, check_cols: all, hard_deletes: new_record}
  - name: renamed
    relation: source('app', 'seats')
    config:
      unique_key: id
      strategy: timestamp
      updated_at: seen
      hard_deletes: new_record
      dbt_valid_to_current: timestamp '9999-12-31'
      snapshot_meta_column_names: {dbt_valid_to: ends, dbt_scd_id: version, dbt_is_deleted: gone}
""",
}
CHANGES = (
    "create table seats as select n::int as id, 'a' as hall, 'free' as holder, timestamp '2024-01-01' as seen"
    " from range(4) t(n)",
    "update seats set holder = null, seen = '2024-02-01' where id = 0; delete from seats where id = 1",
    "alter table seats add column fee int; insert into seats values (1, 'a', 'back', '2024-03-01', 5);"
    " update seats set holder = 'sold', seen = '2024-03-01' where id = 0; delete from seats where id = 2",
)


def test_history_carries_on_whichever_tool_wrote_it(make_project, forked_minidbt):
    dbt = program(os.environ["DBT"])

    def built_by(*tools):
        folder = make_project(FILES)
        for month, (change, tool) in enumerate(zip(CHANGES, tools, strict=True), 1):
            execute_script(folder / "shop.duckdb", change)
            ran = tool(["build", "--vars", f"now: 2024-0{month}-15"], folder, environment(folder))
            assert ran.returncode == 0, ran.stdout
        return relations(folder)

    expected = built_by(dbt, dbt, dbt)
    assert built_by(dbt, forked_minidbt, dbt) == expected
    assert built_by(forked_minidbt, dbt, forked_minidbt) == expected
