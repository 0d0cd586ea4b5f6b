"""A small project with one planted fault: `orders.paid` groups too finely, so an order appears twice."""

from tests.support.projects import write_files

ORDERS = """\
{{ config(materialized='table') }}

with paid as (
    select order_id, method, sum(amount) as amount
    from {{ ref('stg_payments') }}
    group by 1, 2
)

select o.order_id, o.note, paid.method, paid.amount
from {{ ref('stg_orders') }} as o
left join paid on paid.order_id = o.order_id
"""
SHOP = {
    "seeds/raw_orders.csv": "id,note\n1,first\n2,second\n3,third\n",
    "seeds/raw_payments.csv": "order_id,method,amount\n1,card,10\n2,card,16\n2,voucher,22\n3,cash,5\n",
    "models/staging/stg_orders.sql": "select id as order_id, note from {{ ref('raw_orders') }}",
    "models/staging/stg_payments.sql": "select * from {{ ref('raw_payments') }}",
    "models/marts/orders.sql": ORDERS,
    "models/marts/revenue.sql": "{{ config(materialized='table', tags=['daily']) }}\n"
    "select method, sum(amount) as total from {{ ref('orders') }} group by 1",
    "models/schema.yml": """\
models:
  - name: stg_orders
    columns:
      - {name: order_id, data_tests: [unique]}
  - name: orders
    description: One row for each order.
    columns:
      - name: order_id
        description: The order's number.
        data_tests: [not_null, {unique: {config: {severity: warn}}}]
""",
}


def save(folder, name, text):
    write_files(folder, {name: text})
