{# SQLite keeps dates as text, and would cast one to its year. #}

{% macro day_of(moment) -%}
    {{ return(adapter.dispatch('day_of')(moment)) }}
{%- endmacro %}

{% macro default__day_of(moment) -%}
    cast({{ moment }} as date)
{%- endmacro %}

{% macro sqlite__day_of(moment) -%}
    date({{ moment }})
{%- endmacro %}


{% macro timestamp_literal(text) -%}
    {{ return(adapter.dispatch('timestamp_literal')(text)) }}
{%- endmacro %}

{% macro default__timestamp_literal(text) -%}
    cast('{{ text }}' as {{ dbt.type_timestamp() }})
{%- endmacro %}

{% macro sqlite__timestamp_literal(text) -%}
    '{{ text }}'
{%- endmacro %}
