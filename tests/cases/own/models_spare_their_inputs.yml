about: No kind of model replaces the table or file that it is made from; a source may name a model that does not read it.
oracle: false   # dbt overwrites each of them
files:
  rain.csv: "mm\n1\n2\n"
  models/props.yml: |
    sources:
      - name: raw
        schema: MAIN
        tables: [{name: Orders}, {name: visits}, {name: free}, {name: rain, meta: {external_location: rain.csv}}]
  models/stg_orders.sql: from {{ source('raw', 'Orders') }}
  models/orders.sql: from {{ ref('stg_orders') }} where id = 1
  models/more.sql: "{{ config(materialized='incremental', alias='visits') }} from {{ source('raw', 'visits') }}"
  models/plain.sql: "{{ config(materialized='table') }} select * from plain where id = 1"
  models/wet.sql: "{{ config(materialized='external', location='./rain.csv') }} from {{ source('raw', 'rain') }} where mm = 2"
  models/free.sql: with free as (select 5 as id) select * from free
  models/glued.sql: "{{ config(materialized='external', glue_register=true) }} select 1 as id"
steps:
  - sql: |
      create table orders as from range(2) t(id); create table visits as from orders;
      create table plain as from orders; create table free as from orders;
    run: run
    expect:
      exit: 1
      says: [orders.sql, more.sql, plain.sql, wet.sql, glue_register]
      queries:
        select count(*) from orders: [[2]]
        select count(*) from visits: [[2]]
        select count(*) from plain: [[2]]
        select count(*) from 'rain.csv': [[2]]
        select id from free: [[5]]
