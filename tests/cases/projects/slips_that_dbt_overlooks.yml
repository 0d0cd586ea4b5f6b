about: Slips with which dbt builds a project. A generic test outside tests/generic is a singular test without SQL, and fails alone.
files:
  models/kites.sql: "{% docs kites %}They fly.{% enddocs %} select 1 as id"
  models/reader.sql: select * from {{ ref(none, 'kites') }} union all select * from {{ ref('kites', v='') }}
  tests/positive.sql: "{% test positive(model, column_name) %}select * from {{ model }}{% endtest %}"
  models/kites.yml: |2
     version: 2
    models:
      - name: kites
        meta: {description: "{{ owner() }}"}
        columns:
          - name: id
            config: {meta: {description: "See {{ ref('reader') }}"}}
            data_tests: [unique]
steps:
  - run: build
