"""A project of the size of dbt's jaffle shop: three seeds, five models and twenty tests."""

import random

import yaml

from tests.support.projects import write_project

STATES = ["placed", "shipped", "completed", "returned"]
METHODS = ["card", "coupon", "transfer", "voucher"]
TABLE = "{{ config(materialized='table') }}\n"
MODELS = {
    "stg_buyers": "select id as buyer_id, name from {{ ref('raw_buyers') }}",
    "stg_sales": "select id as sale_id, buyer as buyer_id, sold_on, state from {{ ref('raw_sales') }}",
    "stg_receipts": """
select id as receipt_id, sale as sale_id, method, cents / 100 as amount from {{ ref('raw_receipts') }}""",
    "sales": TABLE + f"{{% set methods = {METHODS} %}}" + """
with paid as (
    select sale_id, sum(amount) as amount
    {% for method in methods %}
        , sum(case when method = '{{ method }}' then amount else 0 end) as {{ method }}_amount
    {% endfor %}
    from {{ ref('stg_receipts') }}
    group by sale_id
)
select * from {{ ref('stg_sales') }} left join paid using (sale_id)""",
    "buyers": TABLE + """
with bought as (
    select buyer_id, min(sold_on) as first_sale, count(distinct sale_id) as sales, sum(amount) as spent
    from {{ ref('stg_sales') }} left join {{ ref('stg_receipts') }} using (sale_id)
    group by buyer_id
)
select * from {{ ref('stg_buyers') }} left join bought using (buyer_id)""",
}  # fmt: skip


def generate(root):
    rng = random.Random(0)
    key = ["unique", "not_null"]
    state, method = ([{"accepted_values": {"arguments": {"values": list(v)}}}] for v in (STATES, METHODS))
    buyer = ["not_null", {"relationships": {"arguments": {"to": "ref('buyers')", "field": "buyer_id"}}}]
    amounts = {name: ["not_null"] for name in ("amount", *(f"{m}_amount" for m in METHODS))}
    tests = {
        "stg_buyers": {"buyer_id": key},
        "stg_sales": {"sale_id": key, "state": state},
        "stg_receipts": {"receipt_id": key, "method": method},
        "buyers": {"buyer_id": key},
        "sales": {"sale_id": key, "buyer_id": buyer, "state": state, **amounts},
    }
    described = [
        {"name": model, "columns": [{"name": name, "data_tests": listed} for name, listed in columns.items()]}
        for model, columns in tests.items()
    ]
    seeds = {
        "raw_buyers": ["id,name", *(f"{n},Buyer {n}" for n in range(100))],
        "raw_sales": ["id,buyer,sold_on,state"]
        + [f"{n},{rng.randrange(100)},2024-03-{n % 28 + 1:02},{rng.choice(STATES)}" for n in range(100)],
        "raw_receipts": ["id,sale,method,cents"]
        + [f"{n},{n % 100},{rng.choice(METHODS)},{rng.randrange(30) * 100}" for n in range(115)],
    }
    files = {f"seeds/{name}.csv": "\n".join(lines) + "\n" for name, lines in seeds.items()}
    files |= {f"models/{name}.sql": sql for name, sql in MODELS.items()}
    write_project(root, files | {"models/schema.yml": yaml.safe_dump({"version": 2, "models": described})})
