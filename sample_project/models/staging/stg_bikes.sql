select
    id as bike_id,
    frame_number,
    model as bike_type,
    status,
    updated_at
from {{ ref('raw_bikes') }}
