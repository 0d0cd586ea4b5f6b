{{ config(materialized='ephemeral') }}

-- A bike that is put straight back was faulty or taken by mistake, and is not charged for.
select *
from {{ ref('stg_trips') }}
where minutes >= {{ var('shortest_trip_minutes') }}
