about: The latest version is in the file with no suffix, if the file with its suffix is disabled.
engine: duckdb
files:
  models/fares.sql: select 'current' as label
  models/drafts/fares_v1.sql: "{{ config(enabled=false) }} select 'draft' as label"
  models/report.sql: select * from {{ ref('fares', v=1) }}
  models/fares.yml: |
    models:
      - name: fares
        columns:
          - name: label
            data_tests: [not_null]
        versions:
          - v: 1
steps:
  - run: build
