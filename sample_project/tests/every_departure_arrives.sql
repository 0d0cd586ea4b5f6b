with totals as (
    select sum(departures) as departures, sum(arrivals) as arrivals
    from {{ ref('station_activity') }}
)

select * from totals where departures <> arrivals
