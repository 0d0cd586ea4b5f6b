"""Every built-in macro: this layer's, and those below it."""

from __future__ import annotations

from types import MappingProxyType

from minidbt.context.macros import registry
from minidbt.materialize import data_tests, freshness, lifecycle, models, seeds

MACROS = MappingProxyType(
    registry.MACROS | lifecycle.MACROS | models.MACROS | seeds.MACROS | data_tests.MACROS | freshness.MACROS
)
