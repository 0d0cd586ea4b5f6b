"""Text that is on its way to a spreadsheet, in a file or through the clipboard."""

from __future__ import annotations

import re

_FORMULA = re.compile(r"[\t\r\n]|\s*[-=+@＝＋－＠]")
_NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")


def escape_formula(text: str) -> str:
    """The text, with an apostrophe first if a spreadsheet would run it as a formula, as it would `=A1`."""
    if _FORMULA.match(text) and not _NUMBER.fullmatch(text):
        return f"'{text}"
    return text
