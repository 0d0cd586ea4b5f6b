about: Under every strategy, a column widens for new values, or the node fails; a narrower type does not round stored ones.
oracle: false   # dbt rounds prices, drops times of day and leading zeros, and reports success
files:
  dbt_project.yml: "{name: shop, profile: shop, models: {+materialized: incremental}}"
  models/appended.sql: from feed
  models/merged.sql: "{{ config(incremental_strategy='merge', unique_key='id') }} from feed"
  models/narrowed.sql: "{{ config(on_schema_change='sync_all_columns') }} select {{ var('fee', 1.75) }} as fee"
  models/codes.sql: select {{ var('code', 5) }} as zip
  models/was_null.sql: select {{ var('day', "date '2024-01-01'") }} as day
  snapshots/prices.sql: |
    {% snapshot prices %}
      {{ config(unique_key='id', strategy='timestamp', updated_at='seen') }} from feed
    {% endsnapshot %}
steps:
  - sql: create table feed as select 1 as id, 1000.5 as price, date '2024-01-01' as seen
    run: build
  - sql: create or replace table feed as select 1 as id, 9.125 as price, timestamp '2024-01-02 10:30' as seen
    run: |
      build --vars '{fee: 2, code: "chr(48) || 7", day: "null"}'
    expect: {exit: 1, says: [widened price, widened seen, models/codes.sql, zip, fee stays]}
  - run: snapshot
    expect:
      exit: 0
      queries:
        select price::text, seen::text from appended order by seen:
          [["1000.500", "2024-01-01 00:00:00"], ["9.125", "2024-01-02 10:30:00"]]
        select price::text from merged: [["9.125"]]
        select fee::text from narrowed order by 1: [["1.75"], ["2.00"]]
        select zip from codes: [[5]]
        select count(*), count(day) from was_null: [[2, 1]]
        select price::text, dbt_valid_to::text from prices order by seen: [["1000.500", "2024-01-02 10:30:00"], ["9.125", null]]
