"""What the readers of a seed's columns answer."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Notice:
    cell: str
    says: str  # follows the column's name
    hint: str | None = None  # without one, the user is shown the `column_types` to choose from


@dataclass(frozen=True, slots=True)
class Reading:
    """How to load a column. `changes` maps a cell to text that casts; other cells do so already."""

    kind: str
    changes: dict[str, str] = field(default_factory=dict)
    scale: int = 0  # of a decimal
    notice: Notice | None = None


class UnclearCell(Exception):
    """A cell of a declared column has no one value of that type."""

    def __init__(self, cell: str, says: str, hint: str) -> None:
        self.cell, self.says, self.hint = cell, says, hint


def kept_as_text(cell: str, reason: str) -> Reading:
    return Reading("text", notice=Notice(cell, f"is text, because {reason}"))
