"""The config keys that are PostgreSQL's own."""

from __future__ import annotations

from minidbt.adapters.base.configs import Key, WarehouseConfig, as_written, flag, indexes


class PostgresConfig(WarehouseConfig):
    unlogged = Key(flag)
    indexes = Key(indexes)
    on_configuration_change = Key(as_written, default="apply")  # of a materialized view
