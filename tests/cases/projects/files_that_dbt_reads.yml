about: Which files and blocks count. Each kind of file has its own blocks, and Jinja suffixes are only for SQL and Markdown.
files:
  dbt_project.yml: |
    {name: shop, version: '1.0', config-version: 2, profile: shop, flags: {allow_jinja_file_extensions: true}}
  macros/sizes.sql.jinja: "{% docs unclosed %} {% macro size() %}1{% endmacro %}"
  tests/generic/helpers.sql: "{% macro size() %}2{% endmacro %}"
  models/README.md: Start with {% macro name() %}, or with {% test %}. {% docs %}No name.{% enddocs %}
  models/notes.md.j2: "{% docs kites %}They fly.{% enddocs %}"
  models/kites.yml: "models: [{name: kites, description: \"{{ doc('kites') }}\"}]"
  models/kites.sql.j2: select {{ size() }} as size from {{ ref('old') }}
  models/.attic/old.sql: select 1 as id
  models/generated.yml.j2: "{{"
  models/sql: "{{"
  seeds/rows.csv.j2: "{{ header }}"
  snapshots/none.sql: "{% endsnapshot %}"
steps:
  - run: build
