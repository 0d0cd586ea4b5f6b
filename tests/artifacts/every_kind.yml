# A project with a node of every kind, as file names and their text.
dbt_project.yml: |
  name: shop
  profile: shop
  on-run-start: ["select 1"]
  models:
    shop:
      +tags: [all]
      spine:
        +materialized: "{{ 'table' if target.name == 'dev' else 'view' }}"
        +post-hook: ["select 2"]
  seeds:
    +persist_docs: {relation: true, columns: true}
selectors.yml: |
  selectors:
    - {name: wide, description: Most of it., definition: {union: [orders+, {tag: all}, {exclude: ["@spine"]}]}}
    - {name: tagged, default: false, definition: "tag:all"}
seeds/raw.csv: "id,sold_on,amount\n1,2024-01-01,3\n"
macros/money.sql: |
  {% macro cents(x) %}{{ adapter.dispatch('whole', 'shop')(x) }}{% endmacro %}
  {% macro default__whole(x) %}{{ x }}::int{% endmacro %}
  {% test positive(model, column_name) %}select * from {{ model }} where {{ column_name }} <= 0{% endtest %}
snapshots/history.sql: |
  {% snapshot history %}
  {{ config(strategy='check', check_cols='all', unique_key='id') }}
  select * from {{ ref('raw') }}
  {% endsnapshot %}
snapshots/declared.yml: |
  snapshots:
    - {name: declared, relation: ref('raw'), config: {strategy: check, check_cols: [amount], unique_key: id}}
tests/no_refunds.sql: select * from {{ ref('orders') }} where amount < 0
analyses/takings.sql: select sum(amount) from {{ ref('orders') }}
models/orders.sql: |
  {{ config(materialized='table', post_hook='select 1') }}
  select id, sold_on, {{ cents('amount') }} as amount from {{ ref('raw') }}
models/people_v1.sql: select 1 as id
models/people_v2.sql: select 2 as id
models/staging/inlined.sql: "{{ config(materialized='ephemeral') }} select * from {{ source('feed', 'raw') }}"
models/staging/listed.sql: select inlined.* from {{ ref('inlined') }} inlined join {{ ref('raw') }} using (id)
models/retired.sql: "{{ config(enabled=false) }} select 1 as id"
models/spine.sql: select date '2024-01-01' as date_day
models/docs.md: "{% docs orders %}One row an **order**.{% enddocs %}"
models/sources.yml: |
  sources:
    - name: feed
      schema: main
      loader: by hand
      tables:
        - name: raw
          config: {loaded_at_field: "sold_on::timestamp", freshness: {warn_after: {count: 1, period: day}}}
          columns: [{name: id, description: The key.}]
        - {name: other, identifier: elsewhere, quoting: {identifier: false}, config: {tags: [idle]}}
models/properties.yml: |
  groups: [{name: finance, owner: {name: Finance}}]
  seeds: [{name: raw, description: As it came.}]
  macros: [{name: cents, description: In cents., arguments: [{name: x, type: string}]}]
  models:
    - name: orders
      description: "{{ doc('orders') }}"
      config: {group: finance, access: public, contract: {enforced: true}, meta: {tier: 1}}
      constraints: [{type: check, expression: id > 0}]
      columns:
        - name: id
          data_type: integer
          constraints: [{type: not_null}]
          data_tests:
            - unique
            - not_null
            - relationships: {arguments: {to: ref('raw'), field: id}, config: {severity: warn}}
        - {name: sold_on, data_type: date, config: {tags: [dates]}}
        - {name: amount, data_type: integer, description: In cents., data_tests: [positive]}
    - name: people
      latest_version: 2
      config: {contract: {enforced: true}}
      columns: [{name: id, data_type: integer}]
      versions: [{v: 1, deprecation_date: 2099-01-01}, {v: 2}]
    - name: spine
      time_spine: {standard_granularity_column: date_day}
      columns: [{name: date_day, granularity: day}]
  exposures:
    - name: board
      type: dashboard
      owner: {email: sales@example.com}
      depends_on: [ref('orders'), metric('total')]
  unit_tests:
    - name: keeps_ids
      model: orders
      given: [{input: ref('raw'), rows: [{id: 1}]}]
      expect: {rows: [{id: 1}]}
      overrides: {vars: {unused: 1}}
    - name: keeps_amounts
      model: orders
      given: [{input: ref('raw'), format: csv, fixture: two_orders}]
      expect: {format: csv, rows: "amount\n5\n6"}
    - {name: is_one, model: people, versions: {include: [1]}, given: [], expect: {rows: [{id: 1}]}}
tests/fixtures/two_orders.csv: "id,amount\n1,5\n2,6\n"
models/semantic.yml: |
  semantic_models:
    - name: orders
      model: ref('orders')
      defaults: {agg_time_dimension: sold_on}
      entities: [{name: order, type: primary, expr: id}]
      dimensions: [{name: sold_on, type: time, type_params: {time_granularity: day}}]
      measures: [{name: amount, agg: sum}, {name: sales, agg: sum, expr: 1, create_metric: true}]
  metrics:
    - name: total
      label: Total
      type: simple
      type_params: {measure: amount}
      filter: "{{ Dimension('order__sold_on') }} > '2020-01-01'"
    - {name: mean, label: Mean, type: ratio, type_params: {numerator: total, denominator: sales}}
    - name: growth
      label: Growth
      type: derived
      type_params: {expr: total - before, metrics: [total, {name: total, alias: before, offset_window: 1 month}]}
    - name: weekly
      label: Weekly
      type: cumulative
      type_params: {measure: amount, cumulative_type_params: {window: 7 days}}
  saved_queries:
    - name: daily
      query_params: {metrics: [total], group_by: ["TimeDimension('metric_time', 'day')"]}
      exports: [{name: daily_totals, config: {export_as: table}}]
