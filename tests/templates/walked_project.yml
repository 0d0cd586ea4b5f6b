# A project whose templates call `walk` (see walker.py) in each kind of context.
profiles.yml: |
  shop:
    target: dev
    outputs:
      dev:
        type: duckdb
        path: shop.duckdb
        schema: "main{{ walk('profile', context) }}"
dbt_project.yml: |
  name: shop
  version: '1.0'
  config-version: 2
  profile: shop
  vars: {colour: red, shade: "dark {{ var('colour') }}"}
  models:
    shop:
      +materialized: table
      +tags: [daily]
      +meta: {owner: "Ada{{ walk('project file', context) }}"}
  on-run-start: "{{ walk('on-run-start', context, whole_graph=graph) }}"
  on-run-end: "{{ walk('on-run-end of ' ~ flags.WHICH, context, calls=result_calls()) }}"
seeds/prices.csv: |
  id,price,loaded_at
  1,2.5,2020-01-01 00:00:00
seeds/prices.yml: |
  seeds:
    - name: prices
      config: {post_hook: "{{ walk('seed hook', context) }}"}
models/orders.sql: |
  {{ config(pre_hook="{{ walk('pre-hook', context) }}", post_hook="{{ walk('post-hook', context) }}") }}
  {{ walk('model', context, calls=model_calls(), a_metric=metric('sales')) }}
  select id, price, loaded_at from {{ ref('prices') }}
models/doubled.sql: |
  {{ walk('unit test', context) if var('under_test', false) }}
  select id * 2 as id from {{ ref('orders') }}
models/custom.sql: |
  {{ config(materialized='walked') }}
  select 1 as id
models/days.sql: select cast('2020-01-01' as date) as day
models/properties.yml: |
  models:
    - name: orders
      description: "Orders{{ walk('description', context) }}"
      config: {meta: {team: "sales{{ walk('properties', context) }}"}}
      columns:
        - name: id
          data_type: integer
          data_tests:
            - walked: {arguments: {most: 5}}
        - name: price
    - name: days
      time_spine: {standard_granularity_column: day}
      columns: [{name: day, granularity: day}]
  sources:
    - name: raw
      schema: main
      tables:
        - name: prices
          config:
            freshness: {warn_after: {count: 1, period: day}}
            loaded_at_query: "select max(loaded_at) from {{ this }} {{ walk('freshness', context) }}"
  unit_tests:
    - name: doubles
      model: doubled
      overrides: {vars: {under_test: true}}
      given: [{input: ref('orders'), rows: [{id: 1}]}]
      expect: {rows: [{id: 2}]}
  exposures:
    - {name: report, type: dashboard, owner: {name: Ada}, depends_on: [ref('orders')]}
  semantic_models:
    - name: priced
      model: ref('prices')
      defaults: {agg_time_dimension: loaded_at}
      entities: [{name: id, type: primary}]
      dimensions: [{name: loaded_at, type: time, type_params: {time_granularity: day}}]
      measures: [{name: total, agg: sum, expr: price}]
  metrics:
    - {name: sales, label: Sales, type: simple, type_params: {measure: total}}
snapshots/history.sql: |
  {% snapshot history %}
  {{ config(unique_key='id', strategy='check', check_cols='all', post_hook="{{ walk('snapshot hook', context) }}") }}
  select * from {{ ref('prices') }}
  {% endsnapshot %}
tests/none_is_free.sql: |
  {{ walk('singular test', context) }}
  select * from {{ ref('orders') }} where price = 0
macros/walked.sql: |
  {% test walked(model, column_name, most) %}
    {{ walk('generic test', context, tested=model) }}
    select * from {{ model }} where {{ column_name }} > {{ most }}
  {% endtest %}

  {% materialization walked, default %}
    {% call statement('main') %}create or replace table {{ this }} as {{ sql }}{% endcall %}
    {{ walk('materialization', context, stored=load_result('main')) }}
    {% do adapter.commit() %}
    {{ return({'relations': [this]}) }}
  {% endmaterialization %}

  {% macro generate_schema_name(custom_schema_name, node) -%}
    {{ walk('generate_schema_name', context, again=true, node=node, calls=["config.get('alias', 'none')"]) if node.name == 'orders' }}
    {{- target.schema }}
  {%- endmacro %}

  {% macro generate_alias_name(custom_alias_name, node) -%}
    {{ walk('generate_alias_name', context, again=true, node=node) if node.name == 'orders' }}
    {{- node.name }}
  {%- endmacro %}

  {% macro generate_database_name(custom_database_name, node) -%}
    {{ walk('generate_database_name', context, again=true, node=node) if node.name == 'orders' }}
    {{- target.database }}
  {%- endmacro %}

  {% macro look() %}
    {% set query %}
      select 1 as whole, 2.5 as exact, 0.5::double as rough, 'a' as word, true as yes, null as nothing,
        date '2020-01-02' as day, timestamp '2020-01-02 03:04:05' as moment, [1, 2] as list, {'a': 1} as pair,
        interval 1 day as span, time '03:04:05' as clock, '' as blank, 1 as whole
    {% endset %}
    {% call statement('rows', fetch_result=true) %}{{ query }}{% endcall %}
    {% set table = run_query(query) %}
    {% set found = adapter.get_relation(target.database, 'main', 'orders') %}
    {{ walk('run-operation', context, macros=true, calls=operation_calls(),
      stored=load_result('rows'), table=table, row=table.rows[0], table_column=table.columns[0],
      values=table.rows[0].values(), found=found, columns=adapter.get_columns_in_relation(found),
      a_source=source('raw', 'prices'), executed=adapter.execute('select 1 as id', fetch=true)) }}
  {% endmacro %}
macros/calls.sql: |
  {% macro model_calls() %}{{ return([
    "this | string", "this is mapping", "this.get('metadata').type.endswith('Relation')", "this | list | length > 0",
    "this == this.incorporate(type='view')", "this == this.include(database=false).include(database=true)",
    "this.include(database=false) | string", "this.quote(identifier=false) | string",
    "this.incorporate(path={'identifier': 'x'}, type='view').type | string", "this.incorporate(type='view').type.value",
    "this.incorporate(path={'schema': none}) | string", "this.replace_path(schema='x') | string",
    "this.without_identifier() | string", "this.information_schema() | string",
    "this.information_schema('tables') | string", "this.information_schema_only() | string",
    "this.matches(schema='main')", "this.matches(identifier='other')", "this.render_limited()",
    "this.incorporate(limit=3) | string", "this.render_event_time_filtered()", "this['identifier']",
    "this.to_dict().path", "this.to_dict().quote_policy", "this.path.to_dict()", "this.path.get_part('schema')",
    "this.quote_policy.get_part('schema')", "this.incorporate(type='table').can_be_renamed",
    "this.incorporate(type='view').can_be_replaced", "this.create(schema='a', identifier='b') | string",
    "this.get_default_quote_policy().identifier", "this.get_relation_type.View | string",
    "api.Relation.create(schema='a', identifier='b', quote_policy={'schema': false}) | string",
    "api.Relation.create(identifier='b', type=api.Relation.Table).is_table",
    "api.Relation.create('', 'a', 'b').database", "api.Relation.scd_args('id', 'at')",
    "api.Column('a', 'varchar', 5).data_type", "api.Column('a', 'numeric', none, 9, 2).data_type",
    "api.Column.create('a', 'string').dtype", "api.Column.from_description('a', 'varchar(9)').char_size",
    "api.Column.from_description('a', 'decimal(9,2)').numeric_scale", "api.Column('a', 'text').literal(1)",
    "api.Column('a', 'text').can_expand_to(api.Column('a', 'varchar', 300))", "api.Column.numeric_type('numeric', 9, 2)",
    "config.get('materialized')", "config.get('lacking', 1)", "config.get('unique_key', 'id')", "config.get('meta')",
    "config.get('pre_hook') | length", "config.get('owner')", "config.meta_get('owner')", "config.require('tags')",
    "config.get('contract').enforced", "config.get('docs').show", "config.persist_relation_docs()",
    "config.get('materialized', 'view', validator=validation.any['view'])", "config.model.name",
    "model.config.get('unique_key', 'id')", "model.version is none", "tojson(model) is string",
    "var('shade')", "var('lacking', 1)", "var.has_var('colour')", "env_var('LACKING', 1)",
    "metric('sales') | string", "metric('shop', 'sales').package_name", "metric('sales').full_metric_dependency()",
    "metric('sales').base_metric_dependency()", "metric('sales').derived_metric_dependency()",
    "metric('sales').derived_metric_dependency_depth()",
    "adapter.type()", "adapter.quote('a')", "adapter.quote_as_configured('a', 'schema')", "adapter.date_function()",
    "adapter.get_relation(none, 'main', 'lacking')", "adapter.get_columns_in_relation(ref('prices')) | length",
    "adapter.check_schema_exists(database, 'main')", "adapter.list_relations_without_caching(this) | length > 0",
    "adapter.execute('select 1', fetch=true)[1].rows | length", "adapter.valid_incremental_strategies()",
    "adapter.render_raw_columns_constraints({'a': {'name': 'a', 'data_type': 'int', 'constraints': [{'type': 'not_null'}]}})",
    "adapter.render_raw_model_constraints([{'type': 'primary_key', 'name': 'k', 'columns': ['a']}])",
    "adapter.config.vars.to_dict()", "builtins.ref('prices') | string", "context['ref']('prices').name",
    "context.get('lacking')", "'look' in context", "'look' in context['shop']", "'run_query' in context.keys() | list",
    "run_query('select 1') is none", "load_result('lacking')", "is_incremental()", "should_full_refresh()",
    "run_started_at.tzinfo | string", "run_started_at.astimezone(modules.pytz.timezone('Asia/Tokyo')).tzname()",
    "try_or_compiler_error('no', fromjson, '1')", "tojson({'b': 1, 'a': none})", "toyaml({'b': 1, 'a': [1]})",
    "set([1, 1]) | list", "zip([1], [2]) | list", "local_md5('a')", "diff_of_two_dicts({'a': []}, {})", "render('{{ 1 }}')",
  ]) }}{% endmacro %}

  {% macro operation_calls() %}{{ return([
    "run_query('create temp table t (a int)').rows | length", "run_query('select 1 as a where false').column_names",
    "run_query('select 1 as a').columns['a'].values()", "run_query('select 1 as a').rows[0].dict() | list",
    "run_query('select 1 as a').rows[0].a", "run_query('select 1 as a')[0][0]", "run_query('select 1 as a') | length",
    "run_query('select 1 as a').rename(['b']).column_names", "run_query('select 1 as a').select(['a']).limit(1) | length",
    "run_query('select 2.0::double as a').rows[0][0] | string", "run_query('select 1 as a').group_by('a').keys()",
    "adapter.convert_type(run_query('select 2.5 as a'), 0)", "adapter.convert_type(run_query('select 1 as a'), 0)",
    "adapter.get_column_schema_from_query('select 1::decimal(9,2) as a')[0].data_type",
    "adapter.get_missing_columns(ref('orders'), ref('doubled')) | map(attribute='name') | list",
    "adapter.standardize_grants_dict(run_query(\"select 'a' as grantee, 'select' as privilege_type\"))",
    "adapter.execute('select 1')[0] | string", "adapter.execute('select 1')[0].to_dict()",
    "[store_raw_result('r', 'done', 'OK', 3), load_result('r').items() | map('first') | list][1]",
    "[store_raw_result('r', 'done', 'OK', 3), load_result('r') is mapping][1]",
    "[store_raw_result('r', 'done', 'OK', 3), load_result('r').response._message][1]",
    "[store_raw_result('r', 'done', 'OK', 3), load_result('r')['response']['rows_affected']][1]",
    "load_relation(ref('orders')).type | string", "load_relation(ref('orders')) == ref('orders').incorporate(type='table')",
  ]) }}{% endmacro %}

  {% macro result_calls() %}{{ return([
    "results[0] is mapping", "results[0].status == results[0].status.value", "results[0].to_dict().status",
    "results[0].to_dict().timing[0].started_at is string", "results[0].to_dict().node.name",
    "results[0].node.to_dict().resource_type", "results[0].node.config.get('enabled')",
    "results[0].node.config.to_dict().enabled", "tojson(results[0].to_dict()) is string",
    "results[0].node.depends_on.to_dict() | list", "results[0].timing[0].to_dict().name",
  ] if execute else []) }}{% endmacro %}
