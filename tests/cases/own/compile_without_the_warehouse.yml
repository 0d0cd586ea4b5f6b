about: compile can be kept from querying, and from adding ephemeral parents.
files:
  models/inner_one.sql: "{{ config(materialized='ephemeral') }} select 1 as id"
  models/outer_one.sql: select * from {{ ref('inner_one') }}
  models/asks.sql: "select {{ run_query('select 7')[0][0] if execute }} as n"
steps:
  - run: compile --select outer_one --no-introspect --no-inject-ephemeral-ctes
    compare_files: [target/compiled/shop/models/outer_one.sql]
    expect: {says: [select * from __dbt__cte__inner_one], never_says: ["with __dbt__cte__"]}
  - run: docs generate --empty-catalog
  - run: compile --select inner_one
