"""Read a seed's CSV file: dbt's inferred types, but with every value as it was written."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import filterfalse, islice, product
from operator import itemgetter
from pathlib import Path

from minidbt.errors import Problem, ProjectError
from minidbt.materialize.seed_layout import Layout, find_layout
from minidbt.materialize.seed_numbers import DecimalMark, Reading, proven_mark, read_numbers
from minidbt.materialize.seed_times import OTHER_DATE, read_declared_dates, read_times
from minidbt.resources.files import read_text

_NULLS = frozenset({"", *map("".join, product("nN", "uU", "lL", "lL"))})
_STAND_INS = frozenset({"n/a", "na", "nan", "none", "-", "–", "—", "?", "total", "totals", "sum"})
_STRAY_VALUES = 5
_FIGURE = re.compile(r"[-+.]?[0-9][-+0-9.,: TZ]*(?<!-)")
_FIGURE_OR_DEBIT = re.compile(r"[-+(]?[0-9][0-9.,]*[-)]?|[0-9]{4}-[0-9]{2}-[0-9]{2}")
_ONLY_BECAUSE = "is text only because of such a value"
_NOT_DATA = re.compile(r"^(<{7} )|\Aversion https://git-lfs", re.MULTILINE)
_SHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]?")
_NAME = re.compile(r"\s*[^\W\d].*")
_WHOLE_TYPE = re.compile(r"u?(tiny|small|big|huge)?int(eger|\d+)?\b", re.IGNORECASE)
_FRACTION_TYPE = re.compile(r"((big)?(numeric|decimal)|number|double|real|float\d*)\b", re.IGNORECASE)
_DOUBLE_TYPE = re.compile("double|real|float", re.IGNORECASE)
_SCALE = re.compile(r"\(\s*\d+\s*,\s*(\d+)\s*\)")
_TIME_TYPE = re.compile(r"date|timestamp", re.IGNORECASE)
_DECIMAL_TYPE = "decimal(38,{scale})"
_TYPE_HINT = "To choose its type yourself, set `column_types`."


@dataclass(frozen=True, slots=True)
class SeedTable:
    columns: tuple[str, ...]
    kinds: tuple[str, ...]  # keys of `Adapter.seed_types`, or "decimal"; "text" for a declared column
    rows: Sequence[Sequence[str | None]]  # text that casts to the column's type
    warnings: tuple[Problem, ...]
    declared: tuple[str | None, ...]  # from `column_types`
    scales: tuple[int, ...]
    line_of: Callable[[int], int]  # from an index of `rows` to its line in the file

    def sql_types(self, seed_types: Mapping[str, str]) -> list[str]:
        names = {"decimal": _DECIMAL_TYPE, **seed_types}
        # SQLite takes `string` for a kind of number, and would drop a code's leading zeros.
        own = (None if str(name).lower() == "string" else name for name in self.declared)
        columns = zip(own, self.kinds, self.scales, strict=True)
        return [declared or names[kind].format(scale=scale) for declared, kind, scale in columns]


def read_seed(
    path: Path,
    shown: str,
    delimiter: str | None,
    typed: Mapping[str, str],
    bare_apostrophes: bool = True,
    exact_decimals: bool = True,
) -> SeedTable:
    """`shown` is the path for messages, `typed` the `column_types` config.

    With `bare_apostrophes`, a cell of `''` is null. Without `exact_decimals`, the warehouse has only doubles.
    """
    try:
        return _table(
            find_layout(_text(path, shown), delimiter, bare_apostrophes), shown, typed, exact_decimals
        )
    except ProjectError as error:
        raise error.at(shown) from None


def _text(path: Path, shown: str) -> str:
    text = read_text(path, shown)
    if (place := text.find("\0")) >= 0:
        line = text.count("\n", 0, place) + 1
        hint = "Save it as CSV, in UTF-8."
        raise ProjectError("The file has a NUL character, so it is not plain text.", line=line, hint=hint)
    if marker := _NOT_DATA.search(text) if "<<<<<<< " in text or text.startswith("version ") else None:
        line = text.count("\n", 0, marker.start()) + 1
        hint = "Resolve the conflict." if marker[1] else "Run `git lfs pull`."
        raise ProjectError("This line was written by git, and is not data.", line=line, hint=hint)
    return text


class _Column:
    def __init__(self, name: str, heading: str, cells: list[str], declared: str | None) -> None:
        self.name, self.heading, self.cells, self.declared = name, heading, cells, declared
        self.distinct = dict.fromkeys(cells)  # in the file's order, so that a notice shows the first
        trimmed = list(map(str.strip, self.distinct))
        self.padded = trimmed != list(self.distinct)
        self.values = dict.fromkeys(trimmed) if self.padded else self.distinct.copy()
        for null in _NULLS:
            self.values.pop(null, None)

    def read(self, delimiter: str, mark: DecimalMark | None, exact_decimals: bool) -> Reading:
        if self.declared:
            return self._read_declared(self.declared.strip(), delimiter, mark, exact_decimals)
        if not self.values:
            return Reading("integer")
        return _infer(self.values, delimiter, mark) or self._read_text(delimiter, mark)

    def _read_declared(
        self, declared: str, delimiter: str, mark: DecimalMark | None, exact_decimals: bool
    ) -> Reading:
        if self.values and _TIME_TYPE.match(declared):
            return read_declared_dates(self.values)
        whole = _WHOLE_TYPE.match(declared)
        if not self.values or not (whole or _FRACTION_TYPE.match(declared)):
            is_flag = declared.lower().startswith("bool")
            return Reading("boolean" if is_flag else "text")
        reading = read_numbers(self.values, delimiter, "." if whole and not mark else mark, declared=True)
        if reading is None:
            return Reading("float")  # the warehouse names the value that it cannot read
        rounded = self._first_rounded(reading, declared, exact_decimals)
        notice = (rounded, f"is rounded to fit {declared}") if rounded else None
        return Reading("float", reading.changes, notice=notice, ambiguous=reading.ambiguous)

    def _first_rounded(self, reading: Reading, declared: str, exact_decimals: bool) -> str | None:
        if reading.kind not in ("float", "decimal"):
            return None
        if (
            reading.kind == "decimal"
            and reading.notice
            and (not exact_decimals or _DOUBLE_TYPE.match(declared))
        ):
            return reading.notice[0]
        scale = _SCALE.search(declared)
        if not (scale or _WHOLE_TYPE.match(declared)):
            return None
        finer = re.compile(rf"[^eE]*\.\d{{{scale[1] if scale else 0},}}[1-9]\d*")
        return next((cell for cell in self.values if finer.fullmatch(reading.changes.get(cell, cell))), None)

    def _read_text(self, delimiter: str, mark: DecimalMark | None) -> Reading:
        """Text, with a notice where the user probably meant something else."""
        if all(map(OTHER_DATE.fullmatch, self.values)):
            said = "is text, because only dates written as YYYY-MM-DD are read as dates"
            return Reading("text", notice=(next(iter(self.values)), said))
        if all(map(_FIGURE_OR_DEBIT.fullmatch, self.values)):
            # Each looks like a date or a number, so the first that is neither is to blame.
            unread = (value for value in self.values if not _infer([value], delimiter, mark))
            if (odd_one := next(unread, None)) and _infer([next(iter(self.values))], delimiter, mark):
                return Reading("text", notice=(odd_one, _ONLY_BECAUSE))
        odd = list(islice(filterfalse(_FIGURE.fullmatch, self.values), _STRAY_VALUES + 1))
        stand_ins = all(value.lower() in _STAND_INS or _SHEET_ERROR.fullmatch(value) for value in odd)
        if 0 < len(odd) <= _STRAY_VALUES and len(self.values) - len(odd) >= (
            1 if stand_ins else 3 * len(odd)
        ):
            reading = _infer([value for value in self.values if value not in odd], delimiter, mark)
            if reading and reading.kind != "text":
                return Reading("text", notice=(odd[0], _ONLY_BECAUSE))
        return Reading("text")

    def loaded(self, reading: Reading) -> Sequence[str | None]:
        changes: dict[str, str | None] = dict(reading.changes)
        changes.update((null, None) for null in _NULLS if null in self.distinct)
        if self.padded and (reading.kind != "text" or self._is_aligned()):
            for cell in self.distinct:
                value = cell.strip()
                changes[cell] = None if value in _NULLS else reading.changes.get(value, value)
        elif self.heading.startswith(" ") and " " in self.distinct:
            changes[" "] = None  # an empty cell, in a file with a space after each separator
        return list(map(changes.get, self.cells, self.cells)) if changes else self.cells

    def _is_aligned(self) -> bool:
        """Whether the spaces round the cells are layout, which the heading shares, and not content."""
        cells = [self.heading, *filter(None, self.distinct)]
        if all(cell[:1] == " " for cell in cells) or all(cell[-1:] == " " for cell in cells):
            return True
        return len(cells) > 2 and self.heading != self.name and len(set(map(len, cells))) == 1

    def row_of(self, value: str) -> int:
        return next(row for row, cell in enumerate(self.cells) if cell.strip() == value)


def _infer(values: Collection[str], delimiter: str, mark: DecimalMark | None) -> Reading | None:
    if all(value.lower() in ("true", "false") for value in values):
        return Reading("boolean", {value: value.lower() for value in values if not value.islower()})
    return read_times(values) or read_numbers(values, delimiter, mark)


def _table(layout: Layout, shown: str, typed: Mapping[str, str], exact_decimals: bool) -> SeedTable:
    columns = [
        _Column(name, heading, list(map(itemgetter(place), layout.rows)), typed.get(name, typed.get(heading)))
        for place, (name, heading) in enumerate(zip(_names(layout.header), layout.header, strict=True))
    ]
    delimiter = layout.source.delimiter
    mark = _decimal_mark(columns, delimiter)
    readings = [column.read(delimiter, mark, exact_decimals) for column in columns]
    notices = [*layout.notices, *_row_notices(layout), *_misspelt_types(columns, typed)]
    for column, reading in zip(columns, readings, strict=True):
        if reading.ambiguous and reading.kind == "date":
            raise ProjectError(
                f"In column '{column.name}', any part of {reading.ambiguous!r} may be the year.",
                line=layout.line_of(column.row_of(reading.ambiguous)),
                hint="Write dates as YYYY-MM-DD.",
            )
        if reading.ambiguous:
            raise ProjectError(
                f"In column '{column.name}', the comma of {reading.ambiguous!r} may be a decimal mark "
                "or may separate thousands.",
                line=layout.line_of(column.row_of(reading.ambiguous)),
                hint="Write it with a decimal point and no separators, or declare the column in "
                "`column_types` as an integer or as text.",
            )
        if reading.notice:
            cell, said = reading.notice
            line = layout.line_of(column.row_of(cell))
            hint = None if column.declared else _TYPE_HINT
            notices.append(Problem(f"Column '{column.name}' ({cell[:60]!r}) {said}.", None, line, hint))
    loaded = [column.loaded(reading) for column, reading in zip(columns, readings, strict=True)]
    unchanged = all(cells is column.cells for cells, column in zip(loaded, columns, strict=True))
    return SeedTable(
        columns=tuple(column.name for column in columns),
        kinds=tuple("text" if c.declared else r.kind for c, r in zip(columns, readings, strict=True)),
        rows=layout.rows if unchanged else list(zip(*loaded, strict=True)),
        warnings=tuple(Problem(n.message, shown, n.line, n.hint, advisory=True) for n in notices),
        declared=tuple(column.declared for column in columns),
        scales=tuple(reading.scale for reading in readings),
        line_of=layout.line_of,
    )


def _decimal_mark(columns: list[_Column], delimiter: str) -> DecimalMark | None:
    """The mark that the file's columns agree on. With commas between the cells it is never assumed."""
    if delimiter == ",":
        return None
    marks = {proven_mark(column.values) for column in columns} - {None}
    return marks.pop() if len(marks) == 1 else None


def _names(header: Sequence[str]) -> list[str]:
    """As in dbt, a nameless column is named by its letter, and a repeated name gets a number."""
    names: dict[str, str] = {}
    for place, heading in enumerate(header):
        name = base = heading.strip() or chr(ord("a") + place % 26) * (place // 26 + 1)
        count = 1
        while name.lower() in names:
            count += 1
            name = f"{base}_{count}"
        names[name.lower()] = name
    return list(names.values())


def _misspelt_types(columns: list[_Column], typed: Mapping[str, str]) -> Iterator[Problem]:
    """A folder's `column_types` serves several files, so only a near miss is worth a word."""
    untyped = {column.name.lower(): column.name for column in columns if not column.declared}
    for name in typed.keys() - {column.name for column in columns}:
        for near in get_close_matches(str(name).lower(), untyped, 1, 0.86):
            message = f"column_types names '{name}', which this file does not have."
            yield Problem(message, line=1, hint=f"Did you mean '{untyped[near]}'?")


def _row_notices(layout: Layout) -> list[Problem]:
    """Rows that are loaded, as dbt loads them, though they are probably not data."""
    rows, notices = layout.rows, []
    if len(layout.header) > 1 and layout.header in rows:
        line = layout.line_of(rows.index(layout.header))
        notices.append(Problem("This row repeats the header, and was loaded as data.", line=line))
    if rows and not all(layout.header[1:]) and all(map(_NAME.fullmatch, rows[0])):
        message = "The header leaves columns without a name, and this row was loaded as data."
        notices.append(
            Problem(message, None, layout.line_of(0), "If it is the header, delete the line above.")
        )
    if _FIGURE.fullmatch(layout.header[0]):
        message = f"This row was taken for the header, though it starts with {layout.header[0]}."
        notices.append(Problem(message, None, 1, "If it is data, add a line of column names above it."))
    end = len(rows)
    while end and not any(rows[end - 1]):
        end -= 1
    if len(rows) - end > 1:
        message = f"The last {len(rows) - end} rows have only empty cells, and were loaded as nulls."
        notices.append(Problem(message, line=layout.line_of(end)))
    return notices
