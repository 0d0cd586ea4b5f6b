"""When a config's value of the wrong type fails its node.

It does so only where the engine would read it. A folder may set a key for nodes that have no use for it,
and a project's own macros may give a key another meaning.
"""

from __future__ import annotations

from minidbt.context.parse_context import ParseContext
from minidbt.resources.node_configs import ModelConfig, SnapshotConfig
from minidbt.resources.nodes import Node, Occasion

_MERGE_MACROS = (
    "get_incremental_default_sql",
    "get_incremental_microbatch_sql",
    "get_incremental_merge_sql",
    "get_merge_sql",
    "get_merge_update_columns",
)
_STRATEGY_MACROS = (
    "strategy_dispatch",
    "snapshot_timestamp_strategy",
    "snapshot_check_strategy",
    "snapshot_check_all_get_existing_columns",
    "snapshot_hard_deletes",
)
# The built-in macros through which each key is read. A project that replaces one may read it its own way.
_READERS = {
    "on_schema_change": ("incremental_validate_on_schema_change",),
    "merge_update_columns": _MERGE_MACROS,
    "merge_update_set_expressions": _MERGE_MACROS,
    "strategy": ("strategy_dispatch",),
    "check_cols": _STRATEGY_MACROS,
    "hard_deletes": _STRATEGY_MACROS,
    "warn_if": ("get_test_sql",),
    "error_if": ("get_test_sql",),
}


def occasion_of_wrong_value(context: ParseContext, key: str) -> Occasion | None:
    """When a wrong value of `key` must fail the context's node. None if the node may never read it."""
    node = context.node
    if key in ("database", "schema", "alias", "materialized", "sql_header"):
        return "build"
    if key == "event_time":
        return "batches"
    if key in ("batch_size", "lookback"):  # batches are planned whatever the materialization
        return "build" if node.is_microbatch else None
    if _has_own_materialization(context, node):
        return None
    if any(context.is_overridden(macro) for macro in _READERS.get(key, ())):
        return None
    if isinstance(node.config, ModelConfig):
        return _in_model(context, node.config, key)
    if isinstance(node.config, SnapshotConfig):
        return _in_snapshot(node.config, key)
    return "build"


def _has_own_materialization(context: ParseContext, node: Node) -> bool:
    prefix = f"materialization_{node.materialized}_"
    return any(macro.name.startswith(prefix) for macro in context.workspace.manifest.macros.values())


def _in_model(context: ParseContext, config: ModelConfig, key: str) -> Occasion | None:
    if key == "parameters":
        return "build" if config.materialized == "table_function" else None
    if config.materialized != "incremental":
        return None
    if key in ("on_schema_change", "incremental_strategy"):
        return "build"
    strategy = config.incremental_strategy or "default"
    if strategy == "default":
        strategy = context.adapter.default_strategy
    elif strategy == "microbatch":
        strategy = context.adapter.microbatch_strategy
    updates_rows = strategy == "merge" and (config.unique_key or config.merge_on_using_columns)
    return "increment" if updates_rows else None


def _in_snapshot(config: SnapshotConfig, key: str) -> Occasion | None:
    if key == "check_cols" and config.strategy != "check":
        return None
    if key == "hard_deletes" and config.strategy not in ("timestamp", "check"):
        return None
    return "build"
