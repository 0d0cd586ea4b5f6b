about: Flags in YAML, a config under arguments, a Python model among views, a wrapped materialization and a printed table.
files:
  dbt_project.yml: |
    name: shop
    profile: shop
    models:
      +materialized: view
      shop: {only_built: {+enabled: "{{ flags.WHICH == 'build' }}"}}
  seeds/notes.csv: "id,description,filter\n1,7,8\n"
  seeds/notes.yml: |
    seeds:
      - name: notes
        config: {column_types: {description: "{{ 'text' }}", filter: "{{ 'bigint' }}"}}
        columns:
          - name: id
            data_tests:
              - accepted_values: {arguments: {values: [2], config: {severity: warn}}}
              - not_null: {config: {enabled: "{{ flags.FULL_REFRESH == true }}"}}
  models/only_built.sql: select 1 as id
  models/snake.py: "def model(dbt, session):\n    return dbt.ref('notes')"
  models/nested.sql: "{{ config(materialized='wrapped') }} select {'x': 1, 'y': {'z': 2}} as st"
  models/leaves.sql: |
    -- depends_on: {{ ref('nested') }}
    {% set leaves = adapter.get_columns_in_relation(ref('nested'))[0].flatten() if execute else [] %}
    select '{{ leaves | map(attribute='name') | join(' ') }}' as names, '{{ partition_range('20200131,20200201') | join }}' as days
  models/indexed.sql: |
    {{ config(materialized='incremental', unique_key='id', indexes=[{'columns': ['id']}], on_schema_change='sync_all_columns') }}
    select 1 as id, 2 as {{ var('column', 'old') }}
  macros/all.sql: |
    {% materialization wrapped, default %}{{ return(dbt.materialization_table_duckdb()) }}{% endmaterialization %}
    {% materialization view, default %}{{ exceptions.raise_compiler_error('displaced') }}{% endmaterialization %}
    {% macro peek() %}{% do run_query('select 4711 as n, 1.5 as f').print_table() %}{% endmacro %}
steps:
  - run: seed
  - run: run
  - run: "build --vars '{column: new}'"
    expect: {queries: {select count(*) from duckdb_indexes(): [[1]]}}
  - run: build --full-refresh
  - run: run-operation peek
    expect: {says: ["4711"]}
  - run: "run-operation create_schema --args '{relation: text}'"
