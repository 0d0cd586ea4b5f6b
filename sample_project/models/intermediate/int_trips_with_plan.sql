with trips as (
    select * from {{ ref('int_real_trips') }}
),

memberships as (
    select * from {{ ref('stg_memberships') }}
),

with_membership as (
    select
        trips.trip_id,
        trips.rider_id,
        trips.bike_id,
        trips.start_station_id,
        trips.end_station_id,
        trips.trip_date,
        trips.minutes,
        trips.metres,
        memberships.plan_code
    from trips
    inner join memberships
        on memberships.rider_id = trips.rider_id
        and trips.trip_date >= memberships.valid_from
        and (trips.trip_date <= memberships.valid_to or memberships.valid_to is null)
)

select * from with_membership
