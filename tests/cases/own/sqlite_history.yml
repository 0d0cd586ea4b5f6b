about: On SQLite, contracts, unit tests, microbatches, schema changes and hard deletes work, and leading zeros are not dropped.
engine: sqlite
oracle: false   # dbt-sqlite has none of these
files:
  models/props.yml: |
    sources: [{name: raw, schema: main, tables: [{name: feed, config: {event_time: day}}]}]
    models:
      - name: promised
        config: {materialized: table, contract: {enforced: true}}
        columns: [{name: id, data_type: integer, constraints: [{type: primary_key}]}, {name: label, data_type: text}]
    unit_tests:
      - name: labels
        model: promised
        given: [{input: "source('raw', 'feed')", format: csv, rows: "id,day\n4,2024-05-06\n"}]
        expect: {format: csv, rows: "id,label\n5,2024-05-06!\n"}
  models/promised.sql: select day || '!' as label, id + 1 as id from {{ source('raw', 'feed') }}
  models/daily.sql: |
    {{ config(materialized='incremental', incremental_strategy='microbatch', event_time='day', batch_size='day', begin='2024-01-01') }}
    select id, day from {{ source('raw', 'feed') }}
  models/growing.sql: "{{ config(materialized='incremental', unique_key=['id', 'fee'], on_schema_change='append_new_columns') }} select * from feed"
  models/codes.sql: "{{ config(materialized='incremental') }} select cast('07' as {{ var('type', 'int') }}) as zip"
  snapshots/versions.yml: |
    snapshots:
      - {name: versions, relation: "source('raw', 'feed')", config: {unique_key: id, strategy: check, check_cols: [fee], hard_deletes: new_record}}
steps:
  - sql: create table feed (id int, day date, fee int); insert into feed values (1, '2024-01-01', null), (2, '2024-01-02', 5);
    run: build --event-time-start 2024-01-01 --event-time-end 2024-01-03
    expect: {exit: 0}
  - sql: delete from feed where id = 2; alter table feed add column note text; insert into feed values (3, '2024-01-02', 19.75, 'new');
    run: "build --event-time-start 2024-01-02 --event-time-end 2024-01-03 --vars 'type: text'"
    expect:
      exit: 1
      says: [zip]
      queries:
        select zip from codes: [[7]]
        select id from promised order by 1: [[2], [4]]
        select id from daily order by 1: [[1], [3]]
        select id, fee, note from growing order by 1: [[1, null, null], [2, 5, null], [3, 19.75, new]]
        select id, dbt_is_deleted, dbt_valid_to is null from versions order by 1, 2:
          [[1, "False", 1], [2, "False", 0], [2, "True", 1], [3, "False", 1]]
