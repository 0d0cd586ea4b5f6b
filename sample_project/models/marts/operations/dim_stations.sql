select
    station_id,
    station_name,
    district_name,
    depot,
    docks,
    case when docks >= 20 then 'hub' else 'local' end as station_size,
    opened_on
from {{ ref('int_stations_located') }}
