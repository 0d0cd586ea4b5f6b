version: 2

models:
  - name: int_real_trips
    description: Trips without the false starts.
  - name: int_trips_with_plan
    description: Each trip, with the plan that its rider was on that day.
  - name: int_trip_fares
    description: Each trip, with its fare.
    columns:
      - name: fare_cents
        description: "{{ doc('fare') }}"
  - name: int_trip_routes
    description: Each trip, with the names of its stations.
  - name: int_stations_located
    description: Each station, with its district and the depot that serves it.

unit_tests:
  - name: fares_have_free_minutes_and_a_cap
    model: int_trip_fares
    overrides:
      vars: {fare_cap_cents: 900}
    given:
      - input: ref('int_trips_with_plan')
        rows:
          - {trip_id: 1, plan_code: monthly, minutes: 30}
          - {trip_id: 2, plan_code: monthly, minutes: 34}
          - {trip_id: 3, plan_code: casual, minutes: 10}
          - {trip_id: 4, plan_code: casual, minutes: 120}
      - input: ref('plans')
        format: csv
        rows: |
          plan_code,unlock_cents,free_minutes,cents_per_minute
          casual,100,0,15
          monthly,0,30,10
    expect:
      rows:
        - {trip_id: 1, fare_cents: 0}
        - {trip_id: 2, fare_cents: 40}
        - {trip_id: 3, fare_cents: 250}
        - {trip_id: 4, fare_cents: 900}
