"""Every built-in macro: this layer's, and those below it."""

from __future__ import annotations

from types import MappingProxyType

from minidbt.context.macros import registry
from minidbt.materialize import (
    clones,
    contracts,
    data_tests,
    external,
    freshness,
    grants_and_docs,
    incremental,
    lifecycle,
    models,
    schema_changes,
    seeds,
    snapshot_sql,
    snapshot_strategies,
    snapshots,
    strategies,
)

_MODULES = (
    registry, lifecycle, models, seeds, data_tests, freshness, incremental, strategies, schema_changes,
    snapshots, snapshot_sql, snapshot_strategies, contracts, grants_and_docs, external, clones,
)  # fmt: skip
MACROS = MappingProxyType({name: macro for module in _MODULES for name, macro in module.MACROS.items()})
