"""SQL as DuckDB's own tokenizer splits it.

The read-only guard and reuse rest on these tokens, so they come from the engine and not from `sql/lexer.py`.
The engine is exact about odd spellings, and stays so when a new version of it adds one.
"""

from __future__ import annotations

from collections.abc import Iterator

import duckdb


def tokens(sql: str) -> Iterator[tuple[int, str]]:
    """Each token but the comments, with its offset in bytes."""
    data = sql.encode(errors="replace")
    found = duckdb.tokenize(data.decode())
    for following, (start, _) in enumerate(found, 1):
        if not data.startswith((b"--", b"/*"), start):
            end = found[following][0] if following < len(found) else len(data)
            yield start, data[start:end].decode().strip()
