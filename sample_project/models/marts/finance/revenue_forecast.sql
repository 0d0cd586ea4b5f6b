-- Built only with --vars '{with_forecast: true}'.
{{ config(enabled=var('with_forecast')) }}

select round(avg(total_euros) * 30) as next_30_days_euros
from {{ ref('daily_revenue') }}
