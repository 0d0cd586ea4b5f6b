"""The other names that dbt has for the environment variables of flags."""

from __future__ import annotations

from collections.abc import MutableMapping

from minidbt.commands.shared import flags

# From the name that a variable had before dbt 1.5 to its name now.
_RENAMED = {"ARTIFACT_STATE_PATH": "STATE", "DEFER_TO_STATE": "DEFER", "FAVOR_STATE_MODE": "FAVOR_STATE"}
_WITHOUT_A_FLAG = ("PACKAGE_HUB_URL", "INVOCATION_ENV", "NO_PRINT", *_RENAMED)
_FLAGS = (*flags.EVERYWHERE, *flags.BUILDING, *flags.RENDERING, *flags.RESOURCE_TYPES, flags.STORE_FAILURES)
_TRUE = ("1", "true", "t", "yes", "y", "on")


def set_other_names(environment: MutableMapping[str, str]) -> None:
    """Give DBT_X and DBT_ENGINE_X the same value, as `env_var` sees them in dbt. DBT_ENGINE_X wins.

    A variable's old name sets its new one, unless that is set too.
    """
    if not any(name.startswith("DBT_") for name in environment):
        return
    known = {*_WITHOUT_A_FLAG, *(flag.name.upper() for flag in flags.WITHOUT_EFFECT)}
    known.update(flag.variable for flag in _FLAGS if flag.variable)
    values = {}
    for name in known:
        value = environment.get(f"DBT_ENGINE_{name}") or environment.get(f"DBT_{name}")
        if value:
            values[name] = value
    for old, new in _RENAMED.items():
        if old in values:
            values.setdefault(new, values[old])
    if values.get("NO_PRINT", "").lower() in _TRUE:
        values.setdefault("PRINT", "false")
    for name, value in values.items():
        environment[f"DBT_ENGINE_{name}"] = environment[f"DBT_{name}"] = value
