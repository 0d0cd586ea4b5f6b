"""Read a seed's CSV file: dbt's inferred types, but with every value as it was written."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from difflib import get_close_matches
from itertools import filterfalse, islice, product
from operator import itemgetter
from pathlib import Path

from minidbt.adapters.base.adapter import Adapter
from minidbt.errors import Problem, ProjectError
from minidbt.files import read_text
from minidbt.seeds.column_types.dates import OTHER_DATE, read_declared_dates, read_times
from minidbt.seeds.column_types.declared_numbers import NUMBER_TYPE, read_declared_numbers
from minidbt.seeds.column_types.numbers import Notation, file_notation, is_amount, read_numbers
from minidbt.seeds.column_types.readings import Notice, Reading, UnclearCell, kept_as_text
from minidbt.seeds.header import STAND_INS, filled
from minidbt.seeds.layout import Layout, find_layout

_NULLS = frozenset({"", *map("".join, product("nN", "uU", "lL", "lL"))})
_STAND_INS = STAND_INS | {"total", "totals", "sum"}
_STRAY_VALUES = 5
_FIGURE = re.compile(r"[-+.]?[0-9][-+0-9.,: TZ]*(?<!-)")
_FIGURE_OR_DEBIT = re.compile(r"[-+(]?[0-9][0-9.,]*[-)]?|[0-9]{4}-[0-9]{2}-[0-9]{2}")
_NOT_DATA = re.compile(r"^(<{7} )|\Aversion https://git-lfs", re.MULTILINE)
_SHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]?")
_TIME_TYPE = re.compile(r"date|timestamp", re.IGNORECASE)
_DECIMAL_TYPE = "decimal(38,{scale})"
_YAML_NAME = re.compile(r"(?!(?:yes|no|on|off|true|false|null)$)[a-z_]\w*", re.IGNORECASE)
_HINT_SAMPLE = 200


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
    seed_types: Mapping[str, str] = Adapter.seed_types,
) -> SeedTable:
    """`shown` is the path for messages, `typed` the `column_types` config.

    With `bare_apostrophes`, a cell of `''` is null. Without `exact_decimals`, the warehouse has only doubles.
    `seed_types` has its names of types, for the hints.
    """
    typed = {str(name): sql_type for name, sql_type in typed.items()}  # YAML reads the name 2024 as a number
    try:
        layout = find_layout(_text(path, shown), delimiter, typed, bare_apostrophes)
        return _table(layout, shown, typed, exact_decimals, seed_types)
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

    def read(self, notation: Notation, exact_decimals: bool) -> Reading:
        if self.declared:
            return self._read_declared(self.declared.strip(), notation, exact_decimals)
        if not self.values:
            return Reading("integer")
        reading = _infer(self.values, notation) or self._read_text(notation)
        if reading.kind == "decimal" and not exact_decimals:
            says = "is text, because this warehouse has no type of number that holds all its digits"
            return replace(reading, notice=Notice(max(self.values, key=len), says))
        return reading

    def _read_declared(self, declared: str, notation: Notation, exact_decimals: bool) -> Reading:
        if self.values and _TIME_TYPE.match(declared):
            return read_declared_dates(self.values)
        if self.values and (number_type := NUMBER_TYPE.match(declared)):
            return read_declared_numbers(self.values, number_type, notation, exact_decimals)
        return Reading("boolean" if declared.lower().startswith("bool") else "text")

    def _read_text(self, notation: Notation) -> Reading:
        """Text, with a notice where the user probably meant something else."""
        if all(map(OTHER_DATE.fullmatch, self.values)):
            return kept_as_text(next(iter(self.values)), "only dates written as YYYY-MM-DD are read as dates")
        if stray := self._stray_value(notation):
            return Reading("text", notice=Notice(stray, "is text only because of such a value"))
        return Reading("text")

    def _stray_value(self, notation: Notation) -> str | None:
        """One of a few values, such as #N/A, without which the column would have a type."""
        if all(map(_FIGURE_OR_DEBIT.fullmatch, self.values)) and _infer([next(iter(self.values))], notation):
            # Each looks like a date or a number, so the first that is neither is to blame.
            return next((value for value in self.values if not _infer([value], notation)), None)
        odd = list(islice(filterfalse(_FIGURE.fullmatch, self.values), _STRAY_VALUES + 1))
        stand_ins = all(value.lower() in _STAND_INS or _SHEET_ERROR.fullmatch(value) for value in odd)
        enough_others = 1 if stand_ins else 3 * len(odd)
        if not 0 < len(odd) <= _STRAY_VALUES or len(self.values) - len(odd) < enough_others:
            return None
        others = _infer(dict.fromkeys(value for value in self.values if value not in odd), notation)
        return odd[0] if others and others.kind != "text" else None

    def type_hint(
        self, cell: str, notation: Notation, exact_decimals: bool, seed_types: Mapping[str, str]
    ) -> str:
        """The `column_types` that keep `cell` as text, and those that load it as each number it may be."""
        key = self.name if _YAML_NAME.fullmatch(self.name) else json.dumps(self.name, ensure_ascii=False)
        lines = [f"To keep it as written, give the seed `column_types: {{{key}: {seed_types['text']}}}`."]
        if not is_amount(cell):
            return lines[0]
        sample = dict.fromkeys([cell, *islice(self.values, _HINT_SAMPLE)])
        offered = set()
        for sql_type in (seed_types["bigint"], seed_types["float"], "decimal(18,2)", "decimal(18,3)"):
            number_type = NUMBER_TYPE.match(sql_type)
            assert number_type
            try:
                reading = read_declared_numbers(sample, number_type, notation, exact_decimals)
            except UnclearCell:
                continue
            number = reading.changes.get(cell, cell)
            if not reading.notice and Decimal(number) not in offered:
                offered.add(Decimal(number))
                value = json.dumps(sql_type) if "," in sql_type else sql_type
                lines.append(f"To load it as {number}, give it `column_types: {{{key}: {value}}}`.")
        return "\n".join(lines)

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


def _infer(values: Collection[str], notation: Notation) -> Reading | None:
    if all(value.lower() in ("true", "false") for value in values):
        return Reading("boolean", {value: value.lower() for value in values if not value.islower()})
    return read_times(values) or read_numbers(values, notation)


def _table(
    layout: Layout, shown: str, typed: Mapping[str, str], exact_decimals: bool, seed_types: Mapping[str, str]
) -> SeedTable:
    columns = [
        _Column(name, heading, list(map(itemgetter(place), layout.rows)), typed.get(name, typed.get(heading)))
        for place, (name, heading) in enumerate(zip(_names(layout.header), layout.header, strict=True))
    ]
    if not all(column.declared for column in columns):
        _refuse_second_header(layout)
    notation = file_notation((column.values for column in columns), layout.source.delimiter)
    notices = [*layout.notices, *_empty_last_rows(layout), *_misspelt_types(columns, typed)]
    readings = []
    for column in columns:
        try:
            reading = column.read(notation, exact_decimals)
        except UnclearCell as unclear:
            message = f"In column '{column.name}', {unclear.cell[:60]!r} {unclear.says}."
            line = layout.line_of(column.row_of(unclear.cell))
            raise ProjectError(message, line=line, hint=unclear.hint) from None
        readings.append(reading)
        if notice := reading.notice:
            message = f"Column '{column.name}' ({notice.cell[:60]!r}) {notice.says}."
            hint = notice.hint or column.type_hint(notice.cell, notation, exact_decimals, seed_types)
            notices.append(Problem(message, None, layout.line_of(column.row_of(notice.cell)), hint))
    loaded = [column.loaded(reading) for column, reading in zip(columns, readings, strict=True)]
    unchanged = all(cells is column.cells for cells, column in zip(loaded, columns, strict=True))
    return SeedTable(
        columns=tuple(column.name for column in columns),
        kinds=tuple("text" if c.declared else r.kind for c, r in zip(columns, readings, strict=True)),
        rows=layout.rows if unchanged else list(zip(*loaded, strict=True)),
        warnings=tuple(Problem(n.message, shown, n.line, n.hint, "SeedNotice") for n in notices),
        declared=tuple(column.declared for column in columns),
        scales=tuple(reading.scale for reading in readings),
        line_of=layout.line_of,
    )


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
        for near in get_close_matches(name.lower(), untyped, 1, 0.86):
            message = f"column_types names '{name}', which this file does not have."
            yield Problem(message, line=1, hint=f"Did you mean '{untyped[near]}'?")


def _refuse_second_header(layout: Layout) -> None:
    """Joining two files leaves one."""
    if len(filled(layout.header)) > 1 and layout.header in layout.rows:
        line = layout.line_of(layout.rows.index(layout.header))
        hint = "Delete it or, if it is data, declare every column in `column_types`."
        raise ProjectError("This row repeats the header.", line=line, hint=hint)


def _empty_last_rows(layout: Layout) -> Iterator[Problem]:
    """They are loaded, as dbt loads them, though a spreadsheet may have left them."""
    end = len(layout.rows)
    while end and not any(layout.rows[end - 1]):
        end -= 1
    if (count := len(layout.rows) - end) > 1:
        message = f"The last {count} rows have only empty cells, and were loaded as nulls."
        yield Problem(message, line=layout.line_of(end), hint="Delete them, or write null in their cells.")
