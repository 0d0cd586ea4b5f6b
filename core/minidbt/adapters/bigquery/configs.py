"""The config keys that are BigQuery's own."""

from __future__ import annotations

from typing import Any

from minidbt.adapters.base.configs import Key, WarehouseConfig, as_written, mapping, must_be, names, text
from minidbt.adapters.bigquery.partitions import partitioning
from minidbt.resources.config import as_list


def _expressions(key: str, value: Any) -> list[str]:
    return [str(item) for item in as_list(value)]


def _limit(key: str, value: Any) -> Any:
    """As written, so that '0' still displaces the profile's limit."""
    try:
        int(value or 0)
    except (TypeError, ValueError, OverflowError):
        raise must_be(key, "a whole number", value) from None
    return value


class BigQueryConfig(WarehouseConfig):
    partition_by = Key(partitioning)
    partitions = Key(_expressions)  # those that `insert_overwrite` replaces
    cluster_by = Key(names)
    labels = Key(mapping)
    resource_tags = Key(mapping)
    # A relation's options. Each is written as a literal, but for the last two, which are SQL.
    kms_key_name = Key(as_written)
    enable_change_history = Key(as_written)
    require_partition_filter = Key(as_written)
    partition_expiration_days = Key(as_written)
    enable_refresh = Key(as_written)
    refresh_interval_minutes = Key(as_written)
    max_staleness = Key(as_written)
    hours_to_expiration = Key(as_written)
    # A job's options, in place of the profile's
    priority = Key(text)
    reservation = Key(text)
    maximum_bytes_billed = Key(_limit)
    job_execution_timeout_seconds = Key(_limit)
