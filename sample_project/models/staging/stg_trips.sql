select
    id as trip_id,
    rider_id,
    bike_id,
    start_station_id,
    end_station_id,
    {{ day_of('started_at') }} as trip_date,
    started_at,
    ended_at,
    {{ dbt.datediff('started_at', 'ended_at', 'minute') }} as minutes,
    metres
from {{ ref('raw_trips') }}
