"""Settings of dbt_project.yml that dbt is phasing out. They still work."""

from __future__ import annotations

from collections.abc import Iterator

from minidbt.errors import Problem
from minidbt.project.yaml_files import YamlFile
from minidbt.resources.nodes import Json

RENAMED_KEYS = {"source-paths": "model-paths", "data-paths": "seed-paths"}
_RENAMED_WARNINGS = {"source-paths": "ConfigSourcePathDeprecation", "data-paths": "ConfigDataPathDeprecation"}
# For each key that has become a flag: its default, and the name of the warning about any other value.
_NOW_FLAGS = {
    "log-path": ("logs", "ConfigLogPathDeprecation"),
    "target-path": ("target", "ConfigTargetPathDeprecation"),
}


def old_setting_warnings(file: YamlFile, settings: Json) -> Iterator[Problem]:
    """`settings` is the file's rendered content."""
    for key, name in _RENAMED_WARNINGS.items():
        if key in file.data:
            message = f"'{key}' is an old name of '{RENAMED_KEYS[key]}'."
            yield Problem(message, file.shown, file.line_with(f"{key}:"), name=name)
    for key, (default, name) in _NOW_FLAGS.items():
        if settings.get(key, default) != default:
            variable = f"DBT_{key.replace('-', '_').upper()}"
            message = f"dbt is phasing out '{key}' in this file."
            yield Problem(message, file.shown, file.line_with(f"{key}:"), f"Use --{key} or {variable}.", name)
    cleaned = settings.get("clean-targets", ())
    packages = settings.get("packages-install-path", "dbt_packages")
    if "dbt_modules" in cleaned and packages not in cleaned:
        message = f"clean-targets has 'dbt_modules', but packages are installed in '{packages}'."
        yield Problem(
            message, file.shown, file.line_with("dbt_modules"), name="PackageInstallPathDeprecation"
        )
