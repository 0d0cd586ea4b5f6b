"""What a built-in test of one column asks, as data. The runner combines such tests into one scan."""

from __future__ import annotations

from typing import Literal

from msgspec import Struct


class ColumnTest(Struct, frozen=True):
    """Every field but `kind` is SQL."""

    kind: Literal["unique", "not_null", "accepted_values"]
    query: str  # what the macro gave for the test alone
    source: str  # what follows `from`: a relation, or a subquery for the config `where`
    column: str  # or an expression
    values: str = ""  # the accepted ones, between commas
