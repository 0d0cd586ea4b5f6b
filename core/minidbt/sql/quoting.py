"""Names and text in standard SQL, where a quote within them is written twice."""


def quoted(name: str, mark: str = '"') -> str:
    return mark + name.replace(mark, mark * 2) + mark


def is_quoted(text: str, mark: str = '"') -> bool:
    return len(text) > 1 and text[0] == text[-1] == mark


def unquoted(text: str, mark: str = '"') -> str:
    """The reverse of `quoted`. Text that is not within those marks is given back as it is."""
    if is_quoted(text, mark):
        return text[1:-1].replace(mark * 2, mark)
    return text


def text_literal(text: str) -> str:
    return quoted(text, "'")


def text_of(literal: str) -> str:
    """The reverse of `text_literal`."""
    return unquoted(literal, "'")
