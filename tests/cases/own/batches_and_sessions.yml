about: A batch's filter stays out of ephemeral parents, and no batch, node or hook inherits another's session.
files:
  dbt_project.yml: |
    name: shop
    profile: shop
    on-run-start: ["set integer_division = true"]
    on-run-end: ["create or replace table ending as select 7 / 2 as half"]
  models/events.sql: |
    {{ config(materialized='table', event_time='seen') }}
    select day as id, 7 as user_id, make_timestamp(2024, 1, day, 10, 0, 0) as seen from range(1, 4) t(day)
  models/firsts.sql: |
    {{ config(materialized='ephemeral') }}
    select user_id, min(seen) as first_seen from {{ ref('events') }} group by 1
  models/daily.sql: |
    {{ config(materialized='incremental', incremental_strategy='microbatch', event_time='seen', begin='2024-01-01',
              batch_size='day', sql_header='create temp macro following(n) as n + 1;') }}
    select e.*, following(id) as next_id, first_seen from {{ ref('events') }} e join {{ ref('firsts') }} using (user_id)
  models/orders.sql: |
    {{ config(materialized='table', pre_hook='create temp table orders as select 1 as id') }}
    select * from orders
  models/own_steps.py: |
    def model(dbt, session):
        try:
            session.execute("select 'x'::int")
        except Exception:
            pass
        session.begin()
        session.execute("create or replace table aside as select 1 as n")
        session.commit()
        (seen,) = session.cursor().execute("select count(*) from aside").fetchone()
        return session.sql(f"select {seen} as seen")
steps:
  - {run: run --event-time-start 2024-01-01 --event-time-end 2024-01-04, expect: {exit: 0}}
  - {run: run --event-time-start 2024-01-02 --event-time-end 2024-01-04, expect: {exit: 0}}
