select
    id as rider_id,
    joined_on,
    channel
from {{ ref('raw_riders') }}
