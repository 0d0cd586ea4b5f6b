{% macro ratio(numerator, denominator, places=2) -%}
    round(cast({{ numerator }} as {{ dbt.type_numeric() }}) * 1.0 / nullif({{ denominator }}, 0), {{ places }})
{%- endmacro %}

{% macro euros(cents) -%}
    {{ measures.ratio(cents, 100) }}
{%- endmacro %}

{% macro kilometres(metres) -%}
    {{ measures.ratio(metres, 1000, places=1) }}
{%- endmacro %}
