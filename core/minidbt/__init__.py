"""An independent engine for dbt projects. Start from `minidbt.session.Session`."""

__version__ = "0.1.0"

# What projects and artifacts are told when they ask for dbt's version.
DBT_VERSION = "1.12.0"
