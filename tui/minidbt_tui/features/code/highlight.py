"""Syntax colours for SQL with Jinja, YAML and Python. One pattern each, fast enough for every cursor move."""

from __future__ import annotations

import re

from minidbt.report.text import Line

_SQL_WORDS = (
    "all and as asc begin between by case commit create cross delete desc distinct drop else end except "
    "exists false filter from full group having ilike in inner insert intersect interval into is join "
    "lateral left like limit merge not null offset on or order outer over partition qualify recursive "
    "replace right select set table then true union update using values view when where window with"
)
_PYTHON_WORDS = "and as class def elif else for from if import in is lambda not or return while with"
_JINJA = r"(?P<secondary>\{[{%](?:'[^'\n]*'|\"[^\"\n]*\"|(?![}%]\}).)*+(?:[}%]\})?)"
_NUMBER = r"(?P<warning>\b\d+(?:\.\d+)?\b)"
_PATTERNS = {
    "sql": rf"(?P<muted>--[^\n]*|/\*.*?(?:\*/|$)|\{{#.*?(?:#\}}|$))|{_JINJA}|(?P<success>'[^'\n]*')"
    rf"|\"[^\"\n]*\"|{_NUMBER}"
    rf"|(?P<primary>(?<!\.)\b(?:{'|'.join(_SQL_WORDS.split())})\b)|(?P<accent>\b\w+(?=\())",
    "yml": rf"(?P<muted>(?<!\S)#[^\n]*)|{_JINJA}|(?P<primary>(?<!\S)[+\w-]+(?=:\s))",
    "py": rf"(?P<muted>#[^\n]*)|(?P<success>'[^'\n]*'|\"[^\"\n]*\")|{_NUMBER}"
    rf"|(?P<primary>\b(?:{'|'.join(_PYTHON_WORDS.split())})\b)",
    "csv": r"(?P<faint>[,;])",
}
_LONGEST = 400_000  # characters; beyond this, text is left plain


def highlight(text: str, language: str) -> list[Line]:
    """The text's lines, with colour roles. `language` is a file extension; an unknown one stays plain."""
    text = text.replace("\r\n", "\n").expandtabs(4).rstrip()
    pattern = _PATTERNS.get("yml" if language == "yaml" else language)
    lines: list[Line] = [[]]

    def add(piece: str, role: str) -> None:
        first, *others = piece.split("\n")
        lines[-1].append((first, role))
        lines.extend([(other, role)] for other in others)

    done = 0
    if pattern and len(text) <= _LONGEST:
        for match in re.finditer(pattern, text, re.DOTALL | re.IGNORECASE):
            add(text[done : match.start()], "")
            add(match[0], match.lastgroup or "")
            done = match.end()
    add(text[done:], "")
    return lines
