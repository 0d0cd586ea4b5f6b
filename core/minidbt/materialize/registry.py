"""Every built-in macro: this layer's, and those of `context/macros`."""

from __future__ import annotations

from types import MappingProxyType

from minidbt.context.macros import registry as context_macros
from minidbt.materialize import (
    clones,
    contracts,
    data_tests,
    external,
    freshness,
    functions,
    grants_and_docs,
    lifecycle,
    models,
    seed_macros,
    seeds,
    unit_test_macros,
    version_pointers,
)
from minidbt.materialize.incremental import materialization as incremental
from minidbt.materialize.incremental import schema_changes
from minidbt.materialize.incremental import strategies as incremental_strategies
from minidbt.materialize.snapshots import materialization as snapshots
from minidbt.materialize.snapshots import queries as snapshot_queries
from minidbt.materialize.snapshots import strategies as snapshot_strategies

_MODULES = (
    context_macros,
    lifecycle,
    models,
    seeds,
    seed_macros,
    data_tests,
    unit_test_macros,
    freshness,
    incremental,
    incremental_strategies,
    schema_changes,
    snapshots,
    snapshot_queries,
    snapshot_strategies,
    contracts,
    grants_and_docs,
    external,
    clones,
    version_pointers,
    functions,
)
MACROS = MappingProxyType({name: macro for module in _MODULES for name, macro in module.MACROS.items()})
