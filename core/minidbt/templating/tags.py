"""Finds Jinja's tags without parsing what is in them, which is a hundred times faster."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from minidbt.errors import Problem, TemplateError

STRING = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""


def _balanced(depth: int) -> str:
    """A pattern for text in which quotes are closed, and braces too, up to this depth."""
    nested = rf"|\{{{_balanced(depth - 1)}\}}" if depth else ""
    return rf"""(?:[^'"{{}}]++|{STRING}{nested})*+"""


# A comment, a whole raw block, a statement or an expression.
TAG = re.compile(
    r"(\{#.*?#\}"
    r"|\{%[-+]?\s*raw\s*-?%\}.*?\{%[-+]?\s*endraw\s*[-+]?%\}"
    rf"""|\{{%(?:[^'"%]++|{STRING}|%(?!\}}))*+%\}}"""
    rf"|\{{\{{{_balanced(4)}\}}\}})",
    re.DOTALL,
)
_BLOCK_TAG = re.compile(
    r"\{%[-+]?\s*(?P<end>end)?(?P<kind>macro|test|data_test|materialization|snapshot|docs)\b\s*(?P<name>\w*)"
)
_MOST_TRIMMED = 200  # characters of white space that are kept on each side of a block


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


def find_blocks(
    text: str, file: str, kinds: Collection[str], warnings: list[Problem] | None = None
) -> Iterator[JinjaBlock]:
    """The top-level blocks of those `kinds`. All else is text, as a `{% macro %}` in a README is.

    An end tag that closes nothing is ignored, and added to `warnings`.
    """
    line = 1
    counted_to = 0  # the position up to which `line` has been counted
    depth = 0  # of blocks of the open one's kind
    opening = None
    kind = ""
    name = ""
    for tag in TAG.finditer(text):
        found = _BLOCK_TAG.match(text, tag.start())
        if not found or found["kind"] not in kinds or (opening and found["kind"] != kind):
            continue
        if opening is None:
            line += text.count("\n", counted_to, tag.start())
            counted_to = tag.start()
            if found["end"]:
                if warnings is not None:
                    message = f"{tag[0]} closes nothing."
                    warnings.append(Problem(message, file, line, name="UnexpectedJinjaBlockDeprecation"))
                continue
            if not found["name"] and found["kind"] != "docs":
                raise TemplateError(f"{tag[0]} needs a name.", file, line)
            opening = tag
            kind = found["kind"]
            name = found["name"]
        depth += -1 if found["end"] else 1
        if not depth:
            body = text[opening.end() : tag.start()]
            before = _trimmed_before(opening)
            after = _trimmed_after(tag)
            yield JinjaBlock(kind, name, line, opening[0], body, tag[0], before, after)
            opening = None
    if opening:
        raise TemplateError(f"The {kind} '{name}' is never closed.", file, line, f"Add {{% end{kind} %}}.")


def _trimmed_before(tag: re.Match[str]) -> str:
    if not tag[0].startswith("{%-"):
        return ""
    preceding = tag.string[max(tag.start() - _MOST_TRIMMED, 0) : tag.start()]
    return preceding.removeprefix(preceding.rstrip())


def _trimmed_after(tag: re.Match[str]) -> str:
    if not tag[0].endswith("-%}"):
        return ""
    following = tag.string[tag.end() : tag.end() + _MOST_TRIMMED]
    return following.removesuffix(following.lstrip())
