about: A database that cannot be opened fails debug and docs generate.
engine: duckdb
oracle: false   # the messages are our own
files:
  models/a.sql: select 1 as id
  profiles.yml: |
    shop:
      target: dev
      outputs:
        dev: {type: duckdb, path: shop.duckdb}
        attached: {type: duckdb, path: shop.duckdb, attach: [{path: raw.duckdb, read_only: true}]}
        misspelt: {type: duckdb, path: shop.duckdb, settings: {memory_limt: 1GB}}
steps:
  - {run: build, expect: {exit: 0}}
  - {run: debug -t attached, expect: {exit: 1, says: [raw.duckdb]}}
  - {run: docs generate -t attached, expect: {exit: 2, says: [raw.duckdb]}}
  - {run: docs generate -t misspelt, expect: {exit: 2, says: [memory_limt]}}
