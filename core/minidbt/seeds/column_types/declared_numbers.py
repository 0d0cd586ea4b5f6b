"""Columns that `column_types` declares as numbers. A cell that could be two numbers is refused."""

from __future__ import annotations

import re
from collections.abc import Collection
from decimal import Decimal

from minidbt.seeds.column_types import numbers
from minidbt.seeds.column_types.numbers import NumberNotation, first_with
from minidbt.seeds.column_types.readings import CellNotice, Reading, UnclearCell

NUMBER_TYPE = re.compile(
    r"(?:(?P<whole>u?(tiny|small|big|huge)?int(eger|\d+)?)|(?P<double>double|real|float\d*)"
    r"|(big)?(numeric|decimal)|number)\b\s*(?P<precision>\(\s*\d+\s*(,\s*(?P<scale>\d+)\s*)?\))?",
    re.IGNORECASE,
)
_FIGURES = re.compile(rf"(?=.*[0-9])[-+−0-9.,()\s{numbers.UNITS}]+")
_OTHER = {".": ",", ",": "."}
_PLAIN_HINT = "Write it with a decimal point and no separators, or declare the column as text."


def read_declared_numbers(
    cells: Collection[str], declared: re.Match[str], notation: NumberNotation, exact_decimals: bool
) -> Reading:
    """`declared` is a match of NUMBER_TYPE. Words, such as NaN, are left to the warehouse."""
    scale = None  # the digits that the type keeps after the point, if it says
    if declared["whole"] or (declared["precision"] and not declared["double"]):
        scale = int(declared["scale"] or 0)
    reading = None
    notice = None
    if not numbers.ambiguous_cell(cells, notation):
        reading = numbers.read_plain_numbers(cells, keep_codes=False)
    if reading is None:
        figures = [cell for cell in cells if _FIGURES.fullmatch(cell) or numbers.is_amount(cell)]
        bare = _without_units(figures)
        if not bare:
            return Reading("float")
        mark, notice = _decimal_mark(bare, scale, notation)
        plain = {cell: numbers.respelled(text, mark) for cell, text in bare.items()}
        reading = numbers.read_respelled(plain, keep_codes=False)
        cells = bare
    as_double = bool(declared["double"]) or not exact_decimals
    if rounded := _first_rounded(cells, reading, scale, as_double):
        if scale == 0 and "," in rounded:
            raise UnclearCell(rounded, "is not a whole number", "Declare the column as a decimal or as text.")
        hint = "Declare a type that holds all its digits, or round it in the file."
        notice = CellNotice(rounded, f"is rounded to fit {declared.string}", hint)
    return Reading("float", reading.changes, notice=notice)


def _without_units(cells: list[str]) -> dict[str, str]:
    """Each cell without its currency or percent sign. A column with two different signs is refused."""
    if not any(first_with(unit, cells) for unit in numbers.UNITS):
        return dict(zip(cells, cells, strict=True))
    units = {numbers.unit_of(cell): cell for cell in reversed(cells)}
    if "%" not in units:
        units.pop("", None)  # 7 beside $5 is dollars too, but 0.05 beside 5% may be the same share
    if len(units) > 1:
        hint = "Use one unit in the column, or declare it as text."
        raise UnclearCell(units[max(units)], "differs in unit from other cells", hint)
    return {cell: numbers.without_unit(cell) for cell in cells}


def _decimal_mark(
    bare: dict[str, str], scale: int | None, notation: NumberNotation
) -> tuple[str, CellNotice | None]:
    """The column's decimal mark: the one that its cells prove, or else that its type and its file allow.

    `bare` maps each cell to its text without a unit. 1,234 is a thousand in an integer column, and is refused
    in a `decimal(18,3)` column of a file with decimal points, where it could be either.
    """
    written = {text: cell for cell, text in bare.items()}
    marks = numbers.decimal_marks(written)
    if not marks:
        raise _first_misfit(written)
    if marks == [","] and first_with(",", written) and not numbers.shows_thousands(written, ","):
        for text, cell in written.items():
            if text.count(".") == 1:  # 52.520 among decimal commas may have been pasted from elsewhere
                raise _two_numbers(cell, text, ".")
    if len(marks) == 1:
        return marks[0], None
    unclear = numbers.ambiguous_cell(written, notation)
    if unclear is None:
        return notation.mark or ".", None
    sign = "," if "," in unclear else "."
    if not first_with(_OTHER[sign], written):
        if _means_thousands(written, sign, scale, notation):
            return _OTHER[sign], None
        if scale is None and notation.mark == ",":
            # dbt and the warehouse read a fraction too, but the file's other columns speak against it.
            hint = "Declare `decimal(18,3)` if that is right, or an integer if the points separate thousands."
            return sign, CellNotice(written[unclear], "is read as fractions, beside decimal commas", hint)
        if (scale is None or scale >= 3) and notation.mark != ".":
            return sign, None
    raise _two_numbers(written[unclear], unclear, sign)


def _first_misfit(written: dict[str, str]) -> UnclearCell:
    """The error for a column that no one decimal mark fits, at the first cell that shows it."""
    possible = {".", ","}
    for text, cell in written.items():
        marks = numbers.decimal_marks([text])
        if not marks:
            return UnclearCell(cell, "is not a number", _PLAIN_HINT)
        possible.intersection_update(marks)
        if not possible:
            break
    return UnclearCell(cell, "has another decimal mark than the cells above it", _PLAIN_HINT)


def _two_numbers(cell: str, text: str, sign: str) -> UnclearCell:
    whole = numbers.respelled(text, _OTHER[sign])
    fraction = numbers.respelled(text, sign)
    hint = f"Write such values as {whole} or as {fraction}0, or declare the column as text."
    return UnclearCell(cell, f"may be {whole} or {fraction}", hint)


def _means_thousands(cells: Collection[str], sign: str, scale: int | None, notation: NumberNotation) -> bool:
    """Whether the declared type rules out that the three digits after `sign` are a fraction."""
    if scale == 0:
        # 1.000 is whole in both readings.
        return notation.mark is not None or any(sign in cell and not cell.endswith("000") for cell in cells)
    return scale in (1, 2) and notation.mark == "."


def _first_rounded(
    cells: Collection[str], reading: Reading, scale: int | None, as_double: bool
) -> str | None:
    """The first cell that loses digits in a type with this scale, or in a double."""
    if reading.kind in ("integer", "bigint"):
        return None
    if as_double and reading.kind != "float":
        for cell in cells:
            if not numbers.fits_a_double(reading.changes.get(cell, cell)):
                return cell
    if scale is None:
        return None
    may_be_finer = re.compile(rf"\.[0-9]{{{scale}}}0*[1-9]|[eE]")
    for cell in cells:
        text = reading.changes.get(cell, cell)
        if may_be_finer.search(text) and may_be_finer.search(f"{Decimal(text):f}"):
            return cell
    return None
