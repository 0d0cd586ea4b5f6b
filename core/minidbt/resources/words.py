"""Wording that the engine's messages and both front ends share."""


def counted(number: float, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
