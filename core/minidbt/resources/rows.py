"""The answer to a query."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from msgspec import Struct


class Rows(Struct, frozen=True):
    columns: tuple[str, ...] = ()
    types: tuple[str, ...] = ()  # the warehouse's names; empty where it does not say
    data: Sequence[tuple[Any, ...]] = ()
    truncated: bool = False  # there are more rows than these
    sql: str | None = None  # the query for all of them, to page, sort, profile or export
