{{ config(
    materialized='incremental',
    unique_key=['station_id', 'read_at'],
    post_hook='{{ log_row_count(this) }}'
) }}

select station_id, read_at, bikes_docked
from {{ ref('stg_dock_readings') }}
{% if is_incremental() %}
where read_at > (select max(read_at) from {{ this }})
{% endif %}
