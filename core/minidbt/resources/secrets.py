"""Values that must reach no screen, log, cache or artifact."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

SECRET_PREFIX = "DBT_ENV_SECRET"
MASK = "*****"
_SECRET_KEY = re.compile(r"pass(word|phrase)?$|secret|token$|private_key$|account_key|connection_string")
# A profile's `password: dbt` must not blank every "dbt" in the SQL that users read.
_SHORTEST_PROFILE_SECRET = 9

T = TypeVar("T")


class Secrets:
    def __init__(self, variables: Mapping[str, Any], profile: Mapping[str, Any] | None = None) -> None:
        named = [
            str(v) for k, v in (*os.environ.items(), *variables.items()) if str(k).startswith(SECRET_PREFIX)
        ]
        listed = [v for v in _profile_secrets(profile or {}) if len(v) >= _SHORTEST_PROFILE_SECRET]
        self._values = sorted({v for v in (*named, *listed) if v.strip()}, key=len, reverse=True)

    def __bool__(self) -> bool:
        return bool(self._values)

    def found_in(self, content: bytes) -> bool:
        return any(value.encode() in content for value in self._values)

    def mask(self, value: T) -> T:
        """Text, or an event or result, with every secret in it hidden."""
        masked: T = self._mask(value) if self._values else value
        return masked

    def _mask(self, value: Any) -> Any:
        if isinstance(value, str):
            for secret in self._values:
                value = value.replace(secret, MASK)
            return value
        if isinstance(value, Struct):
            # Ids are keys, and a query kept for paging has to stay runnable.
            fields = (name for name in value.__struct_fields__ if name not in ("unique_id", "status", "sql"))
            return replace(value, **{name: self._mask(getattr(value, name)) for name in fields})
        if isinstance(value, dict):
            return {key: self._mask(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(map(self._mask, value))
        return value


def _profile_secrets(value: Any, key: str = "") -> Iterator[str]:
    if isinstance(value, Mapping):
        for name, inner in value.items():
            yield from _profile_secrets(inner, str(name).lower())
    elif isinstance(value, list):
        for inner in value:
            yield from _profile_secrets(inner, key)
    elif isinstance(value, str | int) and _SECRET_KEY.search(key):
        yield str(value)
