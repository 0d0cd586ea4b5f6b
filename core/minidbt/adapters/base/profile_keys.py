"""Keys of a profile whose default, taken after a misspelling, builds elsewhere or with other rights."""

from __future__ import annotations

from minidbt.adapters.base.adapter import Adapter
from minidbt.errors import did_you_mean

# A key that a warehouse requires needs no entry: its lack is an error already.
_DECISIVE_KEYS = {
    "duckdb": ("path", "schema", "database", "attach", "external_root"),
    "sqlite": ("schema", "schema_directory"),
    "postgres": ("host", "port", "role", "search_path", "sslmode"),
    "snowflake": ("role",),
    "bigquery": ("impersonate_service_account",),
}
_DATABASE_FILES = (".duckdb", ".db", ".ddb")


def refuse_misspelt_keys(adapter: Adapter) -> None:
    settings = adapter.target.settings
    decisive = _DECISIVE_KEYS.get(adapter.type, ())
    missing = [key for key in decisive if key not in settings]
    for key, value in settings.items():
        if key in decisive or key in adapter.public_settings:
            continue
        hint = did_you_mean(str(key).lower(), missing, 0.75)
        if "path" in missing and str(value).endswith(_DATABASE_FILES):
            hint = "Did you mean 'path'?"
        if hint:
            raise adapter.profile_error(f"there is no key '{key}'.", hint)
