about: Slips that would pass in silence, or with a message that hides the cause, are named.
oracle: false   # dbt ignores them, or crashes
files:
  models/kept.sql: "{{ config(materialized='incremental') }} select 1 as id, 2 as 番号, 3 as \"group\""
  macros/dollars.sql: "{% macro dollars(cents) %}{{ cents }} / 100{% endmacro %}"
steps:
  - run: run
  - write: {models/kept.sql: "\n{{ config(materialized=incremental) }} select 1 as id"}
    run: run
    expect: {exit: 1, says: ["models/kept.sql:2", put it in quotes], queries: {select 番号 from kept: [[2]]}}
  - write:
      models/kept.sql: "{{ config(materialized='incremental') }} select 1 as id, 2 as 番号, 3 as \"group\""
      models/kept.yml: "models: [{name: kept, columns: [{name: 番号, data_tests: [unique]}, {name: group, data_tests: [unique]}]}]"
      models/priced.sql: select {{ dolars('1') }} as price
    run: build
    expect: {exit: 1, says: ["Did you mean 'dollars'", (番号), "quote: true"]}
  - write: {models/priced.sql: "select * from {{ ref(‘kept’) }}"}
    run: parse
    expect: {exit: 2, says: [plain quotes]}
  - delete: [models/priced.sql, models/kept.yml]
    write:
      dbt_project.yml: "name: shop\nprofile: shop\nmodels:\n  shop:\n    +materialized:table\nseeds: {+column_types: {cent: text}}"
      seeds/prices.csv: "cents,day,code\n1,2024-02-28,4.00638E+12\n2,2024-02-30,4006381333931\n"
      seeds/headless.csv: "1,a\n2,b\n"
    run: seed
    expect:
      exit: 1
      says:
        - dbt_project.yml:5
        - Did you mean 'cents'
        - "'2024-02-30') is text only because"
        - a spreadsheet has dropped
        - "seeds/headless.csv:1: This line looks like data"
      queries: {select count(*) from prices: [[2]]}
  - write: {seeds/headless.csv: "id\n<<<<<<< HEAD\n1\n=======\n2\n>>>>>>> other\n"}
    run: seed
    expect: {exit: 1, says: ["seeds/headless.csv:2", Resolve the conflict]}
  - write: {tests/few.sql: "{{ config(error_if='=> 10') }} select 1"}
    run: test --select few
    expect: {exit: 1, says: [tests/few.sql, must be a comparison]}
  - delete: [tests/few.sql]
    write: {profiles.yml: "shop: {target: dev, outputs: {dev: {type: duckdb, pth: shop.duckdb}}}"}
    run: parse
    expect: {exit: 2, says: [profiles.yml, Did you mean 'path']}
  - run: debug
    expect: {exit: 1, says: [Did you mean 'path']}
  - write: {profiles.yml: "shop: {target: dev, outputs: {dev: {type: duckdb}}}"}
    run: debug
    expect: {says: [":memory:"]}
  - write: {profiles.yml: "shop: {target: dev, outputs: {dev: {type: duckdb, path: seeds/prices.csv}}}"}
    run: run
    expect: {exit: 2, says: [not a database]}
