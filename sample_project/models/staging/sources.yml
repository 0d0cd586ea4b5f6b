version: 2

sources:
  - name: sensors
    description: Sensors in the docks count the bikes at each station three times a day.
    schema: "{{ target.schema }}"
    config:
      loaded_at_field: read_at
      freshness:
        warn_after: {count: 12, period: hour}
    tables:
      - name: dock_feed
        columns:
          - name: station
            data_tests:
              - not_null
              - relationships:
                  arguments: {to: "ref('raw_stations')", field: id}
