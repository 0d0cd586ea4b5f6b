"""What dbt refuses in a dbt_project.yml whose values have the right types."""

from __future__ import annotations

import re
from collections.abc import Collection

from minidbt.errors import ProjectError, did_you_mean
from minidbt.project.yaml_files import YamlFile
from minidbt.resources.nodes import Json

# dbt takes these keys, but does nothing with them that we would have to do. The last three are dbt Fusion's.
_IGNORED_KEYS = ("project-root", "packages", "info_schema", "check-paths", "checks")
# Templates reach a package's macros through its name, which would hide one of these.
_RESERVED_WORDS = """
    _sql_results adapter api column config context database env env_var exceptions execute flags fromjson
    fromyaml graph invocation_id load_agate_table load_result log model modules post_hooks pre_hooks ref
    render return run_started_at schema source sql sql_now store_raw_result store_result target this tojson
    toyaml try_or_compiler_error var write
"""
_NUMBER = r"(0|[1-9]\d*)"
_VERSION = rf"{_NUMBER}\.{_NUMBER}(\.{_NUMBER}(-[\w.-]+)?(\+[\w.-]+)?)?"


def check_project_file(file: YamlFile, settings: Json, known_keys: Collection[str]) -> None:
    """Raise the file's first fault. `settings` are its rendered values."""

    def error(key: str, message: str, hint: str | None = None) -> ProjectError:
        written = re.search(rf"""^['"]?{re.escape(key)}['"]?\s*:""", file.text, re.MULTILINE)
        line = file.text.count("\n", 0, written.start()) + 1 if written else file.line_with(key)
        return ProjectError(message, file.shown, line, hint)

    for key in file.data:
        if key not in known_keys and key not in _IGNORED_KEYS:
            hint = did_you_mean(str(key).lower(), known_keys, 0.8)
            raise error(str(key), f"Unknown key '{key}'.", hint or "Values of your own go under 'vars'.")
    if settings["name"] in _RESERVED_WORDS.split():
        raise error("name", f"A project cannot be named '{settings['name']}': templates use that name.")
    version = settings.get("version")
    if not isinstance(version, int | float | None) and not re.fullmatch(_VERSION, str(version).strip()):
        raise error("version", f"The version must be like '1.0' or '1.0.0', not {version!r}.")
    if not isinstance(settings.get("dbt-cloud"), dict | None):
        raise error("dbt-cloud", "'dbt-cloud' must be a mapping.")
    if settings.get("tests") and settings.get("data_tests"):
        raise error("tests", "Use 'data_tests' or 'tests' here, not both.")
