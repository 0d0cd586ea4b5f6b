"""Numbers in a seed. An undeclared column is numeric only if each cell has one reading and loses nothing."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from decimal import Decimal

from msgspec import Struct
from msgspec.structs import replace

from minidbt.seeds.column_types.readings import CellNotice, Reading, kept_as_text

_DECIMAL_DIGITS = 38  # the most that every warehouse's decimal type holds
_SMALL_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,8}")
_LONG_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_SHORT_FRACTION = re.compile(r"-?(?![0-9]{16}|.{17})(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")  # up to 15 digits
_TRUE_FRACTION = re.compile(r"\.[0-9]*[1-9]")
_EXPONENT = "(?:[eE][-+]?[0-9]{1,3})?"
_UNSIGNED = rf"(?:[0-9]+\.?[0-9]*|\.[0-9]+){_EXPONENT}"
_PLAIN = re.compile(rf"[-+]?{_UNSIGNED}")
_LEADING_ZERO = re.compile(r"[-+]?0[0-9]")
_DIALLING_CODE = re.compile(r"\+[0-9]+")
_PHONE = re.compile(r"\+[0-9]{7,}\Z")
_CODE = re.compile(r"[0-9]+(?:[eE][0-9]+)?")
_VERSION = re.compile(r"[0-9]+(?:\.(?:0|[1-9][0-9]*))?")
_GAP = "[ \u00a0\u202f'’]"  # between thousands, as in 1 234 and 1'234
UNITS = "$€£¥₹%"
_UNIT = re.compile(r"(?:^|(?<=^[-+−]))[$€£¥₹]\s?|\s?[$€£¥₹%]$")
_START = "[1-9][0-9]{0,2}"  # the digits before the first thousands separator

# Each of these is keyed by the decimal mark.
_NUMBER = {
    ".": re.compile(
        rf"[-+−]?(?:{_UNSIGNED}|{_START}(?:(?:,[0-9]{{2}})*(?:,[0-9]{{3}})+|(?:{_GAP}[0-9]{{3}})+)(?:\.[0-9]+)?)"
    ),
    ",": re.compile(
        rf"[-+−]?(?:[0-9]+(?:,[0-9]+)?{_EXPONENT}"
        rf"|{_START}(?:(?:\.[0-9]{{3}})+|(?:{_GAP}[0-9]{{3}})+)(?:,[0-9]+)?)"
    ),
}
# 101,205,310 may be one number or three.
_LIST_OF_IDS = {
    ".": re.compile(r"[1-9][0-9]{2}(?:[, ][1-9][0-9]{2})+"),
    ",": re.compile(r"[1-9][0-9]{2}(?:[. ][1-9][0-9]{2})+"),
}
_THOUSANDS = {".": re.compile(f",|{_GAP}"), ",": re.compile(rf"\.|{_GAP}")}


class NumberNotation(Struct, frozen=True):
    """How a file writes its numbers."""

    mark: str | None  # the decimal mark, if it is known
    semicolons: bool  # its delimiter is ";", as is usual where the decimal mark is a comma


def file_notation(columns: Iterable[Collection[str]], delimiter: str) -> NumberNotation:
    """The decimal mark of a whole file, for the columns that do not show their own.

    With commas between its cells, it is a point. Otherwise it is the mark that its columns prove, as 1,5
    proves a comma. It is unknown if they disagree, or if none proves one and the delimiter is a semicolon.
    """
    if delimiter == ",":
        return NumberNotation(".", semicolons=False)
    shown = set()
    for cells in columns:
        signs = [sign for sign in ".," if first_with(sign, cells)]
        marks = decimal_marks(cells) if signs else []
        if len(marks) == 1 and marks[0] in signs:
            shown.add(marks[0])
    semicolons = delimiter == ";"
    if len(shown) == 1:
        return NumberNotation(shown.pop(), semicolons)
    if shown or semicolons:
        return NumberNotation(None, semicolons)
    return NumberNotation(".", semicolons)


def read_numbers(cells: Collection[str], notation: NumberNotation) -> Reading | None:
    """The type of an undeclared column whose cells look like numbers. None if they do not.

    The answer is text, with a notice, where a number might not be what was written: 1,234 has two values, and
    007 would lose its zeros.
    """
    ambiguous = ambiguous_cell(cells, notation)
    if ambiguous:
        return kept_as_text(ambiguous, "the last three digits may be a fraction or a group of their own")
    plain = read_plain_numbers(cells, keep_codes=True)
    if plain:
        return plain
    return _read_formatted(cells, notation)


def ambiguous_cell(cells: Collection[str], notation: NumberNotation) -> str | None:
    """A cell such as 1,234 or 1.234, if neither its column nor its file shows that it is a fraction."""
    for sign in ".,":
        if sign == notation.mark:
            continue
        cell = first_with(sign, cells)
        if cell and len(decimal_marks(cells)) == 2:  # every cell is a number with either mark
            return cell
    return None


def read_plain_numbers(cells: Collection[str], keep_codes: bool) -> Reading | None:
    """For cells with no separators but a decimal point. None if there is any other.

    With `keep_codes`, a column of what may be codes (007, +46, 1.10) is text.
    """
    # The first three tests settle most columns without making a Decimal of each cell.
    if all(map(_SMALL_INTEGER.fullmatch, cells)):
        return Reading("integer")
    if all(map(_LONG_INTEGER.fullmatch, cells)):
        return Reading(_integer_kind(cells))
    if all(map(_SHORT_FRACTION.fullmatch, cells)) and any(map(_TRUE_FRACTION.search, cells)):
        if keep_codes and (version := _first_version(cells)):
            return kept_as_text(version, "it may be a version or a code, whose last zero would be lost")
        return Reading("float")
    if not all(map(_PLAIN.fullmatch, cells)):
        return None
    if keep_codes and (codes := _read_codes(cells)):
        return codes
    return _narrowest_type({cell: Decimal(cell) for cell in cells})


def _first_version(cells: Collection[str]) -> str | None:
    """1.20 beside 1.2, or 1.10 beside 1.9. A column with a cell such as 1.05 has none."""
    for cell in cells:
        if cell[-1] != "0" or "." not in cell:
            continue
        follows_nine = cell.endswith(".10") and cell != "0.10" and f"{cell[:-2]}9" in cells
        if follows_nine or cell[:-1] in cells:
            return cell if all(map(_VERSION.fullmatch, cells)) else None
    return None


def _read_codes(cells: Collection[str]) -> Reading | None:
    """Text, if the cells are such as 007, +4670123456 or 12E3."""
    padded = next(filter(_LEADING_ZERO.match, cells), None)
    if padded:
        return kept_as_text(padded, "its leading zeros would be lost")
    signed = first_with("+", cells)
    if signed:
        phone = next(filter(_PHONE.match, cells), None)
        if phone or all(map(_DIALLING_CODE.fullmatch, cells)):
            return kept_as_text(phone or signed, "its plus signs would be lost")
    lettered = first_with("E", cells) or first_with("e", cells)
    if lettered and all(map(_CODE.fullmatch, cells)):
        return kept_as_text(lettered, "it may be a code or a number with an exponent")
    return None


def _narrowest_type(numbers: dict[str, Decimal]) -> Reading:
    """The first of integer, bigint, float and decimal that holds every number exactly, or else text."""
    largest = max(number.copy_abs() for number in numbers.values())
    whole = all(number == number.to_integral_value() for number in numbers.values())
    if whole and largest < 2**63:
        changes = {cell: text for cell, number in numbers.items() if (text := str(int(number))) != cell}
        kind = _integer_kind(numbers.values())
        notice = None
        if kind == "bigint" and (cell := first_with("E+", changes)):
            notice = CellNotice(cell, "may hold a long code whose last digits a spreadsheet has dropped")
        return Reading(kind, changes, notice=notice)
    only_digits = whole and all(cell.lstrip("+-").isdigit() for cell in numbers)
    if not only_digits and all(map(fits_a_double, numbers)):
        return Reading("float")
    changes = {cell: f"{number:f}" for cell, number in numbers.items()}
    scale = max(len(text.partition(".")[2].rstrip("0")) for text in changes.values())
    if max(largest.adjusted() + 1, 0) + scale > _DECIMAL_DIGITS:
        return kept_as_text(max(numbers, key=len), "no type of number holds all its digits")
    return Reading("decimal", changes, scale)


def _integer_kind(numbers: Iterable[str | Decimal]) -> str:
    return "integer" if all(-(2**31) <= int(number) < 2**31 for number in numbers) else "bigint"


def fits_a_double(text: str) -> bool:
    """Whether a double gives the same digits back, in its shortest form or at the written length."""
    double = float(text)
    if repr(double) == text:
        return True
    number = Decimal(text)
    digits = len(number.as_tuple().digits)
    return Decimal(repr(double)) == number or Decimal(f"{double:.{digits - 1}e}") == number


def _read_formatted(cells: Collection[str], notation: NumberNotation) -> Reading | None:
    """For cells with thousands separators, decimal commas or units, such as 1,234.50 and 1,5."""
    marks = decimal_marks(cells)
    if not marks:
        return _read_misfits(cells)
    has_decimal_commas = "," in marks and first_with(",", cells)
    mark = "," if has_decimal_commas else marks[0]
    if text := _unclear_separators(cells, mark, notation):
        return text
    return read_respelled({cell: respelled(cell, mark) for cell in cells}, keep_codes=True)


def _read_misfits(cells: Collection[str]) -> Reading | None:
    """Text with the reason, if each cell is an amount but no one notation fits them all."""
    if not all(map(is_amount, cells)):
        return None
    with_unit = next(filter(unit_of, cells), None)
    if with_unit:
        return kept_as_text(with_unit, f"its sign {unit_of(with_unit)} would be lost")
    misfit = next(cell for cell in cells if not _NUMBER["."].fullmatch(cell))
    return kept_as_text(misfit, "its cells do not agree on a decimal mark")


def _unclear_separators(cells: Collection[str], mark: str, notation: NumberNotation) -> Reading | None:
    """Text with the reason, if a comma, point or space in the cells may not be part of a number."""
    if shows_thousands(cells, mark):
        if cell := next(filter(_LIST_OF_IDS[mark].fullmatch, cells), None):
            return kept_as_text(cell, "it may be a list, although other cells separate thousands so")
        return None
    decimal_commas = mark == "," and notation.semicolons
    if not decimal_commas and (cell := first_with(",", cells)):
        return kept_as_text(cell, "its commas may separate items or be part of one number")
    if mark == "," and (cell := first_with(".", cells)):
        return kept_as_text(cell, "its points may or may not separate thousands")
    if not first_with(mark, cells) and (cell := first_with(" ", cells)):
        return kept_as_text(cell, "its spaces may separate items or thousands")
    return None


def shows_thousands(cells: Collection[str], mark: str) -> bool:
    """Only a cell with a fraction too, such as 1,234.50, shows that a separator stands between thousands."""
    return any(mark in cell and _THOUSANDS[mark].search(cell) for cell in cells)


def respelled(number: str, mark: str) -> str:
    """With a decimal point, an ASCII minus and nothing between the thousands."""
    return _THOUSANDS[mark].sub("", number).replace(",", ".").replace("−", "-")


def read_respelled(plain: dict[str, str], keep_codes: bool) -> Reading:
    """`plain` maps each cell to its `respelled` form. The answer's changes and notice name the cells."""
    written = {text: cell for cell, text in plain.items()}
    reading = read_plain_numbers(written, keep_codes)
    assert reading
    if reading.notice:
        reading = replace(reading, notice=replace(reading.notice, cell=written[reading.notice.cell]))
    if keep_codes and reading.kind == "text":
        return reading
    return replace(reading, changes={cell: reading.changes.get(text, text) for cell, text in plain.items()})


def decimal_marks(cells: Collection[str]) -> list[str]:
    """The marks under which every cell is a number."""
    return [mark for mark, number in _NUMBER.items() if all(map(number.fullmatch, cells))]


def is_amount(cell: str) -> bool:
    """Whether it is a number in any notation, with or without a currency or percent sign."""
    number = without_unit(cell)
    return bool(_NUMBER["."].fullmatch(number) or _NUMBER[","].fullmatch(number))


def unit_of(cell: str) -> str:
    found = _UNIT.search(cell)
    return found[0].strip() if found else ""


def without_unit(cell: str) -> str:
    return _UNIT.sub("", cell, count=1)


def first_with(part: str, cells: Collection[str]) -> str | None:
    """The first cell that contains `part`."""
    if part not in "\n".join(cells):  # far quicker than asking each cell
        return None
    return next((cell for cell in cells if part in cell), None)
