"""Which row of a seed is its header. It is the first, unless the file shows that a title stands above it."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

from minidbt.errors import Problem, ProjectError
from minidbt.seeds.column_types.column import STAND_INS
from minidbt.seeds.column_types.numbers import is_amount

Record = tuple[str, ...]

_LONGEST_TITLE = 10  # in lines
# A year or a date.
_PERIOD = re.compile(r"(?:19|20)\d\d(?:[-./]\d[-+\d.:/ TZ]*)?|\d\d?([-./])\d\d?\1\d\d[\d: ]*")
_IDENTIFIER = re.compile(r"[a-z][a-z0-9_]*")


def filled(record: Sequence[str]) -> list[str]:
    """The cells that are not blank, without the spaces round them."""
    return [cell.strip() for cell in record if cell.strip()]


def is_blank_line(record: Record) -> bool:
    return not record or (len(record) == 1 and record[0].isspace())


def _shape(cell: str) -> str:
    if _PERIOD.fullmatch(cell):
        return "period"
    return "number" if is_amount(cell) else "word"


def header_position(sample: list[Record], declared: Collection[str]) -> int | None:
    """The header's place among the file's first records, or None if they are all blank.

    It is the first line, unless a later row of names shows that it is the header: by comments above it, or by
    a blank line or a phrase above it and data below. `declared` has the names in `column_types`.
    """
    if not any(map(filled, sample)):
        return None
    first = next(place for place, record in enumerate(sample) if not is_blank_line(record))
    candidate = _first_row_of_names(sample)
    if candidate is None or candidate == first:
        return first
    names = filled(sample[candidate])
    above = [record for record in sample[:candidate] if filled(record)]
    too_narrow = all(len(record) < len(names) for record in above)  # so none of them can be the header
    if above and too_narrow and all(record[0].startswith("#") for record in above):
        return candidate
    set_apart = not filled(sample[candidate - 1])
    is_phrase = too_narrow and all(len(record) == 1 and " " in record[0] for record in above)
    columns = list(_columns(sample, candidate))
    above_figures = any("word" not in map(_shape, cells) for _, cells in columns)
    if above_figures and (set_apart or is_phrase):
        return candidate
    # Such as `city,land` above `New York,US`: names in snake case, and a column with no such value.
    unlike_data = all(map(_IDENTIFIER.fullmatch, names)) and any(
        not any(map(_IDENTIFIER.fullmatch, cells)) for _, cells in columns
    )
    if set_apart and (unlike_data or any(name in declared for name in names)):
        return candidate
    return first


def _first_row_of_names(sample: list[Record]) -> int | None:
    """The first of the fullest rows, if it holds distinct words and only short rows are above it."""
    counts = [len(filled(record)) for record in sample]
    fullest = counts.index(max(counts))
    names = filled(sample[fullest])
    if fullest > _LONGEST_TITLE or any(count > 2 for count in counts[:fullest]):
        return None
    if len(set(names)) < len(names):
        return None
    if any(_shape(name) != "word" or name.lower() in STAND_INS for name in names):
        return None
    return fullest


def _columns(sample: list[Record], start: int) -> Iterator[tuple[str, list[str]]]:
    """Each heading with the cells below it, leaving out the columns that lack either."""
    for place, heading in enumerate(sample[start]):
        cells = filled([record[place] for record in sample[start + 1 :] if place < len(record)])
        cells = [cell for cell in cells if cell.lower() not in STAND_INS]
        if heading.strip() and cells:
            yield heading.strip(), cells


def check_header(sample: list[Record], start: int, line: int, declared: Collection[str]) -> Problem | None:
    """Refuses the file if the row at `start` looks like a title or like data.

    A row that is odd but can be a header, such as `id,,` or `size,10,20`, gives a notice instead.
    """
    header = sample[start]
    headings = filled(header)
    if any(heading in declared for heading in headings):
        return None
    below = _first_row_of_names(sample)
    if below is not None and below > start and len(headings) < len(filled(sample[below])):
        if headings and not filled(sample[below - 1]):
            hint = "If it is a title, delete it. If it is the header, name every column."
            raise ProjectError("This line may be a title or the header.", line=line, hint=hint)
        if below == start + 1 and len(header) >= len(sample[below]):
            message = "This line was taken for the header, though it leaves columns without a name."
            hint = "Name every column, or delete the line if it is a title."
            return Problem(message, line=line, hint=hint)
    figures = [heading for heading in headings if _shape(heading) != "word"]
    if not figures:
        return None
    for heading, cells in _columns(sample, start):
        alike = [cell for cell in cells if _shape(cell) == _shape(heading)]
        if len(alike) * 2 < len(cells) and heading.lower() not in STAND_INS:
            return None  # such as a word or a year above amounts
    hint = f"Add a line of names above it or, if it is the header, name '{figures[0]}' in `column_types`."
    message = f"This line looks like data, not like a header: it has {figures[0]!r}."
    if not _is_series(headings, figures):
        raise ProjectError(message, line=line, hint=hint)
    return Problem(message, line=line, hint=hint)


def _is_series(headings: list[str], figures: list[str]) -> bool:
    """Whether the headings end in a rising series, as in `size,10,20,50`, or number the columns from 0."""
    if len(figures) < 2 or headings[-len(figures) :] != figures or not all(map(str.isdecimal, figures)):
        return False
    if figures == headings:
        return figures == [str(place) for place in range(len(figures))]
    return all(int(left) < int(right) for left, right in pairwise(figures))
