about: Keys with a null in them find their rows under merge and in snapshots, and keys that hash alike stay apart.
oracle: false   # dbt adds another copy of such a row on every run
files:
  models/merged.sql: "{{ config(materialized='incremental', incremental_strategy='merge', unique_key=['a', 'b']) }} from feed"
  models/commas.sql: "{{ config(materialized='incremental', unique_key='a, upper(b)') }} from feed"
  snapshots/all.sql: |
    {% snapshot pair %}
      {{ config(unique_key=['a', 'b'], strategy='check', check_cols=['v'], hard_deletes='invalidate') }} from feed
    {% endsnapshot %}
    {% snapshot single %}
      {{ config(unique_key='b', strategy='check', check_cols=['v']) }} from feed
    {% endsnapshot %}
steps:
  - sql: create table feed as from (values (1, null, 10), (1, '', 20), (2, 'x', 30)) t(a, b, v)
    run: build
  - sql: update feed set v = 11 where b is null
    run: build
  - run: build
    expect:
      exit: 0
      queries:
        select v from merged order by v: [[11], [20], [30]]
        select v from commas order by v: [[11], [20], [30]]
        select v, dbt_valid_to is null from pair order by v: &history [[10, false], [11, true], [20, true], [30, true]]
        select v, dbt_valid_to is null from single order by v: *history
