"""The configs that dbt refuses on a model, seed, snapshot or analysis once all its layers are merged."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime
from typing import Any, get_args

from minidbt.context.parse_context import ParseContext
from minidbt.errors import did_you_mean
from minidbt.resources.config import ConfigError, as_switch
from minidbt.resources.node_configs import BatchSize, Period
from minidbt.resources.nodes import DataTest, Model, Node, Snapshot

_CONFIGURATION_CHANGES = ("apply", "continue", "fail")
_SCHEMA_CHANGES_WITH_CONTRACT = ("append_new_columns", "fail")
_PERIODS = get_args(Period)
_BATCH_SIZES = get_args(BatchSize)


def config_errors(context: ParseContext, node: Node) -> Iterator[ConfigError]:
    """`context` is the one that the node was rendered in."""
    if not node.raw_config or isinstance(node, DataTest):
        return
    yield from _color_errors(node)
    change = node.raw_config.get("on_configuration_change")
    if change is not None and change not in _CONFIGURATION_CHANGES:
        yield _not_a_choice("on_configuration_change", change, _CONFIGURATION_CHANGES)
    if isinstance(node, Model):
        yield from _model_errors(node)
        if node.is_microbatch and _is_batched_by_dbt(context):
            yield from _microbatch_errors(node)
    elif isinstance(node, Snapshot):
        columns = node.raw_config.get("check_cols")
        if columns and node.config.strategy == "timestamp":
            hint = "Remove it, or use the strategy 'check'."
            yield ConfigError("check_cols", columns, "does not go with the strategy 'timestamp'", hint)


def _is_batched_by_dbt(context: ParseContext) -> bool:
    """Whether dbt 1.11 checks microbatch models. It leaves them to a project's own strategy by default."""
    if context.workspace.project.flags.get("require_batched_execution_for_custom_microbatch_strategy"):
        return True
    macros = context.workspace.manifest.macros.values()
    return not any(macro.name == "get_incremental_microbatch_sql" for macro in macros)


def _not_a_choice(key: str, value: Any, choices: tuple[str, ...]) -> ConfigError:
    complaint = f"must be one of {', '.join(choices)}, not {value!r}"
    return ConfigError(key, value, complaint, did_you_mean(str(value), choices, 0.5))


def _color_errors(node: Node) -> Iterator[ConfigError]:
    docs = node.raw_config.get("docs")
    if not docs or not docs.get("node_color"):
        return
    from minidbt.parse.node_colors import NAMES, is_color

    color = docs["node_color"]
    if not is_color(color):
        hint = did_you_mean(str(color).lower(), NAMES) or "Use a name such as teal, or a code such as '#0a7'."
        yield ConfigError("docs", docs, f"has the node_color {color!r}, which is not a colour", hint)


def _model_errors(node: Model) -> Iterator[ConfigError]:
    config = node.config
    if config.access == "public" and node.is_ephemeral:
        hint = "Make it a view or a table, or protected."
        yield ConfigError("access", "public", "cannot be public for an ephemeral model", hint)
    is_contracted_increment = node.has_contract and config.materialized == "incremental"
    if is_contracted_increment and config.on_schema_change not in _SCHEMA_CHANGES_WITH_CONTRACT:
        yield ConfigError(
            "on_schema_change",
            node.raw_config.get("on_schema_change"),
            "must be append_new_columns or fail for an incremental model with a contract",
            "Otherwise the table and the contract could come to differ.",
        )
    freshness = node.raw_config.get("freshness")
    if isinstance(freshness, dict) and (complaint := _build_after_complaint(freshness.get("build_after"))):
        yield ConfigError("freshness", freshness, complaint)


def _build_after_complaint(limit: Any) -> str | None:
    if limit is None:
        return None
    if not isinstance(limit, dict):
        return "needs a mapping as 'build_after'"
    count = limit.get("count")
    period = limit.get("period")
    if (count is None) != (period is None):
        return "needs both a count and a period in 'build_after', or neither"
    if count is not None and not (isinstance(count, int | float) or str(count).strip().isdecimal()):
        return f"needs a number as its count, not {count!r}"
    if period is not None and period not in _PERIODS:
        return f"needs a period of {', '.join(_PERIODS)}, not {period!r}"
    if limit.get("updates_on") not in (None, "any", "all"):
        return f"needs any or all as 'updates_on', not {limit['updates_on']!r}"
    return None


def _microbatch_errors(node: Model) -> Iterator[ConfigError]:
    written = node.raw_config
    missing = [key for key in ("event_time", "begin", "batch_size") if written.get(key) is None]
    misspelt = {mistake.config for mistake in node.mistakes}
    for key in missing:
        if key not in misspelt:  # else the node fails alone, with the misspelling's line
            yield ConfigError(key, None, "must be set for a microbatch model")
    event_time = written.get("event_time")
    if not isinstance(event_time, str | None):
        yield ConfigError("event_time", event_time, f"must be the name of a column, not {event_time!r}")
    begin = written.get("begin")
    if begin is not None and not _is_time(begin):
        yield ConfigError("begin", begin, f"must be a date such as 2024-01-31, not {begin!r}")
    size = written.get("batch_size")
    if size is not None and size not in _BATCH_SIZES:
        yield _not_a_choice("batch_size", size, _BATCH_SIZES)
    lookback = written.get("lookback")
    if "lookback" in node.wrong_configs and not isinstance(lookback, int):
        yield ConfigError("lookback", lookback, f"must be a number of batches, not {lookback!r}")
    concurrent = written.get("concurrent_batches")
    if concurrent is not None and as_switch(concurrent) is None:
        yield ConfigError("concurrent_batches", concurrent, f"must be true or false, not {concurrent!r}")


def _is_time(value: Any) -> bool:
    try:
        datetime.fromisoformat(value)
    except (TypeError, ValueError):
        return False
    return True
