"""What the engines report that SQL reads, calls and writes."""

import pytest

from minidbt.adapters.base.sql_effects import CLOCK, RANDOM
from minidbt.adapters.duckdb.writes import scan_writes
from tests.warehouses.targets import adapter_for

SQLITE_TABLES = """
create table t (a, b); create table u (a, c); create table "a b" (x); create table d (x);
create view ones as select 1 as a from t; create table other.t (a); create table other.far (a);
"""


@pytest.fixture(scope="module")
def duckdb():
    adapter = adapter_for({"type": "duckdb"})
    with adapter.connection() as connection:
        evidence = adapter.evidence()
        evidence.watch(connection)
        yield evidence, connection


@pytest.fixture
def sqlite(tmp_path):
    files = {"main": str(tmp_path / "main.db"), "other": str(tmp_path / "other.db")}
    adapter = adapter_for({"type": "sqlite", "schemas_and_paths": files})
    with adapter.connection() as connection:
        connection.execute(SQLITE_TABLES)
        evidence = adapter.evidence()
        evidence.take_writes(connection)
        yield evidence, connection


def reads_of(engine, sql):
    evidence, connection = engine
    return evidence.reads(connection, sql)


def tables(reads):
    return {".".join(name) for name in reads.tables}


def rerun_reasons(engine, sql):
    evidence, connection = engine
    reads, callables = evidence.reads(connection, sql), evidence.callables(connection)
    return set(filter(None, [reads.rerun_reason, *map(callables.rerun_reason_for, reads.calls)]))


def shown(writes):
    return ", ".join(f"{kind} {'.'.join(name)}".strip() for kind, name in writes)


@pytest.mark.parametrize(
    ("sql", "read"),
    [
        ("select cents / 100. from t", set("t")),
        ("select 1e3from t union all select 1.from s./**/u", {"t", "s.u"}),
        ("select /* /* */ ' */ 1 from t --'", set("t")),
        (
            'select a, b from "D"."S"."T ""x""" t, u join v on t.a = v.a, w where c in (1, 2)',
            {'D.S.T "x"', *"uvw"},
        ),
        ("with t as (select * from t), u(a) as materialized (from t) select a, b from u, v", set("tv")),
        ("select (with t as (select 1) select * from t), a from t", set("t")),
        ("with a as (from b), b as (from a) from B", set("b")),
        ('with "É" as (select 1) from "é"', {"é"}),
        ("with recursive n as (select 1 union all select * from n) from n", set()),
        ("with recursive n as (from n union all from n), m as (from m) from n", set("nm")),
        ("from (t join (u cross join v) using (a, b)), lateral (select * from w)", set("tuvw")),
        ("select extract(year from d), trim(both from (from t)), a is not distinct from b from u", set("tu")),
        ("select 'from x', $q$ from ' y $q$, e'\\' from z' from t -- from a\n/* from b */", set("t")),
        ("from (values (1), ((from u))) x(a), t order by (from v) desc limit (from w)", set("tuvw")),
        ("with c as (from u) unpivot t on a, b", set("tu")),
        ("from t pivot (sum(a) for b in (1, 2)), x: u union all table v", set("tuv")),
        ("from t join u on [a, b] = {'k': 1, 'l': 2}, v, unnest(l) with ordinality, w", set("tuvw")),
        ("select * replace ((from u) as a), sum(a) filter (a in (from v)) over (order by (from w)) from t",
         set("tuvw")),
        # The same shape twice, and names that only look like tables.
        ('from "d"."s"."a" join "d"."s"."b" using (id)', {"d.s.a", "d.s.b"}),
        ('from "d"."s"."c" join "d"."s"."c" using (id)', {"d.s.c"}),
        ("""select '"d"."s"."a"', "s"."b"."c" from "d"."s"."b" """, {"d.s.b"}),
    ],
)  # fmt: skip
def test_tables_that_duckdb_reads(duckdb, sql, read):
    reads = reads_of(duckdb, sql)
    assert (tables(reads), reads.rerun_reason) == (read, None)


def test_files_that_duckdb_reads(duckdb):
    reads = reads_of(duckdb, "from 'A.csv', read_csv(['b''.csv', $$c*$$], header = true), read_json(e'd')")
    assert (reads.tables, set(reads.files), reads.rerun_reason) == (
        (("A.csv",),),
        {"b'.csv", "c*", "d"},
        None,
    )


@pytest.mark.parametrize(
    ("sql", "rerun_reason"),
    [
        ("select CURRENT_DATE", CLOCK),
        ("select current_date.year()", CLOCK),
        ('select "now"()', CLOCK),
        ("select ago(interval 1 day)", CLOCK),
        ("select age(timestamp '2020-01-01')", CLOCK),
        ("select pg_postmaster_start_time()", CLOCK),
        ("from t using sample 3", RANDOM),
        ("from t tablesample 10%", RANDOM),
        ("select [1].apply(lambda x: x + random())", RANDOM),
        ("from range(uuidv7().hash()::int)", RANDOM),
        ("select getvariable('x')", "getvariable"),
        ("select pg_get_viewdef(1)", "pg_get_viewdef"),
        ("select not_loaded_yet(1)", "not_loaded_yet"),
        ("from glob('*')", "glob"),
        ("from read_csv('a.csv', store_rejects = true)", "rejected"),
        ("from query_table('t')", "query_table"),
        ("from histogram(t, a)", "histogram"),
        ("from read_csv('a' || '.csv')", "computes"),
        ("from (describe t)", "catalog"),
        ("with gone as (delete from t returning a) from gone", "it writes"),
        ("with out as (copy t to 'x.csv') select 1", "it writes"),
        ("pivot t on a using sum(b)", "cannot tell"),
        ("select from from", "cannot tell"),
    ],
)
def test_what_duckdb_cannot_vouch_for(duckdb, sql, rerun_reason):
    (found,) = rerun_reasons(duckdb, sql)
    assert rerun_reason in found


def test_ordinary_duckdb_functions_are_stable(duckdb):
    sql = """
        select year(d), d + interval 1 day, date_trunc('month', d), d at time zone 'UTC', age(d, e), count(*),
            if(a, 1, error('no')), nullif(a, b), list_sum([1]), unnest(l), histogram(a), a like 'x',
            a.lower(), row_number() over (), lag(a) over (), a[1:2], {'k': 1}.k, try(a::int), a->>'k',
            'a' collate nocase
        from t, range(3), generate_series(1, 2) group by all order by all limit 10%
    """
    assert rerun_reasons(duckdb, sql) == set()


@pytest.mark.parametrize(
    ("sql", "writes"),
    [
        ("select * replace (1 as a), replace(a, 'x', 'y'), 'delete from t' from t; commit", ""),
        ("with ads as (select max(copy), (delete), min(a) merge, 1 from t) from ads", ""),
        ('create or replace table "d"."s"."t" as (\nselect 1)', "relation d.s.t"),
        (
            "-- x\nINSERT OR REPLACE INTO t SELECT 1; delete from s./* /* */ */u; update v set a = 1",
            "rows t, rows s.u, rows v",
        ),
        ("select 1.;truncate table t; update ignore set a = 1", "rows t, rows ignore"),
        ("with x as (delete from t returning a) insert into u from x", "rows t, rows u"),
        ("create table a as (with x as (update t set a = 1 returning a) from x)", "relation a, rows t"),
        ("select 'é'; merge into \"é\" using u on true when matched then delete", "rows é"),
        ("alter table s.a rename to b; drop view if exists c", "relation s.a, relation s.b, relation c"),
        ("copy t to 'x'; copy (from t) to 'x'; copy u (a) from 'x'", "file, file, rows u"),
        ("create temp table t (a int); create macro m(a) as a", "temporary t, function m"),
        ("create schema if not exists s; set threads = 2", ""),
        ("create index i on t (a); drop index i", "rows t, index"),
        ("comment on table t is 'x'; comment on column s.u.a is null", "comment t, comment s.u"),
        ("drop schema s cascade; create type mood as enum ('a')", "database, database"),
        ("insert into 't' values (1); insert into e't' values (1)", "database, database"),
        ("set timezone = 'UTC'; use other; call anything()", "session, session, session"),
    ],
)
def test_what_duckdb_writes(sql, writes):
    assert shown(scan_writes(sql)) == writes


@pytest.mark.parametrize(
    ("sql", "read"),
    [
        ("select a / 100. from t", {"t"}),
        ("select x from [a b], `u` where a in d", {"a b", "u", "d"}),
        ("select 1 from 't' natural join main . 'u'", {"t", "main.u"}),
        ("select count(*) from ones join u using (a)", {"ones", "u"}),
        ("with t as (select * from main.t) select * from t", {"main.t"}),
        ("select * from other.t", {"other.t"}),
        ("select * from other.t as theirs, t", {"other.t", "main.t"}),
        ("select * from far, json_each('[1]')", {"far"}),
    ],
)
def test_tables_that_sqlite_reads(sqlite, sql, read):
    reads = reads_of(sqlite, sql)
    assert (tables(reads), reads.rerun_reason) == (read, None)


@pytest.mark.parametrize(
    ("sql", "rerun_reason"),
    [
        ("select current_timestamp", CLOCK),
        ("select julianday(a) from t", "clock"),
        ('select "strftime"("%s")', "clock"),
        ("select [random]()", RANDOM),
        ("select changes()", "changes"),
        ("select a from t natural join sqlite_master", "catalog"),
        ("select * from pragma_table_info('t')", "catalog"),
        ("select * from missing", "cannot tell"),
    ],
)
def test_what_sqlite_cannot_vouch_for(sqlite, sql, rerun_reason):
    (found,) = rerun_reasons(sqlite, sql)
    assert rerun_reason in found


def test_ordinary_sqlite_functions_are_stable(sqlite):
    sql = "select md5(a), count(*), max(a, b), a like 'x', iif(a, 1, 2), lag(a) over (), b ->> 'k' from t"
    assert rerun_reasons(sqlite, sql) == set()


@pytest.mark.parametrize(
    ("sql", "writes"),
    [
        ("select 1; pragma table_info(t); pragma user_version", ""),
        ("replace into 't' values (1, 2); update or ignore [a b] set x = 1", "rows main.t, rows main.a b"),
        ("with n as (select 1) delete from `far`", "rows other.far"),
        ("create index i on t (a)", "rows main.t"),
        ("alter table u rename to v", "relation main.u, relation main.v"),
        ("alter table u rename to [v w]", "relation main.u, database"),
        ("create temp table t (a)", "temporary temp.t"),
        ("pragma case_sensitive_like = on", "session"),
    ],
)
def test_what_sqlite_writes(sqlite, sql, writes):
    evidence, connection = sqlite
    assert shown(evidence.writes_in(connection, sql)) == writes
    connection.execute(sql)
    assert shown(evidence.take_writes(connection)) == writes
