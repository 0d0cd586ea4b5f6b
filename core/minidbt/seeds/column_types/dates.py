"""Dates and timestamps in a seed."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Collection
from datetime import UTC, date, datetime

from minidbt.seeds.column_types.readings import CellNotice, Reading, UnclearCell, kept_as_text

_DAY = "([0-9]{4})-([0-9]{1,2})-([0-9]{1,2})"
_DATE = re.compile(_DAY)
_TIMESTAMP = re.compile(_DAY + " ([0-9]{1,2}):([0-9]{1,2}):([0-9]{1,2})")
_ISO_TIMESTAMP = re.compile(
    r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}(?::[0-9]{2}){0,2}(?:\.[0-9]+)?(?:Z|[-+][0-9]{2}(?::?[0-9]{2})?)?"
)
_TO_THE_SECOND = re.compile(".{13}:..:")
_BEYOND_MICROSECONDS = re.compile(r"\.[0-9]{6}0*[1-9]")
_LOCAL_DATE = re.compile(
    r"([0-9]{1,2})[-./]([0-9]{1,2})[-./]([0-9]{4}|[0-9]{2})"
    r"(?: ([0-9]{1,2})(:[0-9:.]+)(?: ?([AP]M))?)?",
    re.IGNORECASE,
)
_YEAR_NOT_FIRST = re.compile(r"[0-9]{1,2}[-./]")
_SHORT_YEAR = re.compile(r"[0-9]{1,2}[-./][0-9]{1,2}[-./][0-9]{2}(?![0-9])")
OTHER_DATE = re.compile(
    r"(?:[0-9]{1,2}[-./][0-9]{1,2}[-./][0-9]{4}|[0-9]{4}[./][0-9]{1,2}[./][0-9]{1,2}"
    r"|[0-9]{1,2}[- ][A-Za-z]{3,9}[- ][0-9]{4}|[A-Za-z]{3,9} [0-9]{1,2}, [0-9]{4})"
    r"(?:,? [0-9:.]+(?: ?[AP]M)?)?"
)
_ISO_HINT = "Write dates as YYYY-MM-DD, or declare the column as text."
_OFFSET_HINT = "Declare it in `column_types`, as a timestamp with a time zone or as text."


def read_dates(cells: Collection[str]) -> Reading | None:
    """The forms that dbt takes for dates and timestamps; a column must keep to one of them."""
    try:
        if all(map(_DATE.fullmatch, cells)):
            return Reading("date", _padded(cells, _DATE, date, len("2000-01-01")))
        if all(map(_TIMESTAMP.fullmatch, cells)):
            return Reading("timestamp", _padded(cells, _TIMESTAMP, datetime, len("2000-01-01 00:00:00")))
        if all(map(_ISO_TIMESTAMP.fullmatch, cells)):
            return _read_iso(cells)
    except (ValueError, OverflowError):  # such as the 30th of February
        pass
    return None


def _padded(cells: Collection[str], form: re.Pattern[str], kind: type[date], length: int) -> dict[str, str]:
    """Turns 2024-1-5 into 2024-01-05. Raises ValueError for a date that does not exist."""
    changes = {}
    for cell in cells:
        if len(cell) == length:
            kind.fromisoformat(cell)  # only to check it
        elif parts := form.fullmatch(cell):
            changes[cell] = str(kind(*map(int, parts.groups())))
    return changes


def _read_iso(cells: Collection[str]) -> Reading:
    """For timestamps with a T. The usual form, to the second and with no offset, takes a faster way."""
    if set(map(len, cells)) == {len("2000-01-01T00:00:00")} and all(map(_TO_THE_SECOND.match, cells)):
        deque(map(datetime.fromisoformat, cells), maxlen=0)  # only to check them
        return Reading("timestamp", {cell: cell.replace("T", " ") for cell in cells})
    if fine := next(filter(_BEYOND_MICROSECONDS.search, cells), None):
        return kept_as_text(fine, "a timestamp holds only microseconds")
    changes = {}
    notice = None
    for cell in cells:
        moment = datetime.fromisoformat(cell)
        if moment.tzinfo:
            if moment.utcoffset() and not notice:
                notice = CellNotice(cell, "has offsets from UTC, and was converted to UTC", _OFFSET_HINT)
            moment = moment.astimezone(UTC).replace(tzinfo=None)
        changes[cell] = str(moment)
    return Reading("timestamp", changes, notice=notice)


def read_declared_dates(cells: Collection[str]) -> Reading:
    """Day-first or month-first dates become ISO if the column proves the order, and are refused if not."""
    cells = list(filter(_YEAR_NOT_FIRST.match, cells))
    found = {cell: parts for cell in cells if (parts := _LOCAL_DATE.fullmatch(cell))}
    day_first = any(int(parts[1]) > 12 for parts in found.values())
    month_first = any(int(parts[2]) > 12 for parts in found.values())
    short = next(filter(_SHORT_YEAR.match, cells), None)
    year_last = month_first or any(int(parts[3]) > 31 for parts in found.values())
    if short and not (year_last and short in found):
        raise UnclearCell(short, "may have the year first or last", _ISO_HINT)
    if day_first == month_first:
        for cell, parts in found.items():
            if int(parts[1]) != int(parts[2]):
                raise UnclearCell(cell, "may have the day or the month first", _ISO_HINT)
    day, month = (1, 2) if day_first else (2, 1)
    changes = {}
    for cell, parts in found.items():
        changes[cell] = f"{_year(parts[3])}-{parts[month]:0>2}-{parts[day]:0>2}{_time_of_day(parts)}"
    if short:
        notice = CellNotice(short, f"was read as {changes[short]}", "Write the year with four digits.")
        return Reading("date", changes, notice=notice)
    return Reading("date", changes)


def _year(digits: str) -> int | str:
    return datetime.strptime(digits, "%y").year if len(digits) == 2 else digits


def _time_of_day(parts: re.Match[str]) -> str:
    """On the 24-hour clock, after a space. Empty if the cell has only a date."""
    hour, rest, half = parts.group(4, 5, 6)
    if not hour:
        return ""
    if half:
        start = 12 if half.upper() == "PM" else 0
        hour = f"{start + int(hour) % 12:02}"
    return f" {hour}{rest}"
