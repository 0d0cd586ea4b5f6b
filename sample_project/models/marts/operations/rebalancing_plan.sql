with latest as (
    select station_id, bikes_docked
    from {{ ref('stg_dock_readings') }}
    where read_at = (select max(read_at) from {{ ref('stg_dock_readings') }})
),

filled as (
    select
        activity.station_id,
        activity.station_name,
        activity.depot,
        activity.arrivals - activity.departures as net_arrivals,
        latest.bikes_docked,
        {{ measures.ratio('latest.bikes_docked', 'activity.docks') }} as share_full
    from {{ ref('station_activity') }} as activity
    inner join latest on latest.station_id = activity.station_id
)

select
    filled.*,
    case when share_full < 0.25 then 'deliver' else 'collect' end as task
from filled
where share_full < 0.25 or share_full > 0.75
