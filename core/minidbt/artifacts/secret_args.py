"""Secrets in what a later run reads back, such as the vars for `retry`.

An artifact has `<secret NAME>` in place of the value. The later run takes the value from its environment.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from minidbt.errors import UsageError
from minidbt.resources.nodes import Json
from minidbt.resources.secrets import SECRET_PREFIX, Secrets

_PLACEHOLDER = re.compile(rf"<secret ({SECRET_PREFIX}\w*)>")


def withheld(arguments: Json, secrets: Secrets) -> Json:
    """The arguments with each secret in their values, at any depth, replaced by its placeholder."""
    names = secrets.names
    if not names:
        return arguments
    longest_first = sorted(names, key=len, reverse=True)  # one secret may contain another
    secret = re.compile("|".join(map(re.escape, longest_first)))

    def hide(value: Any) -> Any:
        if isinstance(value, dict):
            hidden = {key: hide(item) for key, item in value.items()}
            for key in value:
                if str(key).startswith(SECRET_PREFIX):
                    hidden[key] = f"<secret {key}>"
            return hidden
        if isinstance(value, list | tuple):
            return [hide(item) for item in value]
        if isinstance(value, str) or str(value) in names:  # YAML may have read a secret as a number
            return secret.sub(lambda match: f"<secret {names[match[0]]}>", str(value))
        return value

    return {key: hide(value) for key, value in arguments.items()}


def restored(value: Any, environment: Mapping[str, str]) -> Any:
    """The reverse of `withheld`. A secret that the environment lacks is an error."""
    if isinstance(value, dict):
        return {key: restored(item, environment) for key, item in value.items()}
    if isinstance(value, list):
        return [restored(item, environment) for item in value]
    if isinstance(value, str):
        return _PLACEHOLDER.sub(lambda match: _secret(match[1], environment), value)
    return value


def _secret(name: str, environment: Mapping[str, str]) -> str:
    if name not in environment:
        raise UsageError(
            f"The earlier run used the secret {name}, which was not recorded.",
            hint=f"Set the environment variable {name}.",
        )
    return environment[name]
