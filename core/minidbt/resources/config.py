"""dbt's config keys: their defaults, and how a stronger layer meets a weaker one."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from minidbt.errors import ProjectError
from minidbt.resources.nodes import Json, Node

_APPENDED = frozenset({"tags", "pre-hook", "post-hook", "packages"})
_MERGED = frozenset({"meta", "quoting", "column_types", "docs", "contract", "snapshot_meta_column_names"})
_SPELLINGS = {
    "pre_hook": "pre-hook", "post_hook": "post-hook", "project": "database", "dataset": "schema",
    "target_project": "target_database", "target_dataset": "target_schema",
}  # fmt: skip
_SWITCH_WORDS = {"true": True, "false": False, "1": True, "0": False}

BUILT_SECTIONS = frozenset({"models", "seeds", "snapshots"})
SNAPSHOT_META_COLUMNS = ("dbt_valid_to", "dbt_valid_from", "dbt_scd_id", "dbt_updated_at", "dbt_is_deleted")

# These decide where a node is, whether it is built, and which rows it keeps.
# `identifier` is a source's, and `path` a profile's.
DECISIVE_KEYS = frozenset({
    "database", "project", "schema", "dataset", "alias", "target_database", "target_schema", "location",
    "enabled", "materialized", "full_refresh", "unique_key", "incremental_strategy", "on_schema_change",
    "strategy", "updated_at", "check_cols", "hard_deletes", "event_time", "identifier", "path",
})  # fmt: skip

# The defaults of nodes that have a database, a schema and an alias, and then of those with a materialization.
_PLACED: Json = {
    "enabled": True, "alias": None, "schema": None, "database": None, "tags": [], "meta": {}, "group": None,
    "static_analysis": None,
}  # fmt: skip
_BUILT: Json = {
    **_PLACED, "materialized": "view", "incremental_strategy": None, "batch_size": None, "lookback": 1,
    "begin": None, "persist_docs": {}, "post-hook": [], "pre-hook": [], "quoting": {}, "column_types": {},
    "full_refresh": None, "unique_key": None, "on_schema_change": "ignore",
    "on_configuration_change": "apply", "grants": {}, "packages": [],
    "docs": {"show": True, "node_color": None}, "contract": {"enforced": False, "alias_types": True},
    "event_time": None, "concurrent_batches": None,
}  # fmt: skip
DEFAULTS: dict[str, Json] = {
    "model": {
        **_BUILT, "access": "protected", "freshness": None, "on_error": None,
        "latest_version_pointer": {"enabled": None, "alias": None},
    },
    "analysis": _BUILT,
    "operation": _BUILT,
    "function": {
        **_BUILT, "materialized": "function", "type": "scalar", "volatility": None, "runtime_version": None,
        "entry_point": None, "snowflake": {"quote_args": True},
    },
    "seed": {**_BUILT, "materialized": "seed", "delimiter": ",", "quote_columns": None},
    "snapshot": {
        **_BUILT, "materialized": "snapshot", "strategy": None, "target_schema": None,
        "target_database": None, "updated_at": None, "check_cols": None, "dbt_valid_to_current": None,
        "snapshot_meta_column_names": dict.fromkeys(SNAPSHOT_META_COLUMNS),
    },
    "test": {
        **_PLACED, "schema": "dbt_test__audit", "materialized": "test", "severity": "ERROR",
        "store_failures": None, "store_failures_as": None, "where": None, "limit": None,
        "fail_calc": "count(*)", "warn_if": "!= 0", "error_if": "!= 0", "sql_header": None,
    },
    "source": {
        "enabled": True, "event_time": None, "freshness": None, "loaded_at_field": None,
        "loaded_at_query": None, "meta": {}, "tags": [], "static_analysis": None,
    },
    "unit_test": {"enabled": True, "tags": [], "meta": {}, "static_analysis": None},
    "exposure": {"enabled": True, "tags": [], "meta": {}},
    "metric": {"enabled": True, "group": None, "meta": {}},
    "semantic_model": {"enabled": True, "group": None, "meta": {}},
    "saved_query": {
        "enabled": True, "group": None, "meta": {}, "export_as": None, "schema": None,
        "cache": {"enabled": False},
    },
    "group": {"meta": {}},
}  # fmt: skip


class ConfigError(ProjectError):
    """A config has a value with which the project cannot be parsed."""

    def __init__(self, key: str, value: Any, complaint: str, hint: str | None = None) -> None:
        super().__init__(f"The config '{key}' {complaint}.", hint=hint)
        self.key = key
        self.value = value


def with_defaults(node: Node) -> Json:
    """The node's config as dbt shows it, with every key present."""
    defaults = DEFAULTS[node.kind]
    if not node.raw_config:  # most tests
        return defaults.copy()
    config = defaults | node.raw_config
    for key in ("docs", "contract", "snapshot_meta_column_names", "latest_version_pointer"):
        if key in node.raw_config and key in defaults and isinstance(node.raw_config[key], dict):
            written = node.raw_config[key]  # these have fixed keys, and dbt drops any other
            config[key] = {name: written.get(name, default) for name, default in defaults[key].items()}
    if config.get("static_analysis") is not None:  # dbt's schema has text, and YAML reads `off` as a boolean
        config["static_analysis"] = str(config["static_analysis"])
    return config


def merge(weaker: Json, stronger: Json) -> Json:
    """Lay `stronger`, as a user wrote it, over the result of earlier merges.

    Tags and hooks are appended, `meta` and the like are merged key by key, and other values are replaced.
    """
    merged = dict(weaker)
    for written, value in stronger.items():
        key = _SPELLINGS.get(written, written)
        if key in _APPENDED:
            items = as_list(value)
            if key.endswith("-hook"):
                items = [as_hook(item) for item in items]
            merged[key] = [*merged.get(key, ()), *items]
        elif key == "latest_version_pointer":
            merged[key] = _merge_pointer(merged.get(key, {}), value)
        elif key in _MERGED or key == "grants":
            if not isinstance(value, dict | None):
                raise ConfigError(key, value, f"must be a mapping, not {value!r}")
            combine = _merge_grants if key == "grants" else dict.__or__
            merged[key] = combine(merged.get(key, {}), dict(value or {}))
        else:
            merged[key] = value
    return merged


def respelled(values: Mapping[str, Any], aliases: Mapping[str, str]) -> Json:
    """With each key that is one of an adapter's `aliases` in its usual spelling."""
    return {aliases.get(key, key): value for key, value in values.items()}


def as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple) else [value]


def as_switch(value: Any) -> bool | None:
    """What a boolean, 1 or 0, or the text "true" or "false" stands for. None for any other value.

    Jinja in YAML often gives such text, and Python would take "false" for true.
    """
    return _SWITCH_WORDS.get(str(value).strip().lower())


def as_hook(hook: Any) -> Json:
    """A hook as a mapping with all its keys, from SQL, a mapping, or a mapping as JSON."""
    if isinstance(hook, str) and hook.lstrip().startswith('{"'):
        import json

        with suppress(ValueError):  # as in dbt, what is not JSON is taken for SQL
            hook = json.loads(hook)  # as `before_begin` and `after_commit` give it
    given = hook if isinstance(hook, dict) else {"sql": str(hook)}
    return {"sql": "", "transaction": True, "index": None} | given


def _merge_pointer(weaker: Json, written: Any) -> Json:
    """A boolean stands for `enabled`."""
    given = written if isinstance(written, dict) else {"enabled": written}
    enabled = given.get("enabled")
    is_switch = enabled is None or as_switch(enabled) is not None
    if not (is_switch and isinstance(given.get("alias"), str | None)):
        complaint = f"must be true, false, or a mapping of enabled and alias, not {written!r}"
        raise ConfigError("latest_version_pointer", written, complaint)
    return weaker | given | ({"enabled": as_switch(enabled)} if "enabled" in given else {})


def _merge_grants(weaker: Json, stronger: Json) -> Json:
    """`+select` adds to the inherited grantees, and `select` replaces them."""
    merged = dict(weaker)
    for privilege, grantees in stronger.items():
        name = privilege.removeprefix("+")
        inherited = merged.get(name, ()) if privilege.startswith("+") else ()
        merged[name] = [*inherited, *as_list(grantees)]
    return merged
