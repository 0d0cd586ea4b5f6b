select
    station as station_id,
    read_at,
    bikes as bikes_docked
from {{ source('sensors', 'dock_feed') }}
