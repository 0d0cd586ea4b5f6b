# A project with the semantic YAML of dbt 1.12, and an OSI document.
dbt_project.yml: |
  name: shop
  profile: shop
  semantic-models:
    +meta: {tier: gold}
  metrics:
    shop:
      +meta: {unit: euro}
profiles.yml: |
  shop:
    target: dev
    outputs:
      dev: {type: duckdb, path: shop.duckdb}
models/orders.sql: select 1 as id, 1 as customer, 2 as amount, 'new' as status, current_date as placed
models/customers.sql: select 1 as id, current_date as since, current_date as until
models/visits.sql: select 1 as visit_id, 1 as page_id, 3 as seconds, current_date as seen
models/pages.sql: select 1 as page_id, 2 as words
models/plain.sql: select 1 as id
models/editions_v1.sql: select 1 as id
models/days.sql: select current_date as day
models/docs.md: "{% docs amount %}What was paid.{% enddocs %}"
models/shop.yml: |
  groups:
    - {name: sales, owner: {name: Sales}}
  models:
    - name: days
      time_spine: {standard_granularity_column: day}
      columns: [{name: day, granularity: day}]
    - name: orders
      description: One row for each order.
      semantic_model: true
      agg_time_dimension: placed_on
      columns:
        - name: id
          description: The key.
          config: {meta: {pii: false}}
          entity: {name: order_key, type: primary, label: Order}
        - {name: customer, entity: foreign, meta: {pii: true}}
        - {name: status, dimension: categorical, description: "{{ doc('amount') }}"}
        - name: placed
          granularity: day
          config: {meta: {zone: utc}}
          dimension: {name: placed_on, type: time, is_partition: true, config: {meta: {exact: true}}}
      derived_semantics:
        entities:
          - {name: batch_key, type: foreign, expr: id / 10, description: "{{ doc('amount') }}"}
        dimensions:
          - {name: is_large, type: categorical, expr: amount > 100, label: Large}
          - {name: paid_on, type: time, expr: placed + 1, granularity: day}
      metrics:
        - name: revenue
          type: simple
          description: "{{ doc('amount') }}"
          agg: sum
          expr: amount
          join_to_timespine: true
          fill_nulls_with: 0
          filter: "{{ Dimension('order_key__status') }} != 'void'"
          config: {group: sales, meta: {audited: true}}
        - {name: order_count, type: simple, agg: count, expr: 1, hidden: true, agg_time_dimension: paid_on}
        - {name: high_amount, type: simple, agg: percentile, expr: amount, percentile: 0.9, percentile_type: continuous}
        - name: last_amount
          type: simple
          agg: sum
          expr: amount
          non_additive_dimension: {name: placed_on, window_agg: max, group_by: [customer]}
        - {name: weekly_revenue, type: cumulative, input_metric: revenue, window: 7 days, period_agg: last}
        - {name: unused, type: simple, agg: sum, expr: amount, config: {enabled: false}}
    - name: customers
      semantic_model: {name: buyers, group: sales, config: {meta: {owner: crm}}}
      primary_entity: buyer
      columns:
        - {name: id, entity: {type: natural, config: {meta: {own: true}}}, meta: {lost: true}}
        - {name: since, granularity: day, dimension: {type: time, validity_params: {is_start: true}}}
        - {name: until, granularity: day, dimension: {type: time, validity_params: {is_end: true}}}
    - name: plain
      semantic_model: {enabled: false}
      columns: [{name: id, entity: {type: primary}}]
      metrics: [{name: never, type: simple, agg: count, expr: 1}]
    - name: editions
      semantic_model: true
      versions: [{v: 1}]
    - name: removed
      semantic_model: true
      metrics: [{name: gone, type: simple, agg: count, expr: 1}]
  metrics:
    - name: average_order
      type: ratio
      numerator: {name: revenue, filter: "{{ Dimension('order_key__is_large') }}"}
      denominator: order_count
    - name: growth
      type: derived
      label: Growth
      expr: revenue - earlier
      input_metrics: [revenue, {name: revenue, alias: earlier, offset_window: 1 month}]
    - {name: revenue_to_date, type: cumulative, input_metric: {name: revenue}, grain_to_date: month}
    - name: reorders
      type: conversion
      entity: customer
      calculation: conversions
      window: 30 days
      base_metric: order_count
      conversion_metric: {name: order_count}
      constant_properties: [{base_property: status, conversion_property: status}]
osi/web/traffic.json: |
  {"version": "0.1.1", "semantic_model": [{
    "name": "traffic",
    "datasets": [
      {"name": "page_visits", "source": "shop.main.VISITS", "description": "Each view.", "primary_key": ["visit_id"],
       "fields": [
         {"name": "visit_id", "expression": {"dialects": [{"dialect": "ANSI_SQL", "expression": "visit_id"}]}},
         {"name": "page_id", "expression": {"dialects": [{"dialect": "ANSI_SQL", "expression": "page_id"}]}},
         {"name": "seen_on", "label": "Seen", "datatype": "DateTimeTz", "dimension": {"is_time": true},
          "expression": {"dialects": [{"dialect": "SNOWFLAKE", "expression": "seen::date"},
                                      {"dialect": "ANSI_SQL", "expression": "seen"}]}}]},
      {"name": "web_pages", "source": "shop.main.pages", "primary_key": ["page_id"], "unique_keys": [["slug"]],
       "fields": [
         {"name": "page_id", "expression": {"dialects": [{"dialect": "ANSI_SQL", "expression": "page_id"}]}},
         {"name": "slug", "expression": {"dialects": [{"dialect": "ANSI_SQL", "expression": "'p' || page_id"}]}},
         {"name": "words", "expression": {"dialects": [{"dialect": "ANSI_SQL", "expression": "words"}]}}]}],
    "relationships": [
      {"name": "page", "from": "page_visits", "to": "web_pages", "from_columns": ["page_id"], "to_columns": ["page_id"]}],
    "metrics": [
      {"name": "all_words", "description": "Words.", "datatype": "Integer",
       "expression": {"dialects": [{"dialect": "ANSI_SQL", "expression": "SUM(words)"}]}},
      {"name": "long_visits",
       "expression": {"dialects": [{"dialect": "ANSI_SQL", "expression": "SUM(CASE WHEN seconds > 9 THEN 1 ELSE 0 END)"}]}},
      {"name": "slow_visit",
       "expression": {"dialects": [{"dialect": "ANSI_SQL", "expression": "PERCENTILE_CONT(0.9) WITHIN GROUP (ORDER BY seconds)"}]}},
      {"name": "usual_visit",
       "expression": {"dialects": [{"dialect": "ANSI_SQL", "expression": "PERCENTILE_CONT(0.5) WITHIN GROUP (ORDER BY seconds)"}]}},
      {"name": "spread",
       "expression": {"dialects": [{"dialect": "ANSI_SQL", "expression": "MAX(seconds) - MIN(seconds)"}]}},
      {"name": "visits_per_page",
       "expression": {"dialects": [{"dialect": "ANSI_SQL", "expression": "(COUNT(*)) / COUNT(DISTINCT web_pages.page_id)"}]}}]
  }]}
