"""Find the table in a CSV file: its separator, its header and its rows."""

from __future__ import annotations

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from minidbt.errors import Problem, ProjectError
from minidbt.seeds.header import Record, check_header, filled, header_position, is_blank_line

_SEPARATORS = ",;\t|"
_SAMPLE_RECORDS = 40
_HEAD_CHARACTERS = 2**18  # in which to look for those records
_SAMPLE_CHARACTERS = 2000  # for the sniffer, whose patterns are quadratic
_LONGEST_CELL = 2**31 - 1
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?(?=[\r\n])')  # Excel's way to name the separator
_FIGURE = re.compile(r"\s*[-+$€£]?\.?\d[-+\d.,:/ TZ%]*")  # a number or a date
_QUOTE_HINT = 'A value that starts with " must end with one, and a " inside it is written twice.'


class CsvText(Struct, frozen=True):
    """A file's text, and one way to read it as CSV."""

    text: str
    delimiter: str
    skip_spaces: bool = False
    escape: str | None = None
    quote: str | None = '"'

    def reader(self, strict: bool = True) -> Any:
        return csv.reader(
            io.StringIO(self.text, newline=""),
            delimiter=self.delimiter,
            quotechar=self.quote,
            escapechar=self.escape,
            skipinitialspace=self.skip_spaces,
            strict=strict,
        )

    def records(self) -> list[Record]:
        return list(map(tuple, self.reader()))

    def sample(self) -> list[Record]:
        """The first records, however they are quoted."""
        return list(map(tuple, islice(self.reader(strict=False), _SAMPLE_RECORDS)))

    def line_of(self, record: int | None) -> int:
        """Where a record starts; without one, where the first unreadable record does."""
        reader = self.reader()
        line = 1
        with suppress(csv.Error):
            for _ in islice(reader, record):
                line = reader.line_num + 1
        return line


class CsvLayout(Struct, frozen=True):
    """The table that was found in a file."""

    source: CsvText
    header: Record
    rows: list[Record]  # each as wide as the header
    positions: Sequence[int]  # each row's place among the file's records
    notices: list[Problem]

    def line_of(self, row: int) -> int:
        return self.source.line_of(self.positions[row])


def find_layout(
    text: str, delimiter: str | None, declared: Collection[str], bare_apostrophes: bool
) -> CsvLayout:
    """A missing `delimiter` is guessed. `declared`, the names in `column_types`, helps find the header."""
    csv.field_size_limit(_LONGEST_CELL)
    if named := _SEPARATOR_LINE.match(text):
        text = text[named.end() :]
        delimiter = named[1]
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
        hint = 'For a tab, write "\\t" in double quotes.'
        raise ProjectError(f"The delimiter must be one character, not {delimiter!r}.", hint=hint)
    source, records = _read(CsvText(text, delimiter or _separator(text)), bare_apostrophes)
    sample = records[:_SAMPLE_RECORDS]
    start = header_position(sample, declared)
    if start is None:
        raise ProjectError("The file has no header.", line=1, hint="Its first line must name the columns.")
    header = records[start]
    line = source.line_of(start)
    notices = []
    if delimiter is None and source.delimiter != ",":
        message = f"The columns are separated by {source.delimiter!r}, and were read so."
        hint = f"Give the seed `delimiter: {json.dumps(source.delimiter)}`, which dbt needs."
        notices.append(Problem(message, hint=hint))
    elif delimiter and len(header) == 1 and header[0] not in declared:
        found = _separator(text)
        if found != delimiter and found in header[0]:
            message = f"The delimiter is {delimiter!r}, but the columns are separated by {found!r}."
            hint = "Change the seed's `delimiter` or, if this is one column, name it in `column_types`."
            raise ProjectError(message, line=line, hint=hint)
    if any(map(filled, records[:start])):
        message = "The header is on this line; the text above it was taken for a title and skipped."
        notices.append(Problem(message, line=line, hint="Delete the lines above it."))
    if notice := check_header(sample, start, line, declared):
        notices.append(notice)
    rows, positions = _rectangle(source, records, start, notices)
    return CsvLayout(source, header, rows, positions, notices)


def _read(source: CsvText, bare_apostrophes: bool) -> tuple[CsvText, list[Record]]:
    """The records, and the way of quoting that gave them: the standard's, else backslashes, else none."""
    if _quotes_with_apostrophes(source, bare_apostrophes):
        source = replace(source, quote="'")
    spaced_quote = source.delimiter + ' "'
    if spaced_quote in source.text:
        cells = (cell for record in source.reader(strict=False) for cell in record[1:])
        source = replace(source, skip_spaces=any(cell.startswith(' "') for cell in cells))
    with suppress(csv.Error):
        return source, source.records()
    if '\\"' in source.text:
        escaped = replace(source, escape="\\")
        # Any other backslash would be swallowed.
        if "\\" not in re.sub(r'\\["\\]', "", source.text):
            with suppress(csv.Error):
                return escaped, escaped.records()
    # Quotes that never enclose a cell, as in `"Ajax" brand`, are part of the text.
    bare = replace(source, quote=None)
    records = bare.records()
    quoted = [cell.strip() for record in records for cell in record if '"' in cell]
    is_text = all(cell.count('"') % 2 == 0 and not cell[0] == cell[-1] == '"' for cell in quoted)
    if is_text and len({len(record) for record in records if record}) == 1:
        return bare, records
    raise ProjectError("A quoted value is not closed properly.", line=source.line_of(None), hint=_QUOTE_HINT)


def _quotes_with_apostrophes(source: CsvText, bare: bool) -> bool:
    """Whether the file quotes with ' in the place of ", which takes proof: an apostrophe is often content.

    Every apostrophe must be at the edge of a quoted cell. Either the header is quoted so too, as in
    `'id','name'`, or `bare` is set and the only such cells are `''`.
    """
    if "'" not in source.text or '"' in source.text:
        return False
    mark = re.escape(source.delimiter)
    header_is_quoted = re.match(rf"'[^']+'{mark}'", source.text)
    if not (header_is_quoted or bare):
        return False
    inside = "(?:[^']|'')*" if header_is_quoted else ""
    quoted_cell = rf"(?<![^{mark}\r\n])'{inside}'(?![^{mark}\r\n])"
    return "'" not in re.sub(quoted_cell, "", source.text)


def _separator(text: str) -> str:
    """The separator that gives the widest header, preferring those under which most rows are as wide."""
    head = text[:_HEAD_CHARACTERS]
    samples = {mark: CsvText(head, mark).sample() for mark in _SEPARATORS if mark in head}
    widths = {mark: width for mark, sample in samples.items() if (width := _width(sample)) > 1}
    even = [mark for mark in widths if _is_even(samples[mark], widths[mark])] or list(widths)
    widest = [mark for mark in even if widths[mark] == max(widths[other] for other in even)]
    if len(widest) > 1:
        with suppress(csv.Error):
            return csv.Sniffer().sniff(head[:_SAMPLE_CHARACTERS], "".join(widest)).delimiter
    return widest[0] if widest else ","


def _width(sample: list[Record]) -> int:
    start = header_position(sample, ())
    return 0 if start is None else len(sample[start])


def _is_even(sample: list[Record], width: int) -> bool:
    return Counter(len(record) for record in sample if filled(record)).most_common(1)[0][0] == width


def _rectangle(
    source: CsvText, records: list[Record], start: int, notices: list[Problem]
) -> tuple[list[Record], Sequence[int]]:
    """The rows below the header at `start`, each made as wide as it, and their places among the records."""
    header = records[start]
    end = len(records)
    width = len(header)
    while end > start + 1 and is_blank_line(records[end - 1]):
        end -= 1
    rows = records[start + 1 : end]
    if set(map(len, rows)) <= {width}:
        return rows, range(start + 1, end)
    named = max((place for place, name in enumerate(header, 1) if name.strip()), default=0)
    rows = []
    positions = []
    short = []
    for position in range(start + 1, end):
        record = records[position]
        if len(record) != width:
            # In a lone column an empty line is how a null is written.
            if width > 1 and is_blank_line(record):
                continue
            if filled(record[width:]):
                message = f"This row has {len(record)} values, but the header has {width}."
                hint = f"Put double quotes round a value that contains {source.delimiter!r}."
                if width == 1 and not rows:
                    hint += " If the line above is a title, delete it."
                raise ProjectError(message, line=source.line_of(position), hint=hint)
            if width > 1 and len(record) < named:
                short.append(position)
            record = (record + ("",) * width)[:width]
        rows.append(record)
        positions.append(position)
    if short:
        notices.append(_short_rows(source, records, start, short))
    return rows, positions


def _short_rows(source: CsvText, records: list[Record], start: int, short: list[int]) -> Problem:
    """The notice for rows with too few cells, which is how spreadsheets write a row that ends in empty ones.

    If such a row has a word where whole rows have figures, or the reverse, it lost a cell further left, and
    is refused.
    """
    width = len(records[start])
    whole = islice((record for record in islice(records, start + 1, None) if len(record) >= width), 1000)
    # For each column, whether its cells are figures: {True}, {False}, or both.
    shapes = [
        {bool(_FIGURE.fullmatch(cell)) for cell in column if cell.strip()}
        for column in zip(*whole, strict=False)
    ]
    for position in short:
        record = records[position]
        for cell, seen in zip(record, shapes, strict=False):
            is_null = cell.strip().lower() in ("", "null")
            if seen and not is_null and bool(_FIGURE.fullmatch(cell)) not in seen:
                message = (
                    f"This row has {len(record)} of the header's {width} values, and they do not line up."
                )
                hint = "Add the missing separators, or remove the line if it is not data."
                raise ProjectError(message, line=source.line_of(position), hint=hint)
    others = f", as do {len(short) - 1} more" if len(short) > 1 else ""
    message = f"This row has fewer values than the header{others}; the last columns were left null."
    return Problem(message, line=source.line_of(short[0]), hint="Add a separator for each empty cell.")
