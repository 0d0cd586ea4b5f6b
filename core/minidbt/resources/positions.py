"""Where something stands in the text of a file."""

from __future__ import annotations

import re


def line_with(text: str, word: str, first_line: int = 1) -> int | None:
    """The line where `word` first occurs, other than as the start of a longer word."""
    ending = r"\b" if word[-1:].isalnum() else ""
    found = re.search(re.escape(word) + ending, text)
    return first_line + text.count("\n", 0, found.start()) if found else None
