"""The answer to "what type is this column?", which every file in this package gives."""

from __future__ import annotations

from msgspec import Struct, field


class CellNotice(Struct, frozen=True):
    """A warning about a column, with a cell as its example."""

    cell: str
    says: str  # follows the column's name
    hint: str | None = None  # without one, the user is shown the `column_types` to choose from


class Reading(Struct, frozen=True):
    """How to load a column. `changes` maps a cell to text that casts; other cells do so already."""

    kind: str  # a key of `Adapter.seed_types`, or "decimal"
    changes: dict[str, str] = field(default_factory=dict)
    scale: int = 0  # of a decimal
    notice: CellNotice | None = None


class UnclearCell(Exception):
    """A cell of a declared column has no one value of that type."""

    def __init__(self, cell: str, says: str, hint: str) -> None:
        self.cell = cell
        self.says = says
        self.hint = hint


def kept_as_text(cell: str, reason: str) -> Reading:
    return Reading("text", notice=CellNotice(cell, f"is text, because {reason}"))
