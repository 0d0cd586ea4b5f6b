about: A project's materialization can build on the macros that dbt's own are made of.
oracle: false  # dbt-duckdb lacks the macros that rename
files:
  macros/swapped.sql: |
    {% materialization swapped, default %}
      {% set target = this.incorporate(type=var('kind')) %}
      {% set existing = load_relation(this) %}
      {% do validate_sql(sql) %}
      {% call statement('main') %}
        {{ get_replace_sql(existing, target, sql) if existing else get_create_sql(target, sql) }}
      {% endcall %}
      {% do adapter.commit() %}
      {{ return({'relations': [target]}) }}
    {% endmaterialization %}
    {% materialization wrapped, default %}{{ return(create_or_replace_view()) }}{% endmaterialization %}
    {% macro check_history() %}{% do adapter.valid_snapshot_target(ref('bins')) %}{% endmacro %}
    {% macro listed(relation, privilege, grantees) %}{{ privilege }} to {{ grantees | join }}{% endmacro %}
    {% macro describe() %}
      {% set index = adapter.parse_index({'columns': ['id'], 'unique': true}) %}
      {% do run_query('create unique index "' ~ index.render(ref('bins')) ~ '" on bins (' ~ index.columns[0] ~ ')') %}
      {{ print(get_dcl_statement_list(ref('bins'), {'select': ['ada', 'bo'], 'insert': []}, listed)) }}
    {% endmacro %}
    {% macro back_up() %}
      {% set relation = load_relation(ref('bins')) %}
      {% do run_query(get_create_backup_sql(relation)) %}
      {% set columns = {'id': {'name': 'id', 'data_type': 'int', 'constraints': [{'type': 'not_null'}]}} %}
      {% set definitions = adapter.render_raw_columns_constraints(columns)
        + adapter.render_raw_model_constraints([{'type': 'primary_key', 'columns': ['id']}]) %}
      {% do run_query('create table keyed (' ~ definitions | join(', ') ~ ')') %}
      {% do run_query('create table blank as ' ~ get_empty_schema_sql(columns)) %}
      {% set key = ['id', 'id + 1'] %}
      {% do run_query('create table joined as with k as (select ' ~ unique_key_fields(key) ~ ' from bins__dbt_backup)
        select a.* from k as a join k as b on ' ~ unique_key_join_on(key, 'a', 'b')
        ~ ' where ' ~ unique_key_is_not_null(key, 'b')) %}
    {% endmacro %}
  models/bins.sql: |
    {{ config(materialized='swapped') }}
    select {{ var('id') }} as id
steps:
  - run: "run --vars '{kind: view, id: 1}'"
    expect: {exit: 0, queries: {"select id from bins": [[1]]}}
  - run: "run --vars '{kind: view, id: 2}'"
    expect: {exit: 0, queries: {"select id from bins": [[2]]}}
  - run: "run --vars '{kind: table, id: 3}'"
    expect:
      exit: 0
      queries: {"select table_name, table_type from information_schema.tables": [[bins, BASE TABLE]]}
  - run: "run --vars '{kind: table, id: lacking}'"
    expect: {exit: 1, queries: {"select id from bins": [[3]]}}
  - run: run-operation check_history
    expect: {exit: 1, says: ["lacks dbt_scd_id, dbt_valid_from, dbt_valid_to"]}
  - run: run-operation back_up
    expect:
      exit: 0
      queries:
        "select * from joined": [[3, 4]]
        "select typeof(id), id from blank": [[INTEGER, null]]
        "select constraint_type from duckdb_constraints() order by 1": [[NOT NULL], [PRIMARY KEY]]
  - write: {models/lids.sql: "{{ config(materialized='wrapped') }} select 7 as id"}
    run: "run --vars '{kind: table, id: 3}'"
    expect: {exit: 0, queries: {"select id from lids": [[7]]}}
  - run: run-operation describe
    expect:
      exit: 0
      says: ["['select to ada', 'select to bo']"]
      queries: {"select table_name from duckdb_indexes()": [[bins]]}
