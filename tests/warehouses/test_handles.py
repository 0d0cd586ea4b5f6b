"""Each long call is cancelled alone, on every warehouse that can stop a query."""

import pytest

from minidbt.errors import Cancelled
from minidbt.session import submit
from tests.support.slow_queries import PATIENCE, watch_queries
from tests.warehouses.targets import everywhere

pytestmark = pytest.mark.warehouse


@everywhere
def test_one_of_two_slow_queries_is_cancelled(warehouse, monkeypatch):
    warehouse.needs("cancel")
    digits = " union all ".join(f"select {n} as n" for n in range(10))
    warehouse.build({"models/digits.sql": "{{ config(materialized='table') }}" + digits})
    names = [f"d{n}" for n in range(13)]
    tables = " cross join ".join(f"{{{{ ref('digits') }}}} as {name}" for name in names)
    total = " + ".join(f"{name}.n" for name in names)
    slow = f"select count(*) as slowly from {tables} where ({total}) % 7 = 1"
    session = warehouse.session()
    next_query = watch_queries(monkeypatch, "slowly")
    first = submit(session.query, slow)
    next_query()
    second = submit(session.query, slow)
    try:
        connection = next_query()
        first.cancel()
        with pytest.raises(Cancelled):
            first.wait(PATIENCE)
        assert session.query("select count(*) from {{ ref('digits') }}").data == [(10,)]
        assert not (second.done or connection.cancelled)
    finally:
        second.cancel()
    with pytest.raises(Cancelled):
        second.wait(PATIENCE)
