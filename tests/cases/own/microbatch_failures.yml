about: A failed batch leaves the others, retry runs only that batch, and a failed full refresh leaves the whole table.
oracle: false   # dbt replaces the table with its first batch before it tries the others
files:
  models/props.yml: "sources: [{name: raw, schema: main, tables: [{name: feed, config: {event_time: seen}}]}]"
  models/daily.sql: |
    {{ config(materialized='incremental', incremental_strategy='microbatch', event_time='seen', batch_size='day', begin='2024-01-01') }}
    select seen, code::int as code from {{ source('raw', 'feed') }}
steps:
  - sql: create table feed as from (values (date '2024-01-01', '1'), (date '2024-01-02', 'x'), (date '2024-01-03', '3')) t(seen, code)
    run: run --event-time-start 2024-01-01 --event-time-end 2024-01-04
    expect: {exit: 1, says: ["20240102", models/daily.sql], queries: {select code from daily order by 1: [[1], [3]]}}
  - sql: update feed set code = if(code = 'x', '2', code || '0')
    run: retry
    expect: {exit: 0, queries: {select code from daily order by 1: [[1], [2], [3]]}}
  - sql: update feed set code = 'y' where code = '30'
    run: run --full-refresh --event-time-start 2024-01-01 --event-time-end 2024-01-04
    expect:
      exit: 1
      queries:
        select code from daily order by 1: [[1], [2], [3]]
        select count(*) from information_schema.tables: [[2]]
