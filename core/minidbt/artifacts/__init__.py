"""dbt's JSON files and the docs page."""
