{# A post-hook, and an operation: minidbt run-operation log_row_count --args '{relation: fct_trips}' #}
{% macro log_row_count(relation) %}
    {% if execute %}
        {% set relation = ref(relation) if relation is string else relation %}
        {% set counted = run_query('select count(*) from ' ~ relation) %}
        {% do log(relation.identifier ~ ' has ' ~ counted.rows[0][0] ~ ' rows', info=true) %}
    {% endif %}
{% endmacro %}
