about: On SQLite a quoted name that is no column never becomes text in a key, a built-in test or a stored row.
engine: sqlite
oracle: false   # dbt stores the column's name as its value, and passes the test
files:
  models/people.sql: "{{ config(materialized='incremental', unique_key='id') }} select 1 as id, 'a@x' as email"
  models/own_text.sql: select "kept" as word
  snapshots/past.sql: |
    {% snapshot past %}{{ config(strategy='check', check_cols='all', unique_key=env_var('KEY', 'id')) }}
    select * from {{ ref('people') }}{% endsnapshot %}
steps:
  - run: build
    expect: {exit: 0, queries: {select word from own_text: [[kept]]}}
  - run: snapshot
    env: {KEY: '"i d"'}
    expect: {exit: 1, queries: {select count(*) from past: [[1]]}}
  - write: {models/people.sql: "{{ config(materialized='incremental', unique_key='id') }} select 1 as id"}
    run: run --select people
    expect: {exit: 1, says: [no longer gives], queries: {select email from people: [[a@x]]}}
  - write: {models/people.yml: "models: [{name: people, columns: [{name: e mail, quote: true, data_tests: [not_null]}]}]"}
    run: test
    expect: {exit: 1, says: [no such column]}
  - write: {models/own_text.sql: select 1 as x; drop table people}
    run: run --select own_text
    expect: {exit: 1, says: [one query], queries: {select count(*) from people: [[1]]}}
