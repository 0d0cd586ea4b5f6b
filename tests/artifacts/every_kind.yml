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
  data_tests:
    +meta: {checked: true}
  sources:
    shop: {far: {+tags: [outside]}}
  exposures:
    +tags: [shown]
    +meta: {audience: all}
  metrics:
    +meta: {unit: cents}
  semantic-models:
    +meta: {layer: semantic}
  saved-queries:
    +tags: [saved]
selectors.yml: |
  selectors:
    - {name: wide, description: Most of it., definition: {union: [orders+, {tag: all}, {exclude: ["@spine"]}]}}
    - {name: tagged, default: false, definition: "tag:all"}
seeds/raw.csv: "id,sold_on,amount\n1,2024-01-01,3\n"
macros/money.sql: |
  {% macro cents(x) %}{{ adapter.dispatch('whole', 'shop')(x) }}{% endmacro %}
  {% macro default__whole(x) %}{{ x }}::int{% endmacro %}
  {% test positive(model, column_name) %}select * from {{ model }} where {{ column_name }} <= 0{% endtest %}
macros/copy.sql: |
  {% materialization copy, default, supported_languages=['sql', 'python'] %}{% endmaterialization %}
  {% materialization link, adapter='duckdb' %}{% endmaterialization %}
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
models/staging/written.sql: |
  {{ config(
      materialized=var('kind', 'table'), tags=['a', "b"], enabled=true, pre_hook=["select 3"],
      meta={'n': 1, 'of': target.name ~ '!', 'on': none, 'if': 'x' if var('y', 1) > 0 else 'z' | upper},
  ) }}
  {{ config(tags='c') }}
  select 1 as id
models/staging/constant.sql: "{{ config(tags=['a'], enabled=true, post_hook='select 4') }} select 1 as id"
models/staging/batched.sql: |
  {{ config(materialized='incremental', incremental_strategy='microbatch', event_time='sold_on', batch_size='year') }}
  select id, sold_on from {{ ref('raw') }}
models/staging/scripted.py: |
  def model(dbt, session):
      dbt.config(materialized="table", tags=["py"])
      dbt.config.get("size", 1)
      return dbt.ref("raw")
models/retired.sql: "{{ config(enabled=false) }} select 1 as id"
models/spine.sql: select date '2024-01-01' as date_day
models/docs.md: "{% docs orders %}One row an **order**.{% enddocs %}"
models/sources.yml: |
  sources:
    - name: feed
      schema: main
      loader: by hand
      description: "{{ doc('orders') }}"
      config: {meta: {team: data}}
      tables:
        - name: raw
          config: {loaded_at_field: "sold_on::timestamp", freshness: {warn_after: {count: 1, period: day}}}
          description: "{{ doc('orders') }} And {{ doc('shop', 'orders') }}"
          columns:
            - name: id
              description: "{{ doc('orders') }}"
              data_tests: [{relationships: {arguments: {to: ref('raw'), field: id}}}]
        - {name: other, identifier: elsewhere, quoting: {identifier: false}, config: {tags: [idle]}}
    - name: far
      database: "{{ env_var('FAR_DATABASE', 'lake') }}"
      schema: "{{ var('far_schema', 'landing') }}"
      tables: [{name: files, external: {location: here, partitions: [{name: day, data_type: date}]}}]
models/properties.yml: |
  groups: [{name: finance, owner: {name: Finance}}]
  seeds: [{name: raw, description: As it came.}]
  macros:
    - name: cents
      description: In cents.
      arguments: [{name: x, type: string}]
      config: {meta: {unit: cents}, docs: {show: false}}
  analyses: [{name: takings, description: The sum., columns: [{name: total}]}]
  data_tests: [{name: no_refunds, description: None below zero., config: {limit: 5}}]
  models:
    - name: written
      config: {alias: "{{ var('name', 'as_written') }}", docs: {node_color: red}, grants: {}}
      columns:
        - name: id
          description: "{{ doc('orders') }}"
          config: {meta: {key: true}}
          data_tests:
            - unique: {config: {enabled: false}}
            - not_null: {config: {store_failures: true, tags: [stored], where: "id > {{ var('least', 0) }}"}}
    - name: batched
      config: {begin: "2024-01-01"}
    - name: constant
      constraints: [{type: foreign_key, columns: [id], to: ref('orders'), to_columns: [id]}]
      columns:
        - name: id
          constraints: [{type: foreign_key, to: "source('feed', 'raw')", to_columns: [id]}]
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
      config: {tags: [board], meta: {pages: 2}}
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
      entities: [{name: order, type: primary, expr: id, config: {meta: {layer: own}}}]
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
      tags: [daily]
      query_params: {metrics: [total], group_by: ["TimeDimension('metric_time', 'day')"]}
      exports: [{name: daily_totals, config: {export_as: table}}]
