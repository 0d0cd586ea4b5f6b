select from_station, to_station, count(*) as trips
from {{ ref('fct_trips') }}
group by from_station, to_station
order by trips desc, from_station, to_station
limit 10
