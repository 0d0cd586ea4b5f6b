"""The word-level scans that tell what SQL reads and writes."""

import pytest

from minidbt.adapters.sql_reads import CLOCK, DUCKDB_LEXER, RANDOM, SQLITE_LEXER, scan_reads
from minidbt.adapters.sql_writes import scan_writes


@pytest.mark.parametrize(
    ("sql", "tables"),
    [
        (
            'select a, b from "D"."S"."T ""x""" t, u join v on t.a = v.a, w where c in (1, 2)',
            {'d.s.t "x"', *"uvw"},
        ),
        ("with t as (select * from t), u(a) as materialized (from t) select a, b from u, v", set("tv")),
        ("select (with t as (select 1) select * from t), a from t", set("t")),
        ("with a as (from b), b as (from a) from b", set("b")),
        ("with recursive n as (select 1 union all select * from n) from n", set()),
        ("from (t join (u cross join v) using (a, b)), lateral (select * from w)", set("tuvw")),
        ("select extract(year from d), trim(both from (from t)), a is not distinct from b from u", set("tu")),
        ("select distinct from t", set("t")),
        ("select 'from x', $q$ from ' y $q$, e'\\' from z' from t -- from a\n/* from b */", set("t")),
        ("from (values (1), (2)) x(a), t order by a desc, b", set("t")),
        ("pivot t on a using sum(b), max(c)", set("t")),
        ("with c as (from u) unpivot t on a, b", set("tu")),
        ("select * from (describe t), (summarize select a from u) union all table v", set("tuv")),
        ("from t pivot (sum(a) for b in (1, 2)), x: u", set("tu")),
        ("from t join u on [a, b] = {'k': 1, 'l': 2}, v, unnest(l) with ordinality, w", set("tuvw")),
        ("CREATE VIEW v AS WITH c AS (SELECT a FROM s . t) SELECT a, b FROM c;", {"s.t"}),
        ("select a from t as window, u window w as (order by a), x as ()", set("tu")),
    ],
)
def test_tables_read(sql, tables):
    reads = scan_reads(DUCKDB_LEXER, sql)
    assert ({".".join(name) for name in reads.tables}, reads.doubt) == (tables, None)


def test_sqlite_spellings():
    reads = scan_reads(SQLITE_LEXER, "select [it's] from [a b], `c` where x in d")
    assert (reads.tables, reads.possible_tables) == ({("a b",), ("c",)}, {("d",)})


def test_files_and_functions():
    sql = (
        "select a.Lower(), m(1) from 'A.csv', read_csv(['b''.csv', 'c*'], header = true), glob('x'), range(3)"
    )
    reads = scan_reads(DUCKDB_LEXER, sql)
    assert (reads.files, reads.table_functions) == ({"A.csv", "b'.csv", "c*"}, {"glob"})
    assert {"lower", "m"} <= reads.functions


@pytest.mark.parametrize(
    ("sql", "doubt"),
    [
        ("select CURRENT_DATE", CLOCK),
        ("from t using sample 3", RANDOM),
        ("from read_csv('a' || '.csv')", "computes"),
        ("from s./**/t", "cannot be followed"),
        ("select /* /* */ ' */ from t --'", "comment"),
    ],
)
def test_doubts(sql, doubt):
    assert doubt in scan_reads(DUCKDB_LEXER, sql).doubt


@pytest.mark.parametrize(
    ("sql", "writes"),
    [
        ("select * replace (1 as a), replace(a, 'x', 'y'), 'delete from t' from t; commit", ""),
        ('create or replace table "d"."s"."t" as (\nselect 1)', "relation d.s.t"),
        (
            "-- x\nINSERT OR REPLACE INTO t SELECT 1; delete from s.u; update v set a = 1",
            "rows t, rows s.u, rows v",
        ),
        ("with x as (delete from t returning a) insert into u from x", "rows t, rows u"),
        ("alter table s.a rename to b; drop view if exists c", "relation s.a, relation s.b, relation c"),
        ("copy t to 'x'; copy (from t) to 'x'; copy u (a) from 'x'", "rows u"),
        ("create temp table t (a int); create macro m(a) as a", "temporary t, function m"),
        ("create schema if not exists s; set threads = 2; comment on table t is 'x'", ""),
        ("drop schema s cascade; create type mood as enum ('a')", "database, database"),
        ("update ignore set a = 1", "database"),
        ("set timezone = 'UTC'; use other; call anything()", "session, session, session"),
    ],
)
def test_writes(sql, writes):
    found = scan_writes(DUCKDB_LEXER, sql)
    assert ", ".join(f"{kind} {'.'.join(name)}".strip() for kind, name in found) == writes
