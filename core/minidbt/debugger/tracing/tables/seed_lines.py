"""Finds the lines of a seed's file that were loaded as some rows."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from minidbt.analysis.grammar import NotUnderstood
from minidbt.analysis.rowsets import NodeTable
from minidbt.debugger.tracing.samples import UNWRITABLE, Row
from minidbt.errors import ProjectError

SEED_CHANGED = "its file has changed since it was loaded; build it again"


def seed_lines(table: NodeTable, columns: Sequence[str], rows: Sequence[Row]) -> Iterator[int]:
    """The number of each line whose cells in `columns` are one of `rows`."""
    try:
        seed = table.resolver.seed(table.node)
        header = [name.lower() for name in seed.columns]
        positions = [header.index(name.lower()) for name in columns]
    except (ProjectError, ValueError):
        raise NotUnderstood(SEED_CHANGED) from None
    for index, record in enumerate(seed.rows):
        cells = [record[at] for at in positions]
        if any(all(map(_holds, cells, row)) for row in rows):
            yield seed.line_of(index)


def _holds(cell: str | None, value: Any) -> bool:
    """Whether a cell is loaded as this value."""
    if cell is None or value is None or value is UNWRITABLE:
        return (cell is None) == (value is None)
    if isinstance(value, str):
        # SQLite gives back a time as text, and not always as it was written.
        return value == cell or (_moment(cell) is not None and _moment(cell) == _moment(value))
    text = cell.strip().lower()
    if isinstance(value, bool) or text in ("true", "false"):
        return bool(value) == text.startswith(("t", "y", "1", "on"))
    if isinstance(value, date):
        written = _moment(cell)
        loaded = _moment(str(value))
        # With a time zone on one side only, the hour depends on the warehouse's settings.
        return not (written and loaded) or written == loaded or bool(written.tzinfo) != bool(loaded.tzinfo)
    if isinstance(value, int | float | Decimal):
        try:
            if isinstance(value, int) and text.lstrip("-").isdigit():
                return int(text) == value
            return math.isclose(float(text), value, rel_tol=1e-7)
        except ValueError:
            return False
    return str(value).lower().startswith(text)


def _moment(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text) if "-" in text else None
    except ValueError:
        return None
