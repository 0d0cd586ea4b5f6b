"""What dbt refuses in semantic models, metrics and saved queries. Imported only for a project with some."""
