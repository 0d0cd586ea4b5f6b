"""dbt's built-in macros that models and packages call, written in Python."""
