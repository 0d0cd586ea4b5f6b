about: --sample filters what has an event_time, also for batches; a table function takes parameters.
files:
  seeds/events.csv: "id,happened\n1,2024-01-01 10:00:00\n2,2024-01-02 10:00:00\n3,2024-01-03 10:00:00\n"
  seeds/events.yml: "seeds: [{name: events, config: {event_time: happened}}]"
  models/copied.sql: "{{ config(materialized='table') }} select * from {{ ref('events') }}"
  models/whole.sql: "{{ config(materialized='table') }} select * from {{ ref('events').render() }}"
  models/daily.sql: |
    {{ config(materialized='incremental', incremental_strategy='microbatch', event_time='happened',
              batch_size='day', begin='2024-01-01') }}
    select * from {{ ref('events') }}
  models/above.sql: |
    {{ config(materialized='table_function', parameters=['least_id']) }}
    select * from {{ ref('whole') }} where id >= least_id
  models/late.sql: "{{ config(materialized='table') }} select id from {{ ref('above') }}(3)"
steps:
  - run: "build --sample \"{'start': '2024-01-02', 'end': '2024-01-03'}\""
    expect: {queries: {select id from copied: [[2]], select id from daily: [[2]], from late: [[3]]}}
  - run: run --select copied --sample '3 days'
    expect: {queries: {select count(*) from copied: [[0]]}}
  - run: run --select copied
  - write: {models/above.sql: "{{ config(materialized='table_function', parameters='n') }} select n + 1 as id"}
    run: run --select above+
    expect: {queries: {from late: [[4]]}}
