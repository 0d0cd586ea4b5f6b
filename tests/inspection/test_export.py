import csv
import json
from datetime import date, datetime
from decimal import Decimal

import duckdb
import pytest

from minidbt.errors import DatabaseError, UsageError
from minidbt.session import Session

MANY = "with recursive n (i) as (select 1 union all select i + 1 from n where i < 10050) select {} from n"
TYPED = """select 1 as id, 12345678901234567890.125::decimal(30, 3) as amount, date '2024-02-29' as day,
true as flag, null::integer as gap, 'é' as word, [1, 2] as list, 'nan'::double as ratio, 2 as id"""


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def read_parquet(path):
    with duckdb.connect() as connection:
        table = connection.read_parquet(str(path))
        return list(map(str, table.types)), [
            dict(zip(table.columns, row, strict=True)) for row in table.fetchall()
        ]


def test_csv_defuses_formulas_and_spares_numbers(session, tmp_path):
    sql = """select '=1+1' as "=head", '@sum(a1)' as b, '-2+3' as c, ' +x' as d, -5 as e, '-1.5' as f,
    'a,"b"' as g, null as h"""
    assert session.export(sql, tmp_path / "out.csv") == 1
    assert read_csv(tmp_path / "out.csv") == [
        ["'=head", "b", "c", "d", "e", "f", "g", "h"],
        ["'=1+1", "'@sum(a1)", "'-2+3", "' +x", "-5", "-1.5", 'a,"b"', ""],
    ]


def test_csv_tells_null_from_empty_text(session, tmp_path):
    session.export("select null as a, '' as b, 'x\ny' as c", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes() == b'a,b,c\r\n,"","x\ny"\r\n'


def test_json_keeps_types_and_digits(duckdb_session, tmp_path):
    duckdb_session.export(TYPED, tmp_path / "out.json")
    assert json.loads((tmp_path / "out.json").read_bytes(), parse_float=Decimal) == [
        {
            "id": 1, "amount": Decimal("12345678901234567890.125"), "day": "2024-02-29", "flag": True,
            "gap": None, "word": "é", "list": [1, 2], "ratio": "nan", "id_1": 2,
        }
    ]  # fmt: skip


def test_parquet_keeps_types(duckdb_session, tmp_path):
    duckdb_session.export(TYPED, tmp_path / "out.parquet")
    types, (row,) = read_parquet(tmp_path / "out.parquet")
    assert types[:7] == ["BIGINT", "DECIMAL(38,3)", "DATE", "BOOLEAN", "INTEGER", "VARCHAR", "INTEGER[]"]
    assert (row["amount"], row["day"]) == (Decimal("12345678901234567890.125"), date(2024, 2, 29))
    assert (row["list"], row["id_1"]) == ([1, 2], 2)


def test_parquet_keeps_awkward_values_names_and_folders(duckdb_session, tmp_path):
    sql = """select 2::hugeint << 100 as "a ""b"" ?", '\\x00\\xff'::blob as bytes, '' as empty,
    timestamp '2024-01-02 03:04:05.6' as moment, {'k': ['x']} as nested, 'inf'::double as far"""
    duckdb_session.export(sql, tmp_path / "cells=[1]*" / "out.parquet")
    (tmp_path / "cells=[1]*" / "out.parquet").rename(tmp_path / "out.parquet")
    assert read_parquet(tmp_path / "out.parquet")[1] == [
        {
            'a "b" ?': 2**101, "bytes": b"\0\xff", "empty": "", "nested": {"k": ["x"]}, "far": float("inf"),
            "moment": datetime(2024, 1, 2, 3, 4, 5, 600000),
        }
    ]  # fmt: skip


def test_a_late_row_widens_a_parquet_column(make_project, tmp_path):
    late = "case when i = 10050 then {} else {} end".format
    sql = MANY.format(f"{late(0.5, 'i')} as a, {late(repr('x'), 'i')} as b, {late(7, 'null')} as c")
    Session(make_project({}, "sqlite")).export(sql, tmp_path / "out.parquet")
    rows = read_parquet(tmp_path / "out.parquet")[1]
    assert (rows[0], rows[-1]) == ({"a": 1.0, "b": "1", "c": None}, {"a": 0.5, "b": "x", "c": 7})


@pytest.mark.parametrize(("sql", "rows"), [(MANY.format("i"), 10050), ("select 1 as i where 1 = 0", 0)])
def test_every_row_is_written_in_each_format(session, tmp_path, sql, rows):
    out = tmp_path / "out"
    assert [session.export(sql, out / name) for name in ("a.csv", "a.json", "a.PARQUET")] == [rows] * 3
    assert len(read_csv(out / "a.csv")) == rows + 1
    assert len(json.loads((out / "a.json").read_bytes())) == rows
    assert len(read_parquet(out / "a.PARQUET")[1]) == rows
    assert len(list(out.iterdir())) == 3


def test_a_query_that_fails_late_leaves_the_old_file(duckdb_session, tmp_path):
    path = tmp_path / "out" / "a.csv"
    duckdb_session.export("select 1 as old", path)
    with pytest.raises(DatabaseError, match="late"):
        duckdb_session.export("select if(i = 30000, error('late'), i) from range(30001) t(i)", path)
    assert (read_csv(path), list(path.parent.iterdir())) == ([["old"], ["1"]], [path])


def test_an_export_cannot_write_to_the_warehouse(session, tmp_path):
    with pytest.raises(DatabaseError):
        session.export("create table made as select 1 as id", tmp_path / "a.csv")
    assert not (tmp_path / "a.csv").exists()


@pytest.mark.parametrize(
    ("name", "says"),
    [("a.xlsx", "not known"), ("seeds/towns.csv", "seeds"), ("dbt_project.yml/a.csv", "Could not write")],
)
def test_a_bad_path_is_refused(duckdb_session, name, says):
    with pytest.raises(UsageError, match=says):
        duckdb_session.export("select 2 as id", duckdb_session.project.root / name)
    assert (duckdb_session.project.root / "seeds/towns.csv").read_text() == "id\n1\n"
