about: depends_on.macros lists direct calls only; a path may carry a stray key; on-run-end results turn into dictionaries.
files:
  dbt_project.yml: |
    name: shop
    profile: shop
    on-run-end: ["{{ keep(results) }}"]
  macros/m.sql: |
    {% macro inner() %}1{% endmacro %}
    {% macro outer() %}{{ inner() }}{% endmacro %}
    {% macro duckdb__length(expression) %}7{% endmacro %}
    {% macro keep(results) %}{% if execute %}
      create or replace table kept as
      {% for r in results if r.node.resource_type == 'model' %}
        select '{{ r.node.to_dict().name }}' as name, '{{ r.node.config.to_dict().materialized }}' as kind,
               '{% for t in r.timing %}{{ t.to_dict().name }} {{ t.to_dict().started_at is string }} {% endfor %}' as steps
        {{ 'union all' if not loop.last }}
      {% endfor %}
    {% endif %}{% endmacro %}
  models/a.sql: select {{ outer() }} as n, {{ dbt.length('x') }} as size
  models/b.sql: |
    select '{{ graph.nodes["model.shop.a"].depends_on.macros | join(" ") if execute }}' as calls,
           '{{ this.incorporate(path={"identifier": "c", "table": "c"}) }}' as moved,
           '{{ dates_in_range("20240228", "20240301") | join(" ") }}' as days
  models/a.yml: |
    models: [{name: a, columns: [{name: n, data_tests: [unique]}]}]
    unit_tests:
      - {name: beside_a_data_test, model: a, given: [], expect: {rows: [{n: 1}]}}
steps:
  - run: build
