about: A project's own macros for dbt's steps are called, with dbt's arguments, and may call the built-in ones.
files:
  profiles.yml: |
    shop: {target: dev, outputs: {dev: {type: duckdb, path: shop.duckdb, threads: 1}}}
  macros/steps.sql: |
    {% macro note(text) %}
      {% if execute %}{% do run_query("insert into main.trail select '" ~ text ~ "' except from main.trail") %}{% endif %}
    {% endmacro %}
    {% macro create_schema(relation) %}
      {% if relation.schema != 'main' %}{% do note('create_schema ' ~ relation.schema) %}{% endif %}
      {{ return(dbt.duckdb__create_schema(relation)) }}
    {% endmacro %}
    {% macro rename_relation(from_relation, to_relation) %}
      {% if to_relation.identifier.startswith('kept') %}
        {% do note('rename ' ~ from_relation.identifier ~ ' to ' ~ to_relation.identifier) %}
      {% endif %}
      {{ return(dbt.duckdb__rename_relation(from_relation, to_relation)) }}
    {% endmacro %}
    {% macro duckdb__get_create_index_sql(relation, index_dict) %}
      create table if not exists main.wanted_index as select '{{ index_dict.columns | join }}' as name
    {% endmacro %}
    {% macro duckdb__truncate_relation(relation) %}
      {% do note('truncate ' ~ relation.identifier) %}
      {{ return(dbt.default__truncate_relation(relation)) }}
    {% endmacro %}
    {% macro duckdb__load_csv_rows(model, agate_table) %}
      {% do note('load ' ~ model.name ~ ' ' ~ agate_table.rows | length) %}
      {{ return(dbt.default__load_csv_rows(model, agate_table.limit(2))) }}
    {% endmacro %}
    {% macro duckdb__get_binding_char() %}{{ return('?') }}{% endmacro %}
    {% macro duckdb__create_csv_table(model, agate_table) %}
      {% set sql = dbt.default__create_csv_table(model, agate_table) %}
      {% do run_query('alter table ' ~ this ~ " add column origin text default 'seed'") %}
      {{ return(sql) }}
    {% endmacro %}
    {% macro duckdb__post_snapshot(staging_relation) %}
      {% do note('post_snapshot') %}{% do adapter.commit() %}
    {% endmacro %}
  seeds/ports.csv: "id,name,depth,open,since\n1,it's,2.5,true,2020-01-02\n2,,3.25,false,\n3,c,1,true,2021-01-01\n"
  models/kept.sql: |
    {{ config(materialized='table', schema='side', indexes=[{'columns': ['id']}]) }} select * from {{ ref('ports') }}
  snapshots/history.sql: |
    {% snapshot history %}
    {{ config(unique_key='id', strategy='timestamp', updated_at='seen') }} select 1 as id, timestamp '2020-01-01' as seen
    {% endsnapshot %}
steps:
- sql: create table trail (step text)
- run: build
- run: build
