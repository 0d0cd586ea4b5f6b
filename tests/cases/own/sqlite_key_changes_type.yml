about: A key that SQLite will store as text replaces the row that has that text.
engine: sqlite
oracle: false   # dbt stores the key twice
files:
  models/keyed.sql: "{{ config(materialized='incremental', unique_key='k') }} select cast('1' as text) as k, 1 as a"
steps:
  - run: run
  - write: {models/keyed.sql: "{{ config(materialized='incremental', unique_key='k') }} select 1 as k, 2 as a"}
    run: run
    expect: {exit: 0, queries: {select a from keyed: [[2]]}}
