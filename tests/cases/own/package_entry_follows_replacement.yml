about: When a project disables a package's model and brings its own, the package's YAML describes the new one.
files:
  packages.yml: "packages: [{local: kit}]"
  dbt_project.yml: "{name: shop, profile: shop, models: {kit: {rates: {+enabled: false}}}}"
  kit/dbt_project.yml: "{name: kit, version: '1.0.0'}"
  kit/models/rates.sql: select 1 as id
  kit/models/props.yml: |
    models:
      - name: rates
        description: >
          Folded, and so ending in a newline.
        columns: [{name: id, data_tests: [unique]}]
  models/rates.sql: |
    select 2 as id, '[{{ model.description }}]' as words, '{{ model.columns | join(",") }}' as described
steps:
  - run: deps
  - run: build
