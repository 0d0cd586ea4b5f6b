"""Names and text in standard SQL."""


def quoted(name: str, mark: str = '"') -> str:
    return mark + name.replace(mark, mark * 2) + mark


def text_literal(text: str) -> str:
    return quoted(text, "'")
