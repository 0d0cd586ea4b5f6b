about: A pointer follows its config, its naming macro and latest_version, also to a version that has not changed.
files:
  models/tide_v1.sql: select 1 as id
  models/tide_v2.sql: select 2 as id
  models/wind_v1.sql: select 3 as id
  models/rain_v1.sql: select 4 as id
  models/v.yml: |
    models:
    - {name: tide, latest_version: 1, config: {materialized: table, latest_version_pointer: {enabled: true}}, versions: [{v: 1}, {v: 2}]}
    - {name: wind, config: {latest_version_pointer: {enabled: true, alias: breeze}}, versions: [{v: 1}]}
    - {name: rain, versions: [{v: 1}]}
steps:
- run: run
- write:
    macros/m.sql: |
      {% macro generate_latest_version_pointer_alias(custom_alias_name=none, node=none) %}
        {{ custom_alias_name or node.name }}{{ '_now' if node.name == 'wind' }}
      {% endmacro %}
    models/v.yml: |
      models:
      - {name: tide, latest_version: 2, config: {materialized: table, latest_version_pointer: {enabled: true}}, versions: [{v: 1}, {v: 2}]}
      - {name: wind, config: {latest_version_pointer: {enabled: true, alias: breeze}}, versions: [{v: 1}]}
      - {name: rain, config: {alias: rain, latest_version_pointer: {enabled: true}}, versions: [{v: 1}]}
  run: run
