"""Wording that the engine's messages and both front ends share."""

LANGUAGE_NAMES = {"sql": "SQL", "python": "Python", "javascript": "JavaScript"}


def counted(number: float, noun: str, plural: str | None = None) -> str:
    """The number with its noun: "1 row", "1,200 rows"."""
    if number != 1:
        noun = plural or f"{noun}s"
    return f"{number:,} {noun}"
