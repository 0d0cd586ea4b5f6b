select
    id as membership_id,
    rider_id,
    plan as plan_code,
    valid_from,
    valid_to
from {{ ref('raw_memberships') }}
