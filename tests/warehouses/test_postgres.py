"""What only PostgreSQL has: views that are bound to their tables, roles and indexes."""

import pytest

from minidbt.errors import DatabaseError
from tests.warehouses.targets import only
from tests.warehouses.test_projects import model

pytestmark = pytest.mark.warehouse
postgres = only("postgres")


def table(sql, **config):
    return model(sql, materialized="table", **config)


def new_role(warehouse, name):
    role = f"{warehouse.adapter.schema}_{name}"
    warehouse.execute(f"create role {role} login; grant all on schema {warehouse.adapter.schema} to {role}")
    return role


def grants(warehouse, name):
    with warehouse.adapter.connection() as connection:
        return warehouse.adapter.grants(connection, warehouse.relation(name))


def indexes(warehouse):
    where = f"schemaname = '{warehouse.adapter.schema}'"
    rows = warehouse.execute(f"select indexdef from pg_indexes where {where}")
    return sorted(definition.split("USING ")[1] for (definition,) in rows)


@postgres
@pytest.mark.parametrize("kind", ["table", "view"])
@pytest.mark.parametrize("new_id", ["2", "2::bigint"])
def test_others_views_survive_a_rebuild_with_what_they_had(warehouse, kind, new_id):
    warehouse.build(table("select 1 as id"))
    reader, stranger = new_role(warehouse, "reader"), new_role(warehouse, "stranger")
    warehouse.execute(
        "create view {report} with (security_barrier) as select id from {m};"
        "create view {summary} as select sum(id) as total from {report};"
        f"grant select on {{report}} to {reader}; comment on column {{report}}.id is 'Key';"
        f"alter view {{summary}} owner to {reader};"
        f"alter default privileges in schema {warehouse.adapter.schema} grant select on tables to {stranger}"
    )
    warehouse.build(model(f"select {new_id} as id, 0 as more", materialized=kind))
    assert (warehouse.rows("summary"), grants(warehouse, "report")) == ([(2,)], {"select": [reader]})
    assert warehouse.execute(
        "select col_description(r.oid, 1), r.reloptions, s.relowner::regrole::text "
        "from pg_class r, pg_class s where r.oid = '{report}'::regclass and s.oid = '{summary}'::regclass"
    ) == [("Key", ["security_barrier=true"], reader)]


@postgres
def test_a_materialized_view_of_others_survives_with_its_index(warehouse):
    warehouse.build(table("select 1 as id"))
    warehouse.execute("create materialized view {kept} as select id from {m}; create index on {kept} (id)")
    warehouse.build(table("select 2 as id"))
    assert (warehouse.rows("kept"), indexes(warehouse)) == ([(2,)], ["btree (id)"])


@postgres
def test_a_view_of_others_that_no_longer_fits_stops_the_rebuild(warehouse):
    warehouse.build(table("select 1 as id"))
    warehouse.execute("create view {report} as select id from {m}")
    warehouse.write(table("select 2 as renamed"))
    assert "report" in warehouse.attempt()["m"].error.message
    assert (warehouse.rows("report"), warehouse.kinds()) == ([(1,)], {"m": "table", "report": "view"})


@postgres
def test_an_own_view_that_no_longer_fits_is_built_again(warehouse):
    warehouse.build(table("select 1 as id") | {"models/v.sql": "select * from {{ ref('m') }}"})
    warehouse.build(table("select 2 as renamed"))
    assert warehouse.rows("v", "renamed") == [(2,)]


@postgres
def test_a_view_that_this_role_cannot_alter_sees_the_new_rows(warehouse):
    warehouse.write_profile("shop", user=new_role(warehouse, "builder"))
    indexed = {"indexes": [{"columns": ["id"]}]}
    warehouse.build(table("select 1 as id", **indexed))
    warehouse.execute("create view {report} as select id from {m}")
    warehouse.build(table("select 2 as id", **indexed))
    assert (warehouse.rows("report"), indexes(warehouse)) == ([(2,)], ["btree (id)"])
    warehouse.write(table("select 3 as id, 4 as more"))
    assert "owner" in warehouse.attempt()["m"].error.message
    assert warehouse.rows("report") == [(2,)]


@postgres
def test_a_foreign_key_of_others_still_holds(warehouse):
    unique = {"post_hook": "create unique index on {{ this }} (id)"}
    warehouse.build(table("select 1 as id", **unique))
    warehouse.execute("create table {orders} (id int references {m} (id)); insert into {orders} values (1)")
    warehouse.write(table("select 2 as id", **unique))
    assert "foreign key" in warehouse.attempt()["m"].error.message
    assert warehouse.rows("m") == [(1,)]


@postgres
def test_tables_under_the_same_views_are_rebuilt_side_by_side(warehouse):
    files = {
        f"models/t{n}.sql": "{{ config(materialized='table') }} select {{ var('n', 1) }} as id"
        for n in range(12)
    }
    warehouse.build(files)
    union = " union all ".join(f"select id from {{t{n}}}" for n in range(12))
    warehouse.execute(f"create view {{report}} as {union}; create view {{other}} as {union}")
    for number in ("2", "3::bigint", "4"):
        warehouse.build({name: text.replace("{{ var('n', 1) }}", number) for name, text in files.items()})
    assert warehouse.rows("report") == [(4,)] * 12


@postgres
def test_a_macro_cannot_drop_the_views_of_others(warehouse):
    warehouse.build(table("select 1 as id"))
    warehouse.execute("create view {report} as select id from {m}")
    warehouse.write({"models/n.sql": "{% do adapter.drop_relation(ref('m')) %} select 1"})
    assert "report" in warehouse.attempt(select=("n",))["n"].error.message
    assert warehouse.rows("report") == [(1,)]


@postgres
def test_indexes_and_grants_follow_the_config(warehouse):
    first, second = new_role(warehouse, "first"), new_role(warehouse, "second")
    for kind in ("incremental", "materialized_view"):
        for role, column in ((first, "a"), (second, "b")):
            wanted = {"grants": {"select": [role]}, "indexes": [{"columns": [column], "type": "hash"}]}
            warehouse.build(model("select 1 as a, 2 as b", materialized=kind, **wanted))
            assert grants(warehouse, "m") == {"select": [role]}
        # An incremental model gets its indexes only when it is made anew.
        assert indexes(warehouse) == ["hash (a)" if kind == "incremental" else "hash (b)"]


@postgres
def test_a_lost_connection_fails_one_node_only(warehouse):
    warehouse.write(
        table("select pg_terminate_backend(pg_backend_pid())") | {"models/z.sql": "select 1 as id"}
    )
    results = warehouse.attempt(threads=1)
    assert "connection to the warehouse was lost" in results["m"].error.message
    assert warehouse.kinds() == {"z": "view"}


@postgres
def test_an_error_points_at_the_line_of_the_model(warehouse):
    warehouse.write(table("select\n  1 as a,\n  no_such_column"))
    assert warehouse.attempt()["m"].error.location == "models/m.sql:4"


@postgres
def test_a_name_that_would_be_cut_short_is_refused(warehouse):
    warehouse.build(table("select 1 as id", alias="a" * 63))
    warehouse.build(table("select 2 as id", alias="a" * 63))
    warehouse.write(table("select 3 as id", alias="a" * 64))
    assert "63 bytes" in warehouse.attempt()["m"].error.message


@postgres
def test_looking_writes_no_file(warehouse):
    with warehouse.adapter.connection(read_only=True) as connection:
        for sql in ("copy (select 1) to '/no/such/folder'", "select \"lo_export\"(1, '/no/such/folder')"):
            with pytest.raises(DatabaseError, match="read-only"):
                connection.execute(sql)
