about: Hooks, naming macros, metric() and run-operation see nodes in the forms that dbt gives them.
files:
  dbt_project.yml: |
    name: shop
    profile: shop
    on-run-start: create table if not exists seen (what varchar, saw varchar)
    on-run-end: "{{ note_results() }}"
  macros/note.sql: |
    {% macro note(what, saw) %}insert into seen values ('{{ what }}', $${{ saw }}$$);{% endmacro %}
    {% macro note_results() %}
      {{ note('this', this) }}
      {% for r in results %}
        {{ note(r.node.name, [r.node.config.full_refresh, r.node.config.unheard_of, r.skipped, r.node.identifier,
          r.node.is_relational, r.node.config.materialized]) }}
        {{ note(r.node.name, [r.node.compiled_path, r.node.depends_on.to_dict().nodes]) if r.node.name == 'has_rows' }}
      {% endfor %}
    {% endmacro %}
    {% macro generate_alias_name(custom, node) -%}
      {{ config.get('prefix', 'x') }}_{{ node.resource_type.value }}_{{ node.config.meta_get('short', node.name) }}
      {{- '_defined' if this is defined }}
    {%- endmacro %}
    {% macro operate() %}
      {% do run_query(note('operation', [this is defined, model.name, model.resource_type])) %}
      {% call statement('one', fetch_result=true) %}select 1{% endcall %}
      {% do run_query(note('result', load_result('one').keys() | list)) %}
    {% endmacro %}
  models/bins.sql: |
    {{ config(meta={'short': 'b', 'nothing': none}, post_hook="{{ note('hook', model.compiled_code is defined) }}") }}
    select '{{ model.config.get("unique_key", "id") }}' as key, {{ model.version is defined }} as versioned,
      {{ (model.config.meta.nothing is none) if execute else true }} as kept,
      '{{ this.incorporate(type="view").type.name }}' as kind, '{{ this.create(schema="a", identifier="b") }}' as other
  models/kinds.sql: select '{{ model.resource_type }}' as kind
  models/kinds.yml: |
    unit_tests:
      - {name: knows_its_kind, model: kinds, given: [], expect: {rows: [{kind: unit_test}]}}
  tests/has_rows.sql: select * from {{ ref('bins') }} where false
steps:
  - run: build
  - run: run-operation operate
