version: 2

models:
  - name: stg_stations
    description: One row for each docking station.
    columns:
      - name: station_id
        data_tests: [unique, not_null]

  - name: stg_bikes
    description: One row for each bike, as it is now.
    columns:
      - name: bike_id
        data_tests: [unique, not_null]
      - name: status
        description: "{{ doc('bike_status') }}"
        data_tests:
          - accepted_values:
              arguments:
                values: [in_service, in_workshop, retired]

  - name: stg_riders
    description: One row for each account.
    columns:
      - name: rider_id
        data_tests: [unique]

  - name: stg_memberships
    description: "{{ doc('membership') }}"
    columns:
      - name: rider_id
        data_tests:
          - unique:
              name: one_open_membership_a_rider
              config:
                where: valid_to is null
      - name: plan_code
        data_tests:
          - relationships:
              arguments: {to: "ref('plans')", field: plan_code}

  - name: stg_trips
    description: One row for each time that a bike left a dock.
    columns:
      - name: trip_id
        data_tests: [unique, not_null]
      - name: bike_id
        data_tests:
          - relationships:
              arguments: {to: "ref('stg_bikes')", field: bike_id}
      - name: ended_at
        data_tests:
          - not_before:
              arguments: {other: started_at}

  - name: stg_repairs
    description: One row for each job in the workshop.
    columns:
      - name: closed_on
        description: Null while the bike is in the workshop.
        data_tests:
          - not_null:
              name: workshop_keeps_up
              config: {warn_if: ">3", error_if: ">8"}

  - name: stg_dock_readings
    description: One row for each station and reading.
