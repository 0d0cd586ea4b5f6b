about: Entries that dbt reads in a way of its own. Templates give lists, a version's config is merged deeply, and a seed beats a model of its name.
files:
  dbt_project.yml: |
    name: shop
    version: '1.0'
    config-version: 2
    profile: shop
    model-paths: [sql/models]
    vars:
      columns: [{name: id, data_tests: [not_null]}]
    data_tests:
      shop:
        models: {+severity: warn}
  sql/models/fares_v1.sql: select null::int as id, '' as log
  sql/models/twin.sql: "{{ config(alias='twin_model') }} select 'model' as kind"
  seeds/twin.csv: "kind\nseed\n"
  sql/models/reader.sql: select * from {{ ref('twin') }}
  sql/models/p.yml: |
    models:
      - name: fares
        columns: "{{ var('columns') }}"
        config:
          materialized: table
          post_hook: ["update {{ this }} set log = log || 'model '"]
        versions:
          - v: 1
            config:
              post_hook: ["update main.fares_v1 set log = log || 'version '"]
    sources:
      - name: gone
        description: "{{ doc('missing') }}"
        config: {enabled: false}
        tables: [{name: t}]
steps:
  - run: build
