"""Every built-in macro of this layer."""

from __future__ import annotations

from types import MappingProxyType

from minidbt.context import statements
from minidbt.context.macros import generic_tests, naming, portable, relations

MACROS = MappingProxyType(
    portable.MACROS | naming.MACROS | generic_tests.MACROS | relations.MACROS | statements.MACROS
)
