{% set plan_codes = ['casual', 'monthly', 'annual'] %}

with by_day as (
    select
        trip_date,
        count(*) as trips,
        {%- for code in plan_codes %}
        sum(case when plan_code = '{{ code }}' then fare_cents else 0 end) as {{ code }}_cents,
        {%- endfor %}
        sum(fare_cents) as total_cents
    from {{ ref('fct_trips') }}
    group by trip_date
)

select
    trip_date,
    trips,
    {%- for code in plan_codes %}
    {{ measures.euros(code ~ '_cents') }} as {{ code }}_euros,
    {%- endfor %}
    {{ measures.euros('total_cents') }} as total_euros
from by_day
