about: A timestamp snapshot compares text with offsets from UTC as times, also when summer time ends.
engine: sqlite
oracle: false   # dbt compares the text
files:
  models/plans.sql: |
    {{ config(materialized='table') }}
    select 1 as id, '{{ env_var("PLAN") }}' as plan, '{{ env_var("AT") }}' as changed
  snapshots/past.yml: "snapshots: [{name: past, relation: ref('plans'), config: {strategy: timestamp, unique_key: id, updated_at: changed}}]"
steps:
  - {run: build, env: {PLAN: free, AT: "2024-10-27T02:50:00+02:00"}}
  - {run: build, env: {PLAN: paid, AT: "2024-10-27T02:10:00+01:00"}}
  - {run: build, env: {PLAN: paid, AT: "2024-10-27T02:10:00+01:00"}}
  - run: build
    env: {PLAN: earlier, AT: "2024-10-27T02:55:00+02:00"}
    expect:
      exit: 0
      queries:
        select count(*) from past: [[2]]
        select plan from past where dbt_valid_to is null: [[paid]]
