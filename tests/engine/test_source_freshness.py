"""How a table's `freshness` meets its source's. The expected values are those of dbt's manifest."""

import pytest

from minidbt.resources.dbt_shape import node_dict
from minidbt.session import Session

DAY = {"count": 1, "period": "day"}
HOUR = {"count": 1, "period": "hour"}
UNSET = {"count": None, "period": None}


@pytest.mark.parametrize(
    ("of_table", "warn_after", "error_after", "where"),
    [
        ("freshness: {error_after: {}}", DAY, DAY, "ok"),
        ("freshness: {error_after: {count: 5}}", DAY, DAY, "ok"),
        ("freshness: {error_after: null, filter: null}", DAY, None, "ok"),
        ("config: {freshness: {warn_after: {count: '1', period: hour}}}", HOUR, DAY, "ok"),
        (f"freshness: null, config: {{freshness: {{error_after: {HOUR}}}}}", UNSET, HOUR, None),
    ],
)
def test_thresholds_are_inherited_one_by_one(make_project, of_table, warn_after, error_after, where):
    of_source = {"warn_after": DAY, "error_after": DAY, "filter": "ok"}
    entry = f"sources: [{{name: s, freshness: {of_source}, tables: [{{name: t, {of_table}}}]}}]"
    table = Session(make_project({"models/p.yml": entry})).load().find("s.t")
    assert node_dict(table)["freshness"] == {
        "warn_after": warn_after,
        "error_after": error_after,
        "filter": where,
    }
