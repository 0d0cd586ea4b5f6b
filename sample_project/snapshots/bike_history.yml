snapshots:
  - name: bike_history
    description: Every status that each bike has had.
    relation: ref('stg_bikes')
    config:
      unique_key: bike_id
      strategy: timestamp
      updated_at: updated_at
