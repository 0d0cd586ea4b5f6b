spokeway:
  target: duckdb
  outputs:
    duckdb:
      type: duckdb
      path: "{{ env_var('SPOKEWAY_DATABASE', 'spokeway.duckdb') }}"
      threads: 4
    sqlite:
      type: sqlite
      threads: 1
      database: database
      schema: main
      schemas_and_paths:
        main: spokeway.db
      schema_directory: .
