select
    id as repair_id,
    bike_id,
    part,
    opened_on,
    closed_on,
    cost_cents
from {{ ref('raw_repairs') }}
