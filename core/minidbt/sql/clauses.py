"""Finding the parts of a statement without parsing it."""

from __future__ import annotations

from minidbt.sql.dialects import Syntax
from minidbt.sql.lexer import tokens


def split_at_commas(sql: str, syntax: Syntax) -> list[str]:
    """The items of a list, stripped, without the empty ones. `coalesce(a, b), c` has two."""
    items = []
    start = 0
    depth = 0
    if "," in sql:
        for token in tokens(sql, syntax):
            if token.text in ("(", "[", "{"):
                depth += 1
            elif token.text in (")", "]", "}"):
                depth -= 1
            elif token.text == "," and depth == 0:
                items.append(sql[start : token.start])
                start = token.end
    items.append(sql[start:])
    return [item.strip() for item in items if item.strip()]


def split_at_name(sql: str, keyword: str, syntax: Syntax) -> tuple[str, str]:
    """What stands before and after the name that follows the first `keyword`, which is in lower case.

    For `create view "a".b as ...` and `view`, that is `create view ` and ` as ...`.
    Raises ValueError if there is no such name.
    """
    remaining = tokens(sql, syntax)
    for token in remaining:
        if token.text.lower() == keyword:
            break
    first = next(remaining, None)
    if first is None:
        raise ValueError(f"No name follows '{keyword}'.")
    last = first
    for token in remaining:
        if token.text != ".":
            break
        last = next(remaining, token)
    return sql[: first.start], sql[last.end :]
