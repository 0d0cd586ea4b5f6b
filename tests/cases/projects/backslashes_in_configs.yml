about: A config's backslashes stay as typed in a model that has only simple calls of ref, source and config.
engine: duckdb
files:
  models/base.sql: select 1 as id
  models/simple.sql: |
    {# a comment #} {{ config(note='a\nb', tags=['x'], on=True) }} select * from {{ ref('base') }}
  models/nested.sql: |
    {{ config(meta={'k': ["\\d"]}) }} {{ config(note="say \"é\"") }} select 1 as id
  models/with_number.sql: "{{ config(note='a\\nb', size=1) }} select 1 as id"
  models/with_true.sql: "{{ config(note='a\\nb', on=true) }} select 1 as id"
  models/with_hook.sql: "{{ config(note='a\\nb', post_hook='select 1') }} select 1 as id"
  models/with_dash.sql: "{{- config(note='a\\nb') }} select 1 as id"
  models/with_joined.sql: "{{ config(note='a\\n' 'b') }} select 1 as id"
  models/with_block.sql: "{{ config(note='a\\nb') }} select {% if true %}1{% endif %} as id"
  models/notes.sql: |
    {{ config(materialized='table') }}
    select '' as name, '' as note
    {% if execute %}{% for node in graph.nodes.values() if node.config.get('note') %}
    union all select '{{ node.name }}', '{{ node.config.note }} {{ node.config.meta.get("k", []) | join }}'
    {% endfor %}{% endif %}
steps:
  - run: build
