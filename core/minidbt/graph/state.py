"""What an earlier run left behind, for `state:`, `result:`, `source_status:`, `--defer` and `clone`."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from minidbt.resources.nodes import REFABLE_KINDS, Json

_SECTIONS = (
    "nodes", "sources", "exposures", "metrics", "unit_tests", "semantic_models", "saved_queries", "functions"
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class PreviousState:
    """A field is None if its file was not there."""

    manifest: Json | None = None
    statuses: dict[str, str] | None = None  # run_results.json, by id
    loaded_then: dict[str, datetime] | None = None  # sources.json of the state folder, by id
    loaded_now: dict[str, datetime] | None = None  # sources.json of the target folder

    @cached_property
    def has_rendered_configs(self) -> bool:
        """Whether the manifest is from before dbt 1.12, which by default began to keep configs unrendered."""
        version = str(self.section("metadata").get("dbt_version"))
        numbers = tuple(map(int, re.findall(r"\d+", version)[:2]))
        return numbers < (1, 12)

    def section(self, name: str) -> dict[str, Json]:
        """One part of the manifest, such as `nodes` or `macros`, by id. Empty if there is none."""
        return (self.manifest or {}).get(name) or {}

    def node(self, unique_id: str) -> Json | None:
        for name in _SECTIONS:
            if found := self.section(name).get(unique_id):
                return found
        return None

    def relation(self, unique_id: str) -> tuple[str | None, str, str] | None:
        """Database, schema and alias; None for a node that was not there, or had no relation."""
        node = self.node(unique_id)
        if not node or node["resource_type"] not in (*REFABLE_KINDS, "function"):
            return None
        if self.materialized(unique_id) == "ephemeral":
            return None
        return node.get("database"), node["schema"], node["alias"]

    def materialized(self, unique_id: str) -> str | None:
        node = self.section("nodes").get(unique_id)
        return node["config"].get("materialized") if node else None
