{{ config(materialized='ephemeral') }}

select
    fares.*,
    origins.station_name as from_station,
    destinations.station_name as to_station
from {{ ref('int_trip_fares') }} as fares
inner join {{ ref('stg_stations') }} as origins
    on origins.station_id = fares.start_station_id
inner join {{ ref('stg_stations') }} as destinations
    on destinations.station_id = fares.end_station_id
