"""Values and names, as a sentence lists them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any


def show_values(rows: Iterable[tuple[Any, ...]]) -> str:
    shown = [
        ", ".join(map(_show, row)) if len(row) < 2 else f"({', '.join(map(_show, row))})" for row in rows
    ]
    distinct = list(dict.fromkeys(shown))
    return show_list([*distinct[:3], "others"] if len(distinct) > 3 else distinct)


def show_list(words: Iterable[str]) -> str:
    *others, last = list(words) or [""]
    return f"{', '.join(others)} and {last}" if others else last


def _show(value: Any) -> str:
    if isinstance(value, str):
        return repr(value if len(value) <= 40 else f"{value[:39]}…")
    return "null" if value is None else str(value)
