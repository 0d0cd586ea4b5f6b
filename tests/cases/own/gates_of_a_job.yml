about: Freshness limits in both places are merged, a filter is rendered, and a deprecation or an empty run can be an error.
files:
  models/old.sql: select 1 as id
  models/schema.yml: |
    models: [{name: old, deprecation_date: 2020-01-01}]
    sources:
      - name: raw
        schema: main
        tables:
          - name: loads
            freshness: {error_after: {count: 1, period: day}}
            config:
              loaded_at_field: loaded
              freshness: {warn_after: {count: 1, period: hour}, filter: "id = {{ var('id', 1) }}"}
steps:
  - sql: create table loads as select 1 as id, timestamp '2020-01-01' as loaded union all select 2, timestamp '2999-01-01'
  - run: source freshness
  - run: "source freshness --vars '{id: 2}'"
  - run: run
  - run: "run --no-partial-parse --warn-error-options '{error: [DeprecatedModel]}'"
  - run: "test --warn-error-options '{error: [NothingToDo]}'"
