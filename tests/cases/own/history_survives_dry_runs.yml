about: --empty changes no stored row of an incremental model, a microbatch model or a snapshot of an ephemeral model.
oracle: false   # dbt stores a total of 0, empties the batches and closes the snapshot's rows
files:
  models/props.yml: "sources: [{name: raw, schema: main, tables: [{name: feed, config: {event_time: seen}}]}]"
  models/passed_on.sql: "{{ config(materialized='ephemeral') }} from {{ source('raw', 'feed') }}"
  models/total.sql: "{{ config(materialized='incremental', unique_key='id') }} select 1 as id, count(*) as n from {{ ref('passed_on') }}"
  models/daily.sql: |
    {{ config(materialized='incremental', incremental_strategy='microbatch', event_time='seen', batch_size='day', begin='2024-01-01') }}
    from {{ ref('passed_on') }}
  snapshots/versions.yml: |
    snapshots:
      - {name: versions, relation: ref('passed_on'), config: {unique_key: id, strategy: check, check_cols: all, hard_deletes: new_record}}
steps:
  - sql: create table feed as select 1 as id, timestamp '2024-01-02 08:00' as seen
    run: build --event-time-start 2024-01-01 --event-time-end 2024-01-03
  - run: build --empty --event-time-start 2024-01-01 --event-time-end 2024-01-03
    expect:
      exit: 0
      queries:
        select n from total: [[1]]
        select id from daily: [[1]]
        select dbt_valid_to is null, dbt_is_deleted from versions: [[true, "False"]]
