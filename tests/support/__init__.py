"""What the tests share: small projects, a quick way to run the command, and comparison with dbt-core."""
