about: A stray key, an empty Python file, a gone model's entry and a broken test stop nothing else.
files:
  models/__init__.py: ""
  models/kept.sql: select 1 as id
  models/off.sql: "{{ config(enabled=false) }} select 1 as id"
  models/schema.yml: |
    models:
      - name: kept
        columns: [{name: id, data_tests: [{unique: {arguments: {column: id}}}]}]
      - {name: gone, description: "{{ doc('gone') }}"}
      - {name: "off", columns: [{name: id, description: "{{ doc('gone') }}"}]}
    tests: [unique]
steps:
  - run: run
    expect: {says: ["models/schema.yml:6"]}
  - run: build
  - write: {models/gone.sql: select 1 as id}
    run: run --no-partial-parse
    expect: {exit: 2, says: ["models/schema.yml:4", no doc block]}
