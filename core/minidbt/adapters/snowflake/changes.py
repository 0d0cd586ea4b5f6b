"""How Snowflake changes a table's rows. Its `merge` and `delete` are those of `base/changes.py`."""

from __future__ import annotations

from collections.abc import Sequence

from minidbt.adapters.base.changes import Changes
from minidbt.adapters.snowflake.configs import SnowflakeConfig
from minidbt.resources.nodes import Json


class SnowflakeChanges(Changes):
    def insert_overwrite(self, target: str, source: str, columns: Sequence[str], config: Json) -> list[str]:
        """Snowflake has no partitions to choose from, so every row is replaced."""
        chosen = SnowflakeConfig(config).overwrite_columns or columns
        return [self.insert(target, source, chosen).replace("insert", "insert overwrite", 1)]
