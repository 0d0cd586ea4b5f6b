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
_SECRET_KEY = re.compile(
    r"(pass|password|passphrase|token|private_key)$|(secret|account_key|connection_string)[^.]*$|http_headers"
)
_SECRET_IN_ADDRESS = re.compile(
    r"(?:password|passwd|pwd|token|secret)\s*=\s*(?:'([^']+)'|([^\s&;']+))|://[^/:@\s]*:([^/\s]+)@",
    re.IGNORECASE,
)
_ORDINARY_WORD = re.compile(r"[a-z_]{,8}|[A-Z_]{,8}|[\d.]{,8}|.{,5}")

T = TypeVar("T")


def named_secrets(variables: Mapping[str, Any]) -> dict[str, str]:
    """From each secret among the vars and in the environment to its name."""
    return {
        str(value): name
        for name, value in (*variables.items(), *os.environ.items())
        if str(name).startswith(SECRET_PREFIX) and str(value).strip()
    }


class Secrets:
    def __init__(
        self,
        variables: Mapping[str, Any] = {},
        profile: Mapping[str, Any] = {},
        ordinary_words_too: bool = False,
    ) -> None:
        """A profile's `password: dbt` must not blank every "dbt" in the SQL that users read."""
        self.variables = variables
        settings = list(_flattened(profile))
        listed = {value for key, value in settings if _SECRET_KEY.search(key) and value.strip()}
        listed |= {"".join(found) for _, value in settings for found in _SECRET_IN_ADDRESS.findall(value)}
        if not ordinary_words_too:
            names = {value for key, value in settings if not _SECRET_KEY.search(key) and len(value) <= 8}
            listed = {value for value in listed - names if not _ORDINARY_WORD.fullmatch(value)}
        values = {*named_secrets(variables), *listed}
        # Also as a warehouse folds them, and as SQL and JSON spell them between quotes.
        values |= {
            folded
            for value in values
            for folded in (value.lower(), value.upper())
            if not _ORDINARY_WORD.fullmatch(folded)
        }
        spellings = {
            value.replace(mark, escaped)
            for value in values
            for mark, escaped in (("", ""), ('"', '""'), ("'", "''"), ('"', '\\"'), ("\\", "\\\\"))
        }
        self._values = sorted(spellings, key=len, reverse=True)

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


def _flattened(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Each text or number within, under its keys joined by dots."""
    if isinstance(value, Mapping):
        for name, inner in value.items():
            yield from _flattened(inner, f"{key}.{name}".lower())
    elif isinstance(value, list):
        for inner in value:
            yield from _flattened(inner, key)
    elif isinstance(value, str | int):
        yield key, str(value)
