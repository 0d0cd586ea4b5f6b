"""From a profile's `type:` to its adapter."""

from __future__ import annotations

from importlib import import_module

from minidbt.adapters.base.adapter import Adapter
from minidbt.adapters.base.profile_keys import refuse_misspelt_keys
from minidbt.errors import ProjectError, did_you_mean
from minidbt.resources.project import Project

_CLASSES = {
    "duckdb": "DuckDB", "sqlite": "SQLite", "postgres": "Postgres",
    "trino": "Trino", "snowflake": "Snowflake", "bigquery": "BigQuery",
}  # fmt: skip


def create_adapter(project: Project) -> Adapter:
    target = project.target
    if target.type not in _CLASSES:
        hint = did_you_mean(target.type, _CLASSES) or f"The types are: {', '.join(_CLASSES)}."
        raise ProjectError(
            f"Unknown warehouse type '{target.type}'.", target.profiles_file.name, target.line, hint
        )
    adapter = getattr(import_module(f"minidbt.adapters.{target.type}.adapter"), _CLASSES[target.type])
    created: Adapter = adapter(target, project.root, project.quoting)
    refuse_misspelt_keys(created)
    return created
