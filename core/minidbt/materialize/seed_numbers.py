"""Numbers in a seed: which type holds every digit, and what their commas and points mean."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal

DecimalMark = Literal[".", ","]

_DECIMAL_DIGITS = 38  # the most that every warehouse's decimal type holds
_SMALL_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,8}")
_SHORT_FRACTION = re.compile(r"(?=.{1,16}\Z)-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")
_TRUE_FRACTION = re.compile(r"\.[0-9]*[1-9]")
PLAIN = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?")
_LEADING_ZERO = re.compile(r"[-+]?0[0-9]")
_PHONE = re.compile(r"\+[0-9]{7,}")
_GAP = "[ \u00a0\u202f'’]"
_WRITTEN = {
    ".": re.compile(
        rf"[-+]?[1-9][0-9]{{0,2}}(?:(?:,[0-9]{{2}})*(?:,[0-9]{{3}})+|(?:{_GAP}[0-9]{{3}})+)(?:\.[0-9]+)?"
        rf"|{PLAIN.pattern}"
    ),
    ",": re.compile(
        rf"[-+]?(?:[0-9]+|[1-9][0-9]{{0,2}}(?:(?:\.[0-9]{{3}})+|(?:{_GAP}[0-9]{{3}})+))(?:,[0-9]+)?"
        r"(?:[eE][-+]?[0-9]{1,3})?"
    ),
}
_NOT_A_LIST = re.compile(r"^-|^0,[0-9]{2}|,0[0-9]|\.|,[0-9]0$")  # unlike "1,2", which may be two ids
_WITH_UNIT = re.compile(r"([-+]?)(?:([$€£¥₹])\s?)?([-+]?[0-9.][^$€£¥₹%]*?)(?:\s?([$€£¥₹%]))?")


@dataclass(frozen=True, slots=True)
class Reading:
    """How to load a column. `changes` maps a cell to text that casts; other cells do so already."""

    kind: str
    changes: dict[str, str] = field(default_factory=dict)
    scale: int = 0  # of a decimal
    notice: tuple[str, str] | None = None  # a cell, and what to say about it
    ambiguous: str | None = None  # a cell that could mean two different values


def read_plain_numbers(cells: Collection[str], declared: bool = False) -> Reading | None:
    """For cells with no separators but a decimal point. None if there is any other."""
    if all(map(_SMALL_INTEGER.fullmatch, cells)):
        return Reading("integer")
    if all(map(_SHORT_FRACTION.fullmatch, cells)) and any(map(_TRUE_FRACTION.search, cells)):
        return Reading("float")
    if not all(map(PLAIN.fullmatch, cells)):
        return None
    if not declared:
        if code := next(filter(_LEADING_ZERO.match, cells), None):
            return Reading("text", notice=(code, "is text, so that its leading zeros are kept"))
        if all(map(_PHONE.fullmatch, cells)):
            return Reading("text", notice=(next(iter(cells)), "is text, so that its plus signs are kept"))
    numbers = {cell: Decimal(cell) for cell in cells}
    largest = max(number.copy_abs() for number in numbers.values())
    whole = all(number == number.to_integral_value() for number in numbers.values())
    if whole and largest < 2**63:
        changes = {cell: text for cell, number in numbers.items() if (text := str(int(number))) != cell}
        fits = min(numbers.values()) >= -(2**31) and max(numbers.values()) < 2**31
        # A spreadsheet writes a long code so, and a code such as 1E5 only looks like a number.
        short = next((cell for cell in changes if "E" in cell), None)
        notice = (short, f"was read as {changes[short]}") if short else None
        return Reading("integer" if fits else "bigint", changes, notice=notice)
    rounded = next((cell for cell, number in numbers.items() if not _is_double(cell, number)), None)
    if rounded is None and not (whole and all(cell.lstrip("+-").isdigit() for cell in cells)):
        return Reading("float")
    changes = {cell: f"{number:f}" for cell, number in numbers.items()}
    scale = max(len(text.partition(".")[2].rstrip("0")) for text in changes.values())
    example = rounded or next(iter(cells))
    if max(largest.adjusted() + 1, 0) + scale > _DECIMAL_DIGITS:
        return Reading("text", notice=(example, "is text, because no type of number holds all its digits"))
    return Reading("decimal", changes, scale, (example, "is a decimal, so that every digit is kept"))


def _is_double(cell: str, number: Decimal) -> bool:
    """Whether a double gives the same digits back, in its shortest form or at the written length."""
    double = float(cell)
    digits = len(number.as_tuple().digits)
    return Decimal(repr(double)) == number or Decimal(f"{double:.{digits - 1}e}") == number


def decimal_marks(cells: Collection[str]) -> list[DecimalMark]:
    """The marks under which every cell is a number."""
    marks: list[DecimalMark] = [".", ","]
    return [mark for mark in marks if all(map(_WRITTEN[mark].fullmatch, cells))]


def proven_mark(cells: Collection[str]) -> DecimalMark | None:
    """The decimal mark that a column shows beyond doubt."""
    marks = decimal_marks(cells)
    return marks[0] if len(marks) == 1 and any(marks[0] in cell for cell in cells) else None


def read_numbers(
    cells: Collection[str], delimiter: str, file_mark: DecimalMark | None, declared: bool = False
) -> Reading | None:
    """`file_mark` is what the file's columns prove. `declared`: the user says that these are numbers."""
    if file_mark != "," and (plain := read_plain_numbers(cells, declared)):
        grouped = delimiter == ";" and file_mark is None and plain.kind != "text"
        if grouped and "," in decimal_marks(cells) and (cell := _first_with(".", cells)):
            said = "was read with a decimal point, though its points could separate thousands"
            return Reading(plain.kind, plain.changes, plain.scale, (cell, said))
        return plain
    if not (marks := decimal_marks(cells)):
        return _read_with_unit(cells, delimiter, file_mark, declared)
    comma = _first_with(",", cells)
    if len(marks) == 1:
        mark = marks[0]
    elif comma and file_mark is None and delimiter == ";":
        return Reading("text", ambiguous=comma)
    else:
        mark = file_mark or "."
    if not declared and not any(mark in cell for cell in cells):
        # Phone numbers and addresses are grouped with spaces and points too.
        if _first_with(" ", cells) or (mark == "," and file_mark != ","):
            return None
        if any(cell.count(".") == 3 for cell in cells):
            return None
    may_be_lists = mark == "," and delimiter == "," and file_mark is None and not declared
    if comma and may_be_lists and not any(map(_NOT_A_LIST.search, cells)):
        said = "is text, because its commas may be decimal marks or may separate items"
        return Reading("text", notice=(comma, said))
    separators = re.compile(f"{_GAP}|{'[.]' if mark == ',' else ','}")
    bare = {cell: separators.sub("", cell).replace(",", ".") for cell in cells}
    reading = _through(bare, read_plain_numbers(dict.fromkeys(bare.values()), declared))
    doubtful = len(marks) > 1 and file_mark is None and delimiter != ","
    # Without a decimal mark in the column, "101,102" may be a list, and 52.520 a fraction.
    unproven = not declared and not _first_with(mark, cells)
    cell = (comma or _first_with(".", cells)) if unproven or (comma and (doubtful or may_be_lists)) else None
    if reading and reading.kind != "text" and cell:
        how = (
            "decimal commas"
            if comma and mark == ","
            else f"{'commas' if comma else 'points'} between thousands"
        )
        return Reading(reading.kind, reading.changes, reading.scale, (cell, f"was read with {how}"))
    return reading


def _read_with_unit(
    cells: Collection[str], delimiter: str, file_mark: DecimalMark | None, declared: bool
) -> Reading | None:
    bare, units = {}, {}
    for cell in cells:
        if not (parts := _WITH_UNIT.fullmatch(cell.replace("−", "-"))):
            return None
        bare[cell] = parts[1] + parts[3]
        units[(parts[2] or "") + (parts[4] or "")] = cell
    if all(cell == text for cell, text in bare.items()):
        return None
    inner = read_numbers(dict.fromkeys(bare.values()), delimiter, file_mark, declared)
    reading = _through(bare, inner)
    signs = sorted(filter(None, units))
    if reading is None or reading.kind == "text" or not signs:
        return reading
    if len(signs) > 1 or (signs == ["%"] and "" in units):
        return Reading("text", notice=(units[signs[0]], "is text, because its values differ in unit"))
    notice = (units[signs[0]], f"was read as numbers, without the sign {signs[0]}")
    return Reading(reading.kind, reading.changes, reading.scale, notice)


def _through(bare: dict[str, str], reading: Reading | None) -> Reading | None:
    """A reading of the values of `bare`, as one of its keys."""
    if reading is None:
        return None
    written = {text: cell for cell, text in bare.items()}
    notice = reading.notice and (written[reading.notice[0]], reading.notice[1])
    if reading.kind == "text":
        return Reading("text", notice=notice, ambiguous=reading.ambiguous and written[reading.ambiguous])
    changes = {cell: new for cell, text in bare.items() if (new := reading.changes.get(text, text)) != cell}
    return Reading(reading.kind, changes, reading.scale, notice)


def _first_with(mark: str, cells: Collection[str]) -> str | None:
    return next((cell for cell in cells if mark in cell), None)
