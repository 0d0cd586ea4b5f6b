"""Decides the type of a seed's column: the one in `column_types`, or else the first that fits every cell.

The order is boolean, date or timestamp, number, text. The warehouse's name for each is in
`Adapter.seed_types`.
"""

from __future__ import annotations

import re
from collections.abc import Collection
from itertools import filterfalse, islice

from msgspec.structs import replace

from minidbt.seeds.column_types.column import STAND_INS, SeedColumn
from minidbt.seeds.column_types.dates import OTHER_DATE, read_dates, read_declared_dates
from minidbt.seeds.column_types.declared_numbers import NUMBER_TYPE, read_declared_numbers
from minidbt.seeds.column_types.numbers import NumberNotation, read_numbers
from minidbt.seeds.column_types.readings import CellNotice, Reading, kept_as_text

_STAND_INS = STAND_INS | {"total", "totals", "sum"}
_MOST_STRAY_VALUES = 5
_FIGURE = re.compile(r"[-+.]?[0-9][-+0-9.,: TZ]*(?<!-)")  # roughly, a number or a date
_FIGURE_OR_DEBIT = re.compile(r"[-+(]?[0-9][0-9.,]*[-)]?|[0-9]{4}-[0-9]{2}-[0-9]{2}")  # also (12) and 12-
_SHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]?")  # #N/A, #DIV/0!
_TIME_TYPE = re.compile(r"date|timestamp", re.IGNORECASE)


def choose_type(column: SeedColumn, notation: NumberNotation, exact_decimals: bool) -> Reading:
    """Raises UnclearCell if a cell has no one value of the column's declared type.

    Without `exact_decimals`, the warehouse has only doubles.
    """
    if column.declared:
        return _as_declared(column.values, column.declared.strip(), notation, exact_decimals)
    if not column.values:
        return Reading("integer")  # as in dbt
    reading = _infer(column.values, notation) or _as_text(column.values, notation)
    if reading.kind == "decimal" and not exact_decimals:
        says = "is text, because this warehouse has no type of number that holds all its digits"
        return replace(reading, notice=CellNotice(max(column.values, key=len), says))
    return reading


def _infer(values: Collection[str], notation: NumberNotation) -> Reading | None:
    """None if the values look like nothing but text."""
    if all(value.lower() in ("true", "false") for value in values):
        return Reading("boolean", {value: value.lower() for value in values if not value.islower()})
    return read_dates(values) or read_numbers(values, notation)


def _as_declared(
    values: Collection[str], declared: str, notation: NumberNotation, exact_decimals: bool
) -> Reading:
    if values and _TIME_TYPE.match(declared):
        return read_declared_dates(values)
    if values and (number_type := NUMBER_TYPE.match(declared)):
        return read_declared_numbers(values, number_type, notation, exact_decimals)
    if declared.lower().startswith("bool"):
        return Reading("boolean")
    return Reading("text")


def _as_text(values: Collection[str], notation: NumberNotation) -> Reading:
    """Text, with a notice where the user probably meant something else."""
    if all(map(OTHER_DATE.fullmatch, values)):
        return kept_as_text(next(iter(values)), "only dates written as YYYY-MM-DD are read as dates")
    if stray := _stray_value(values, notation):
        return Reading("text", notice=CellNotice(stray, "is text only because of such a value"))
    return Reading("text")


def _stray_value(values: Collection[str], notation: NumberNotation) -> str | None:
    """One of a few values, such as #N/A, without which the column would have a type."""
    first = next(iter(values))
    if all(map(_FIGURE_OR_DEBIT.fullmatch, values)) and _infer([first], notation):
        # Each looks like a date or a number, so the first that is neither is to blame.
        return next((value for value in values if not _infer([value], notation)), None)
    odd = list(islice(filterfalse(_FIGURE.fullmatch, values), _MOST_STRAY_VALUES + 1))
    if not odd or len(odd) > _MOST_STRAY_VALUES:
        return None
    # "n/a" is a stray even beside one number. Other words are strays only if figures outnumber them 3 to 1.
    are_stand_ins = all(value.lower() in _STAND_INS or _SHEET_ERROR.fullmatch(value) for value in odd)
    figures_needed = 1 if are_stand_ins else 3 * len(odd)
    if len(values) - len(odd) < figures_needed:
        return None
    others = _infer(dict.fromkeys(value for value in values if value not in odd), notation)
    if others and others.kind != "text":
        return odd[0]
    return None
