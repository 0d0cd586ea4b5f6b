with stations as (
    select * from {{ ref('stg_stations') }}
),

districts as (
    select * from {{ ref('districts') }}
),

with_district as (
    select
        stations.station_id,
        stations.station_name,
        stations.docks,
        stations.opened_on,
        districts.district_name,
        districts.depot
    from stations
    left join districts
        on districts.district_code = stations.district_code
)

select * from with_district
