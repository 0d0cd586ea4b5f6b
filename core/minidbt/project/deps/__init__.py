"""`minidbt deps`: from packages.yml to the folders in dbt_packages."""
