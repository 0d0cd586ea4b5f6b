about: A project's own snapshot strategy and materialization build on the built-in macros, and tables with foreign keys are rebuilt.
files:
  macros/own.sql: |
    {% macro snapshot_rises_strategy(node, old, new, config_, exists) %}
      {% set strategy = snapshot_timestamp_strategy(node, old, new, config_, exists) %}
      {% do strategy.update(row_changed=new ~ '.v > ' ~ old ~ '.v') %}
      {{ return(strategy) }}
    {% endmacro %}
    {% materialization upsert, default %}
      {% set target = this.incorporate(type='table') %}
      {% if load_relation(this) %}
        {% set rows = make_temp_relation(target) %}
        {% do run_query(create_table_as(true, rows, sql)) %}
        {% set columns = process_schema_changes('append_new_columns', rows, target) %}
        {% set main = get_delete_insert_merge_sql(target, rows, 'id', columns, none) %}
      {% else %}
        {% set main = create_table_as(false, target, sql) %}
      {% endif %}
      {% call statement('main') %}{{ main }}{% endcall %}
      {% do persist_docs(target, model) %}
      {% do adapter.commit() %}
      {{ return({'relations': [target]}) }}
    {% endmaterialization %}
  models/upserted.sql: "{{ config(materialized='upsert', persist_docs={'relation': true, 'columns': true}) }} from feed"
  models/parent.sql: select id from feed
  models/child.sql: select id from {{ ref('parent') }}
  models/props.yml: |
    models:
      - {name: upserted, description: It's here., columns: [{name: v, description: A value.}]}
      - name: parent
        config: &contract {materialized: table, contract: {enforced: true}}
        columns: [{name: id, data_type: int, constraints: [{type: primary_key}]}]
      - name: child
        config: *contract
        columns: [{name: id, data_type: int, constraints: [{type: foreign_key, to: ref('parent'), to_columns: [id]}]}]
  snapshots/peaks.sql: |
    {% snapshot peaks %}{{ config(unique_key='id', strategy='rises', updated_at='seen') }} from feed {% endsnapshot %}
steps:
  - sql: create table feed as from (values (1, 5, timestamp '2024-01-01'), (2, 5, timestamp '2024-01-01')) t(id, v, seen)
    run: build
  - sql: update feed set v = id * 3, seen = '2024-02-01'; alter table feed add column extra int; insert into feed values (3, 1, '2024-02-01', 1);
    run: build
    expect:
      queries:
        select comment from duckdb_tables() where comment is not null: [[It's here.]]
        select column_name, comment from duckdb_columns() where comment is not null: [[v, A value.]]
