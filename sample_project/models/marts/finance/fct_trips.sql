select
    trip_id,
    trip_date,
    rider_id,
    plan_code,
    fare_cents,
    minutes,
    from_station,
    to_station,
    bike_id,
    metres
from {{ ref('int_trip_routes') }}
