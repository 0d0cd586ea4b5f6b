about: Conversions bind as in dbt, a null config is unset, and a unit test takes a seed's rows and a value's override.
files:
  dbt_project.yml: |
    name: shop
    profile: shop
    models:
      shop:
        stamped: {+enabled: "{{ target.type == 'duckdb' | as_bool }}"}
        elsewhere: {+enabled: "{{ target.type == 'trino' | as_bool }}"}
    data_tests: {+severity: warn}
  seeds/codes.csv: "code,the name\n1,one\n1,uno\n"
  models/elsewhere.sql: select nothing
  models/stamped.sql: select *, '{{ invocation_id[:0] ~ (invocation_id if var('whole', false)) }}' as run from {{ ref('codes') }}
  models/schema.yml: |
    models:
      - name: stamped
        quote_columns: true
        columns:
          - {name: the name, data_tests: [not_null]}
          - name: code
            data_tests:
              - unique: {config: {enabled: "{{ var('on', none) | as_native }}", severity: "{{ var('level', none) | as_native }}"}}
    unit_tests:
      - name: takes_the_seed
        model: stamped
        overrides: {macros: {invocation_id: abc}, vars: {whole: true}}
        given: [{input: ref('codes')}]
        expect: {rows: [{code: 1, run: abc}, {code: 1, run: abc}]}
steps:
  - run: build
  - run: build --resource-types "model unit_test"
