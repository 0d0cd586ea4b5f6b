with movements as (
    select start_station_id as station_id, 1 as departures, 0 as arrivals
    from {{ ref('int_real_trips') }}
    union all
    select end_station_id as station_id, 0 as departures, 1 as arrivals
    from {{ ref('int_real_trips') }}
),

totals as (
    select station_id, sum(departures) as departures, sum(arrivals) as arrivals
    from movements
    group by station_id
)

select
    stations.station_id,
    stations.station_name,
    stations.depot,
    stations.docks,
    coalesce(totals.departures, 0) as departures,
    coalesce(totals.arrivals, 0) as arrivals
from {{ ref('dim_stations') }} as stations
left join totals on totals.station_id = stations.station_id
