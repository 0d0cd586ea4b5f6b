"""What a later run needs is recorded with the names of its secrets, whose values that run reads again."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from typing import Any

from minidbt.errors import UsageError
from minidbt.resources.nodes import Json
from minidbt.resources.secrets import SECRET_PREFIX, named_secrets

_PLACEHOLDER = re.compile(rf"<secret ({SECRET_PREFIX}\w*)>")


def withheld(arguments: Json, cli_vars: Mapping[str, Any]) -> Json:
    names = named_secrets(cli_vars)
    if not names:
        return arguments
    secret = re.compile("|".join(map(re.escape, sorted(names, key=len, reverse=True))))

    def hide(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: hide(item) for key, item in value.items()} | {
                key: f"<secret {key}>" for key in value if str(key).startswith(SECRET_PREFIX)
            }
        if isinstance(value, list | tuple):
            return [hide(item) for item in value]
        if isinstance(value, str) or str(value) in names:
            return secret.sub(lambda match: f"<secret {names[match[0]]}>", str(value))
        return value

    return {key: hide(value) for key, value in arguments.items()}


def restored(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: restored(item) for key, item in value.items()}
    if isinstance(value, list):
        return [restored(item) for item in value]
    return _PLACEHOLDER.sub(_from_environment, value) if isinstance(value, str) else value


def _from_environment(match: re.Match[str]) -> str:
    if match[1] not in os.environ:
        raise UsageError(
            f"The earlier run used the secret {match[1]}, which was not recorded.",
            hint=f"Set the environment variable {match[1]}.",
        )
    return os.environ[match[1]]
