version: 2

models:
  - name: fct_trips
    description: One row for each trip that is charged for.
    columns:
      - name: trip_id
        data_tests:
          - not_null
          - unique:
              config: {severity: warn}
      - name: fare_cents
        description: "{{ doc('fare') }}"
        data_tests:
          - measures.within:
              name: fares_keep_under_the_cap
              arguments: {low: 0, high: "{{ var('fare_cap_cents') }}"}

  - name: daily_revenue
    description: Fares by day and plan. The price of the passes themselves is not in it.
    columns:
      - name: trip_date
        data_tests: [unique]

  - name: dim_riders
    description: One row for each rider, with their plan and what they have spent.
    columns:
      - name: rider_id
        data_tests: [unique]
      - name: plan_code
        data_tests: [not_null]
