about: A macro that is passed around can be recognised, as packages do with a list of functions.
oracle: false  # dbt 1.11 agrees; in 1.12 a package's macro never equals itself
files:
  packages.yml: |
    packages:
      - local: dbt_packages/folds
  dbt_packages/folds/dbt_project.yml: |
    name: folds
    version: '1.0'
    config-version: 2
  dbt_packages/folds/macros/folds.sql: |
    {% macro total(column) %}sum({{ column }}){% endmacro %}
    {% macro highest(column) %}max({{ column }}){% endmacro %}
    {% macro apply(fold, column) %}
      {% if fold in [folds.total] %}coalesce({{ fold(column) }}, 0){% else %}{{ fold(column) }}{% endif %}
    {% endmacro %}
  models/levels.sql: |
    select {{ folds.apply(folds.total, 'level') }} as total, {{ folds.apply(folds.highest, 'level') }} as highest
    from (select 4 as level) as tanks
    where level > 10
steps:
  - run: build
    expect: {exit: 0, queries: {"select total, highest from levels": [[0, null]]}}
