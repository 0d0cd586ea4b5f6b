{{ config(materialized='view', alias='workshop_list') }}

select bike_id, frame_number, bike_type, kilometres
from {{ ref('dim_bikes') }}
where status = 'in_service'
    and repairs = 0
    and kilometres >= {{ var('service_interval_km') }}
