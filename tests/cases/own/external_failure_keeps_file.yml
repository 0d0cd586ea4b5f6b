about: An external model that fails, in its query or in a hook, leaves the old file and no other; compressed and partitioned files read back.
oracle: false   # dbt has overwritten the file by the time the hook fails
files:
  models/kept.sql: |
    {{ config(materialized='external', location='out/kept.csv', post_hook=var('hook', 'select 1')) }}
    select {{ var('n', 1) }} as n
  models/packed.sql: "{{ config(materialized='external', location='more/packed.json.gz') }} select 1 as n where false"
  models/split.sql: "{{ config(materialized='external', options={'partition_by': 'a, b', 'overwrite': true}) }} select 1 as a, 2 as b, 3 as c"
steps:
  - run: run
  - run: "run --vars '{n: 2, hook: from no_such_table}'"
    expect: {exit: 1, says: [no_such_table]}
  - run: "run --vars '{n: chr(120)::int}'"
    expect:
      exit: 1
      queries:
        select n from kept: [[1]]
        select count(*) from glob('out/*'): [[1]]
        select count(*) from packed: [[0]]
        select a, b, c from split: [[1, 2, 3]]
