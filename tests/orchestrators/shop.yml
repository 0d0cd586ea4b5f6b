# The files of the project that each orchestrator runs. With SHOP_FAULT set, a test or a model fails.
seeds/raw_orders.csv: |
  id,customer,placed_at
  1,ann,2024-01-01 00:00:00
  2,ann,2024-01-02 00:00:00
models/orders.sql: |
  {{ config(materialized='table', meta={'team': 'sales'}) }}
  select id, customer from {{ ref('raw_orders') }}
  {% if env_var('SHOP_FAULT', '') == 'test' %} union all select null, 'bob' {% endif %}
  {% if env_var('SHOP_FAULT', '') == 'model' %} where nope {% endif %}
models/recent.sql: |
  {{ config(materialized='ephemeral') }}
  select id, customer from {{ ref('orders') }}
models/customers.sql: |
  select customer, count(*) as orders from {{ ref('recent') }} group by customer
snapshots/history.yml: |
  snapshots:
  - name: history
    relation: ref('raw_orders')
    config: {unique_key: id, strategy: check, check_cols: all}
tests/no_idle_customer.sql: |
  select * from {{ ref('customers') }} where orders = 0
models/schema.yml: |
  models:
  - name: orders
    description: One row for each order.
    columns:
    - name: id
      data_tests: [not_null]
    - name: customer
      data_tests: [{unique: {config: {severity: warn}}}]
  sources:
  - name: shop
    schema: main
    tables:
    - name: raw_orders
      config: {loaded_at_field: placed_at, freshness: {warn_after: {count: 1, period: day}}}
  unit_tests:
  - name: keeps_each_order
    model: orders
    overrides: {env_vars: {SHOP_FAULT: ""}}
    given: [{input: "ref('raw_orders')", rows: [{id: 1}]}]
    expect: {rows: [{id: 1}]}
