with timed as (
    select
        trips.*,
        plans.unlock_cents,
        plans.cents_per_minute,
        case
            when trips.minutes > plans.free_minutes then trips.minutes - plans.free_minutes
            else 0
        end as charged_minutes
    from {{ ref('int_trips_with_plan') }} as trips
    inner join {{ ref('plans') }} as plans
        on plans.plan_code = trips.plan_code
),

priced as (
    select
        timed.*,
        unlock_cents + charged_minutes * cents_per_minute as uncapped_cents
    from timed
)

select
    trip_id,
    rider_id,
    bike_id,
    start_station_id,
    end_station_id,
    trip_date,
    minutes,
    metres,
    plan_code,
    case
        when uncapped_cents > {{ var('fare_cap_cents') }} then {{ var('fare_cap_cents') }}
        else uncapped_cents
    end as fare_cents
from priced
