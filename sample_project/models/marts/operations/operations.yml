version: 2

models:
  - name: dim_stations
    description: One row for each station.
    columns:
      - name: station_id
        data_tests: [unique]

  - name: station_activity
    description: Departures from and arrivals at each station.

  - name: dock_history
    description: Every reading of the dock sensors. Each build adds the new ones.
    columns:
      - name: bikes_docked
        data_tests:
          - measures.within:
              name: docked_bikes_are_plausible
              arguments: {low: 0, high: 30}
              config: {limit: 20}

  - name: rebalancing_plan
    description: The stations that a van must visit, because they are nearly empty or nearly full.
    columns:
      - name: depot
        description: The depot that sends the van.
        data_tests:
          - not_null:
              config: {severity: warn}
      - name: task
        data_tests:
          - accepted_values:
              arguments:
                values: [deliver, collect]

  - name: dim_bikes
    description: One row for each bike, with its distance and repairs.
    columns:
      - name: bike_id
        data_tests: [unique]

  - name: service_due
    description: Bikes that have gone far without a visit to the workshop.

exposures:
  - name: van_dashboard
    label: Van dashboard
    type: dashboard
    description: The screen in each depot that shows the morning's round.
    owner:
      name: Operations
    depends_on:
      - ref('rebalancing_plan')
      - ref('service_due')
