"""Times what `f` and `w` do: the failing rows of a test, then its trace.

python -m tests.why.bench [--rows 2000000] [--engine duckdb|sqlite]
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

from minidbt.session import Session
from tests.support.projects import copy_sample, write_project
from tests.why.shop import build, model

TABLE = "{{ config(materialized='table') }}\n"
NUMBERS = {
    "duckdb": "select range + 1 as i from range({rows})",
    "sqlite": "with recursive n as (select 1 as i union all select i + 1 from n where i < {rows}) "
    "select i from n",
}
RAW = {
    "orders": "select i as id, i % 99991 + 1 as customer_id, case when i = 77 then 'payed' else 'paid' end "
    "as state from ({numbers})",
    "payments": "select i as id, case when i % 100000 = 0 then i - 1 else i end as order_id, "
    "case when i % 2 = 0 then 'card' else 'cash' end as method, i % 90 as amount from ({numbers})",
    "customers": "select i as id, i % 50000 as tier from ({numbers}) where i < 100000",
}
MODELS = {
    "models/stg_orders.sql": "select id as order_id, customer_id, lower(state) as state "
    "from {{ source('raw', 'orders') }}",
    "models/customers.sql": TABLE + "select id from {{ source('raw', 'customers') }} where tier > 0",
    "models/paid.sql": TABLE + "with payments as (select * from {{ source('raw', 'payments') }}),\n"
    "totals as (select order_id, method, sum(amount) as amount from payments group by 1, 2)\n"
    "select * from totals",
    "models/orders.sql": TABLE + "select o.*, p.amount from {{ ref('stg_orders') }} o\n"
    "left join {{ ref('paid') }} p using (order_id)",
    "models/sources.yml": "sources: [{name: raw, schema: main, tables: ["
    + ", ".join(f"{{name: {name}, identifier: raw_{name}}}" for name in RAW)
    + "]}]",
}
REPORT = "select * from @orders"
TESTS = {
    "unique": (REPORT, "order_id", "unique"),
    "not_null": (REPORT, "amount", "not_null"),
    "accepted_values": (REPORT, "state", {"accepted_values": {"values": ["paid"]}}),
    "relationships": (REPORT, "customer_id", {"relationships": {"to": "ref('customers')", "field": "id"}}),
    "all_rows_twice": (f"{REPORT} union all {REPORT}", "customer_id || '-' || order_id", "unique"),
}


def measure(session, test, repeats):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        session.failing_rows(test)
        middle = time.perf_counter()
        trace = session.why(test)
        times.append((middle - start, time.perf_counter() - middle))
    rows, why = (statistics.median(column) for column in zip(*times, strict=True))
    name = session.manifest.find(test).name
    print(f"{name:44} {rows:6.2f} {why:6.2f} {sum(times[0]):6.2f}  {len(trace.hops)} hops, {trace.origin}")


def large_project(folder, engine, rows):
    files = dict(MODELS)
    for name, case in TESTS.items():
        files |= model(f"m_{name}", *case)
    session = Session(write_project(folder, files, engine))
    with session.adapter.connection() as connection:
        for name, sql in RAW.items():
            numbers = NUMBERS[engine].format(rows=rows)
            connection.execute(f"create table raw_{name} as {sql.format(numbers=numbers)}")
    return build(session)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2_000_000)
    parser.add_argument("--engine", choices=list(NUMBERS), default="duckdb")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    print(f"{'seconds':44} {'f':>6} {'w':>6} {'first':>6}  (medians, and both the first time)")
    with tempfile.TemporaryDirectory() as folder:
        session = Session(copy_sample(Path(folder, "sample")), target=options.engine)
        session.run("build")
        for test in [test for test, result in session.results.items() if result.status == "warn"]:
            measure(session, test, options.repeats)
        print(f"{options.rows:,} rows")
        session = large_project(Path(folder, "large"), options.engine, options.rows)
        for name in TESTS:
            measure(session, f"check_m_{name}", options.repeats)


if __name__ == "__main__":
    main()
