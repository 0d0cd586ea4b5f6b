about: Text with an offset from UTC does not lose it in an incremental model's timestamp column.
engine: duckdb
oracle: false   # dbt drops the offset
files:
  models/visits.sql: |
    {{ config(materialized='incremental') }}
    select {{ env_var("AT") }} as seen
steps:
  - {run: run, env: {AT: "timestamp '2024-01-01 08:00:00'"}}
  - {run: run, env: {AT: "'2024-01-01 09:00:00+00:00'"}, expect: {exit: 0}}
  - run: run
    env: {AT: "'2024-01-01 10:00:00+02:00'"}
    expect: {exit: 1, says: [would be altered], queries: {select count(*) from visits: [[2]]}}
