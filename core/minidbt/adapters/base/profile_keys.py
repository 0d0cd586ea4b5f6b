"""Refusing a misspelt key of a profile, where the default would build elsewhere or with other rights."""

from __future__ import annotations

from minidbt.adapters.base.adapter import Adapter
from minidbt.errors import did_you_mean

_DATABASE_FILES = (".duckdb", ".db", ".ddb")


def refuse_misspelt_keys(adapter: Adapter) -> None:
    """Raise `ProjectError` for an unknown key that resembles a missing one of `Adapter.decisive_keys`."""
    settings = adapter.target.settings
    decisive = adapter.decisive_keys
    missing = [key for key in decisive if key not in settings]
    for key, value in settings.items():
        if key in decisive or key in adapter.public_settings:
            continue
        hint = did_you_mean(str(key).lower(), missing, 0.75)
        if "path" in missing and str(value).endswith(_DATABASE_FILES):
            hint = "Did you mean 'path'?"
        if hint:
            raise adapter.profile_error(f"there is no key '{key}'.", hint)
