about: The flags that choose between dbt's older and newer behaviour are followed.
files:
  dbt_project.yml: |
    name: shop
    profile: shop
    flags:
      skip_nodes_if_on_run_start_fails: false
      source_freshness_run_project_hooks: false
      require_ref_searches_node_package_before_root: true
    on-run-start: select * from no_such_table
  packages.yml: "packages: [{local: kit}]"
  kit/dbt_project.yml: "name: kit"
  kit/models/rate.sql: "{{ config(alias='kit_rate') }} select 'kit' as owner"
  kit/models/reader.sql: select * from {{ ref('rate') }}
  models/rate.sql: select 'shop' as owner
  models/sources.yml: |
    sources:
      - name: raw
        schema: main
        config: {loaded_at_field: now(), freshness: {warn_after: {count: 1, period: day}}}
        tables: [{name: rate}]
steps:
  - run: deps
  - run: run
    expect: {queries: {select owner from reader: [[kit]]}}
  - run: source freshness
