with current_plans as (
    select rider_id, plan_code
    from {{ ref('stg_memberships') }}
    where valid_to is null
),

riding as (
    select
        rider_id,
        count(*) as trips,
        sum(fare_cents) as spent_cents,
        max(trip_date) as last_trip_on
    from {{ ref('fct_trips') }}
    group by rider_id
)

select
    riders.rider_id,
    riders.joined_on,
    riders.channel,
    current_plans.plan_code,
    coalesce(riding.trips, 0) as trips,
    {{ measures.euros('coalesce(riding.spent_cents, 0)') }} as spent_euros,
    riding.last_trip_on
from {{ ref('stg_riders') }} as riders
left join current_plans on current_plans.rider_id = riders.rider_id
left join riding on riding.rider_id = riders.rider_id
