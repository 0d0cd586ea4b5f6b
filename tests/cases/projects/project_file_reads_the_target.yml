about: Any setting of dbt_project.yml may read `target`, and a template may give a whole list. A key that only tests take is the user's own on a model.
files:
  dbt_project.yml: |
    name: shop
    version: '1.0'
    config-version: 2
    profile: shop
    model-paths: ["models/{{ target.type }}"]
    seed-paths: "{{ ['rows'] | as_native }}"
    quoting: {identifier: "{{ (target.type != 'snowflake') | as_bool }}"}
  models/duckdb/kites.sql: "{{ config(severity='high', where=1, alias=2) }} select * from {{ ref('sizes') }}"
  models/snowflake/kites.sql: select 2 as id
  rows/sizes.csv: "id\n1\n"
steps:
  - run: build
