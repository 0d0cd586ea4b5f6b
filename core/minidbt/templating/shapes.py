"""Splits a template into its logic and its text.

Compiling is the slow step of Jinja, and most models differ only in text and string constants. With
those taken out they have the same shape, and share one piece of compiled code.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from minidbt.templating.tags import STRING, TAG, has_tags

CONSTANTS = "_constants"
# Adjacent strings are one constant to Jinja, so they are matched together and left in place.
_STRINGS = re.compile(rf"({STRING})((?:\s*(?:{STRING}))*)", re.DOTALL)
_RAW = re.compile(r"\{%[-+]?\s*raw\b")


class Shape(NamedTuple):
    code: str  # one tag on each line
    constants: list[str]
    tag_lines: list[int]  # for each line of `code`, the line of the source
    text_lines: dict[int, int]  # for each constant that is text, the line of the source where it starts


def split_shape(source: str) -> Shape | None:
    """None if the source is one that only Jinja's own lexer can be trusted with."""
    pieces = TAG.split(source.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n"))
    shape = Shape("", [], [], {})
    constants = shape.constants
    tags: list[str] = []

    def lift(match: re.Match[str]) -> str:
        if match[2] or "\\" in match[1]:
            return match[0]
        constants.append(match[1][1:-1])
        return f" {CONSTANTS}[{len(constants) - 1}] "

    line = 1
    for index, piece in enumerate(pieces):
        if index % 2 == 0:  # text and tags take turns
            if has_tags(piece):
                return None
            text = piece
            start = line
            if index and pieces[index - 1][-3] == "-":  # the tag before it ends in -%} or -}}
                text = text.lstrip()
                start += piece.count("\n", 0, len(piece) - len(text))
            if index + 1 < len(pieces) and pieces[index + 1][2] == "-":  # the next starts with {%- or {{-
                text = text.rstrip()
            if text:
                shape.text_lines[len(constants)] = start
                shape.tag_lines.append(start)
                tags.append(f"{{{{{CONSTANTS}[{len(constants)}]}}}}")
                constants.append(text)
        elif piece[1] != "#":  # not a comment
            if piece[1] == "%" and _RAW.match(piece):
                return None
            tag = _STRINGS.sub(lift, piece) if "'" in piece or '"' in piece else piece
            shape.tag_lines.append(line)
            if "\n" in tag:
                shape.tag_lines.extend(range(line + 1, line + tag.count("\n") + 1))
            tags.append(tag)
        line += piece.count("\n")
    # The line breaks are inside comments, so that they are not output.
    return Shape("{#\n#}".join(tags), constants, shape.tag_lines, shape.text_lines)
