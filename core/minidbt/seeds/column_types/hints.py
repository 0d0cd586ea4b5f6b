"""Suggests the `column_types` that would settle the type of a column."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from decimal import Decimal
from itertools import islice

from minidbt.seeds.column_types.column import SeedColumn
from minidbt.seeds.column_types.declared_numbers import NUMBER_TYPE, read_declared_numbers
from minidbt.seeds.column_types.numbers import NumberNotation, is_amount
from minidbt.seeds.column_types.readings import UnclearCell

_YAML_NAME = r"(?i)(?!(?:yes|no|on|off|true|false|null)$)[a-z_]\w*"  # needs no quotes
_VALUES_TRIED = 200


def type_hint(
    column: SeedColumn,
    cell: str,
    notation: NumberNotation,
    exact_decimals: bool,
    seed_types: Mapping[str, str],
) -> str:
    """A line for the type that keeps `cell` as text, and one for each number that it can be loaded as."""
    key = column.name
    if not re.fullmatch(_YAML_NAME, key):
        key = json.dumps(key, ensure_ascii=False)
    lines = [f"To keep it as written, give the seed `column_types: {{{key}: {seed_types['text']}}}`."]
    if not is_amount(cell):
        return lines[0]
    sample = dict.fromkeys([cell, *islice(column.values, _VALUES_TRIED)])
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
