"""Finds Jinja's tags without parsing what is in them, which is a hundred times faster."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from minidbt.errors import TemplateError

STRING = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""


def _balanced(depth: int) -> str:
    nested = rf"|\{{{_balanced(depth - 1)}\}}" if depth else ""
    return rf"""(?:[^'"{{}}]++|{STRING}{nested})*+"""


TAG = re.compile(
    r"(\{#.*?#\}"
    r"|\{%[-+]?\s*raw\s*-?%\}.*?\{%[-+]?\s*endraw\s*[-+]?%\}"
    rf"""|\{{%(?:[^'"%]++|{STRING}|%(?!\}}))*+%\}}"""
    rf"|\{{\{{{_balanced(4)}\}}\}})",
    re.DOTALL,
)
_BLOCK_TAG = re.compile(r"\{%[-+]?\s*(end)?(macro|test|data_test|materialization|snapshot|docs)\b\s*(\w*)")


class JinjaBlock(NamedTuple):
    kind: str
    name: str
    line: int
    opening: str
    body: str
    closing: str
    before: str  # white space that the tags trim, which dbt counts as part of a macro
    after: str

    @property
    def text(self) -> str:
        return self.before + self.opening + self.body + self.closing + self.after


def has_tags(text: str) -> bool:
    return "{" in text and ("{{" in text or "{%" in text or "{#" in text)


def find_blocks(text: str, file: str) -> Iterator[JinjaBlock]:
    """The top-level blocks of a file. What lies between them is ignored."""
    line = 1
    counted_to = 0
    depth = 0
    opening = None
    kind = ""
    name = ""
    for tag in TAG.finditer(text):
        found = _BLOCK_TAG.match(text, tag.start())
        if not found or (opening and found[2] != kind):
            continue
        if opening is None:
            line = line + text.count("\n", counted_to, tag.start())
            counted_to = tag.start()
            if found[1] or not found[3]:
                fault = "closes nothing" if found[1] else "needs a name"
                raise TemplateError(f"{tag[0]} {fault}.", file, line)
            opening = tag
            kind = found[2]
            name = found[3]
        depth += -1 if found[1] else 1
        if not depth:
            preceding = text[max(opening.start() - 200, 0) : opening.start()]
            before = preceding.removeprefix(preceding.rstrip()) if opening[0][2] == "-" else ""
            following = text[tag.end() : tag.end() + 200]
            after = following.removesuffix(following.lstrip()) if tag[0][-3] == "-" else ""
            yield JinjaBlock(
                kind, name, line, opening[0], text[opening.end() : tag.start()], tag[0], before, after
            )
            opening = None
    if opening:
        raise TemplateError(f"The {kind} '{name}' is never closed.", file, line, f"Add {{% end{kind} %}}.")
