about: >
  On one thread, nodes start by their depth among the selected ones and then by id. A source adds no depth, and
  nor does a unit test. So a source's tests find the seed that fills it, and `census` sees only what is before it.
files:
  seeds/landed.csv: |
    id
    1
    2
  models/sources.yml: |
    sources:
      - name: dock
        schema: main
        tables:
          - name: landed
            columns:
              - {name: id, data_tests: [not_null]}
          - name: unread
    unit_tests:
      - name: one_row
        model: b_checked
        given: []
        expect: {rows: [{id: 1}]}
  models/a_over_source.sql: |
    -- {{ source('dock', 'unread') }}
    select 1 as id
  models/b_checked.sql: select 1 as id
  models/census.sql: |
    {% for name in ['a_over_source', 'b_checked', 'landed', 'staged'] %}
      select '{{ name }}' as name, {{ adapter.get_relation(this.database, this.schema, name) is not none }} as is_built
      {{ 'union all' if not loop.last }}
    {% endfor %}
  models/staged.sql: select * from {{ source('dock', 'landed') }}
steps:
  - run: build --threads 1
    expect:
      exit: 0
      queries: {"select name from census where is_built order by 1": [[a_over_source], [b_checked]]}
