name: spokeway
version: "1.0.0"
config-version: 2
profile: spokeway

clean-targets: [target, dbt_packages]

flags:
  send_anonymous_usage_stats: false
  # minidbt reads packages/measures where it is. dbt ignores this flag, and needs `dbt deps` first.
  use_local_packages_in_place: true

vars:
  shortest_trip_minutes: 2
  fare_cap_cents: 900
  service_interval_km: 40
  with_forecast: false

on-run-start:
  - "{{ load_dock_feed() }}"

models:
  spokeway:
    staging:
      +materialized: view
    intermediate:
      +materialized: view
    marts:
      +materialized: table
      finance:
        +tags: [finance]
      operations:
        +tags: [operations]

seeds:
  spokeway:
    raw_bikes:
      +column_types:
        frame_number: "{{ 'string' if target.type == 'bigquery' else 'varchar(6)' }}"
