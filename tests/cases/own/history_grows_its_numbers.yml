about: An incremental column widens for a number that is too large for it, and takes a type once it has values.
oracle: false   # dbt fails
files:
  models/counts.sql: "{{ config(materialized='incremental') }} select {{ var('n') }} as n, {{ var('d') }} as d, {{ var('t') }} as t"
steps:
  - run: "run --vars '{n: 5, d: 1.5, t: \"null\"}'"
  - run: "run --vars '{n: -5000000000, d: 12345.5, t: chr(120)}'"
    expect: {exit: 0, says: [Widened n], queries: {"select n, d::double, t from counts order by n": [[-5000000000, 12345.5, x], [5, 1.5, null]]}}
