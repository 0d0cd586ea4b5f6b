"""Keeping secrets out of the files that a job stores and passes around."""

from __future__ import annotations

import os
import re
from typing import Any

from minidbt.errors import UsageError
from minidbt.resources.nodes import Json

_PREFIX = "DBT_ENV_SECRET_"
_PLACEHOLDER = re.compile(rf"<secret ({_PREFIX}\w*)>")


class Secrets:
    """The values of `DBT_ENV_SECRET_*`, whether they are environment variables or `--vars`."""

    def __init__(self, cli_vars: Json) -> None:
        given = [*os.environ.items(), *cli_vars.items()]
        names = {str(value): name for name, value in given if str(name).startswith(_PREFIX)}
        self._names = {value: name for value, name in names.items() if value.strip()}
        longest_first = sorted(self._names, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(re.escape, longest_first))) if self._names else None

    def masked(self, text: str | None) -> str | None:
        return self._pattern.sub("*****", text) if text and self._pattern else text

    def withheld(self, value: Any) -> Any:
        """With the name of each secret in the place of its value, so that `restored` can undo it."""
        if self._pattern is None:
            return value
        if isinstance(value, dict):
            return {
                key: f"<secret {key}>" if str(key).startswith(_PREFIX) else self.withheld(item)
                for key, item in value.items()
            }
        if isinstance(value, list | tuple):
            return [self.withheld(item) for item in value]
        if isinstance(value, str) or (type(value) is int and str(value) in self._names):
            return self._pattern.sub(lambda match: f"<secret {self._names[match[0]]}>", str(value))
        return value


def restored(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: restored(item) for key, item in value.items()}
    if isinstance(value, list):
        return [restored(item) for item in value]
    return _PLACEHOLDER.sub(_from_environment, value) if isinstance(value, str) else value


def _from_environment(match: re.Match[str]) -> str:
    if match[1] not in os.environ:
        raise UsageError(
            f"The run to retry used the secret {match[1]}, which was not recorded.",
            hint=f"Set the environment variable {match[1]}, and retry.",
        )
    return os.environ[match[1]]
