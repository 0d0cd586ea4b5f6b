about: A timestamp snapshot sees a change to a row that had no time, or whose time is text; day-first text is refused.
engine: sqlite
oracle: false   # dbt misses each of these changes
files:
  models/plans.sql: |
    {{ config(materialized='table') }}
    select 1 as id, '{{ env_var("PLAN") }}' as plan, cast({{ env_var("AT") }} as text) as changed
  snapshots/past.yml: "snapshots: [{name: past, relation: ref('plans'), config: {strategy: timestamp, unique_key: id, updated_at: changed}}]"
steps:
  - {run: build, env: {PLAN: free, AT: "null"}}
  - {run: build, env: {PLAN: paid, AT: "'2024-01-10T00:00:00'"}}
  - {run: build, env: {PLAN: paid, AT: "'2024-01-10T00:00:00'"}}
  - run: build
    env: {PLAN: gold, AT: "'2024-01-10 12:00:00'"}
    expect:
      exit: 0
      queries:
        select count(*) from past: [[3]]
        select plan from past where dbt_valid_to is null: [[gold]]
  - run: build
    env: {PLAN: none, AT: "'10/1/2024'"}
    expect: {exit: 1, says: [does not sort by time], queries: {select count(*) from past: [[3]]}}
