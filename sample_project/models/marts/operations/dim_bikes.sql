with distances as (
    select bike_id, count(*) as trips, sum(metres) as metres
    from {{ ref('int_real_trips') }}
    group by bike_id
),

repairs as (
    select bike_id, count(*) as repairs, sum(cost_cents) as cost_cents
    from {{ ref('stg_repairs') }}
    group by bike_id
)

select
    bikes.bike_id,
    bikes.frame_number,
    bikes.bike_type,
    bikes.status,
    coalesce(distances.trips, 0) as trips,
    {{ measures.kilometres('coalesce(distances.metres, 0)') }} as kilometres,
    coalesce(repairs.repairs, 0) as repairs,
    {{ measures.euros('coalesce(repairs.cost_cents, 0)') }} as repair_euros
from {{ ref('stg_bikes') }} as bikes
left join distances on distances.bike_id = bikes.bike_id
left join repairs on repairs.bike_id = bikes.bike_id
