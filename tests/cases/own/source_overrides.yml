about: A project moves a package's source, renames one of its tables and tests it; an edit of the override counts.
files:
  packages.yml: "packages: [{local: kit}]"
  kit/dbt_project.yml: "name: kit"
  kit/models/sources.yml: "sources: [{name: crm, schema: theirs, tables: [{name: people}, {name: firms}]}]"
  kit/models/both_counts.sql: |
    select (select count(*) from {{ source('crm', 'people') }}) as people,
           (select count(*) from {{ source('crm', 'firms') }}) as firms
  models/sources.yml: |
    sources:
      - name: crm
        overrides: kit
        schema: main
        tables: [{name: people, identifier: persons, columns: [{name: id, data_tests: [unique]}]}]
steps:
  - sql: create table persons as from range(3) t(id); create table people as from range(5) t(id); create table firms as from range(2)
  - run: deps
  - run: build
    expect: {queries: {from both_counts: [[3, 2]]}}
  - write: {models/sources.yml: "sources: [{name: crm, overrides: kit, schema: main}]"}
    run: build
    expect: {queries: {from both_counts: [[5, 2]]}}
