from decimal import Decimal

import pytest

from minidbt.events import Paused
from minidbt.resources.request import Request
from minidbt.resources.rows import Rows
from minidbt.review.diff import compare
from minidbt.session import Session

TABLE = "{{ config(materialized='table') }} "
UNIQUE_ID = "models:\n  - name: a\n    columns:\n      - name: id\n        data_tests: [unique]\n"


def rows(columns, *data, types=None):
    names = tuple(columns.split())
    return Rows(names, types or ("",) * len(names), list(data))


def test_a_rebuild_is_compared_by_the_key_that_a_test_gives(make_project, engine):
    first = "select 1 as id, 'x' as v union all select 2, 'y' union all select 3, 'z'"
    root = make_project({"models/a.sql": TABLE + first, "models/a.yml": UNIQUE_ID}, engine)
    session = Session(root)
    assert "not been built" in session.diff("a").unavailable
    session.run("build", keep_previous=True)
    assert "is new" in session.diff("a").unavailable
    (root / "models/a.sql").write_text(TABLE + first.replace("'y'", "'Y'").replace("3,", "4,"))
    session.run("build", keep_previous=True)
    found = session.diff("a")
    assert (found.key, found.added, found.removed, found.changed) == (("id",), 1, 1, 1)
    assert found.rows.data == [("before", 2, "y"), ("after", 2, "Y"), ("removed", 3, "z"), ("added", 4, "z")]


def test_without_a_key_a_change_is_a_removal_and_an_addition():
    found = compare(rows("id v", (1, "x")), rows("id v", (1, "y")), [["gone"]])
    assert (found.key, found.rows.data) == ((), [("removed", 1, "x"), ("added", 1, "y")])


def test_a_key_that_is_tested_on_another_model_pairs_the_rows_if_it_tells_them_apart(make_project):
    twice = "select 7 as shop, 1 as id, 'x' as v union all select 7, 2, 'y' union all select 7, 2, 'z'"
    tests = (
        "models: [{name: a, columns: [{name: shop, data_tests: [unique]}, {name: id, data_tests: [unique]}]}]"
    )
    files = {"models/a.sql": "select * from {{ ref('b') }}", "models/a.yml": tests}
    root = make_project(files | {"models/b.sql": TABLE + twice})
    session = Session(root)
    session.run("run")
    (root / "models/b.sql").write_text(
        TABLE + "select 7 as shop, 1 as id, 'X' as v union all select 7, 2, 'y'"
    )
    session.run("run", keep_previous=True)
    found = session.diff("b")
    assert (found.key, found.added, found.removed, found.changed) == (("id",), 0, 1, 1)


def test_a_removed_row_is_listed_beside_the_added_row_most_like_it():
    found = compare(rows("n v", (10, "x"), (None, "x"), (9, "x")), rows("n v", (9, "y"), (10, "y")), [])
    assert [row[:2] for row in found.rows.data] == [
        ("removed", 9), ("added", 9), ("removed", 10), ("added", 10), ("removed", None),
    ]  # fmt: skip


def test_a_duplicate_that_went_is_removed_not_changed():
    found = compare(rows("id v", (1, "x"), (1, "y"), (1, "y")), rows("id v", (1, "y")), [["id"]])
    assert (found.removed, found.changed, found.added) == (2, 0, 0)


def test_changed_columns_do_not_make_every_row_differ():
    before = rows("id old price", (1, "x", 0.1), types=("INTEGER", "VARCHAR", "DOUBLE"))
    after = rows("price new id", (Decimal("0.10"), "y", 1), types=("DECIMAL(4,2)", "VARCHAR", "INTEGER"))
    found = compare(before, after, [])
    assert (found.added_columns, found.removed_columns) == (("new",), ("old",))
    assert found.retyped_columns == (("price", "DOUBLE", "DECIMAL(4,2)"),)
    assert found.rows.data == []


def test_nested_values_and_nan_equal_themselves():
    def table():
        return rows("l s n", ([1, [2]], {"k": [1]}, float("nan")))

    assert compare(table(), table(), []).rows.data == []


def test_a_large_table_still_tells_its_columns():
    found = compare(Rows(("a",), ("",), [], truncated=True), rows("a b"), [])
    assert "too many rows" in found.unavailable
    assert found.added_columns == ("b",)


@pytest.mark.parametrize("paused", [False, True])
def test_a_view_is_compared_with_what_it_gave_before_its_inputs_were_rebuilt(make_project, engine, paused):
    files = {
        "seeds/raw.csv": "id,v\n1,x\n2,y\n",
        "models/inline.sql": "{{ config(materialized='ephemeral') }} select * from {{ ref('raw') }}",
        "models/near.sql": "select * from {{ ref('inline') }}",
        "models/far.sql": "select * from {{ ref('near') }}",
    }
    root = make_project(files, engine)
    session = Session(root)
    session.run("build")
    (root / "seeds/raw.csv").write_text("id,v\n1,x\n")
    run = session.start(Request("build", keep_previous=True, paused=paused))
    for event in run:
        if isinstance(event, Paused):
            run.step()
    assert [session.diff(name).rows.data for name in ("near", "far")] == [[("removed", 2, "y")]] * 2


def test_a_view_that_failed_when_read_can_be_mended(make_project):
    files = {"seeds/raw.csv": "v\nx\n", "models/a.sql": "select cast(v as int) as n from {{ ref('raw') }}"}
    root = make_project(files)
    session = Session(root)
    session.run("build")
    (root / "models/a.sql").write_text("select v as n from {{ ref('raw') }}")
    assert session.run("build", keep_previous=True).success


def test_the_columns_that_changed_are_named_and_come_first():
    found = compare(rows("a id b c", (0, 1, "x", 5)), rows("a id b c", (0, 1, "x", 6)), [["id"]])
    assert (found.changed_columns, found.rows.columns) == (("c",), ("change", "id", "c", "a", "b"))
    assert found.rows.data == [("before", 1, 5, 0, "x"), ("after", 1, 6, 0, "x")]
