"""Every built-in macro of this layer."""

from __future__ import annotations

from types import MappingProxyType

from minidbt.context import statements
from minidbt.context.macros import (
    catalog,
    generic_tests,
    naming,
    portable,
    query_sql,
    relation_sql,
    relations,
    snapshot_sql,
)

_MODULES = (
    portable,
    naming,
    generic_tests,
    relations,
    statements,
    query_sql,
    relation_sql,
    snapshot_sql,
    catalog,
)
MACROS = MappingProxyType({name: macro for module in _MODULES for name, macro in module.MACROS.items()})
