"""The configs of a model that dbt reads without Jinja, which keeps each backslash in their strings.

dbt does so if the model's only tags are calls of `ref`, `source` and `config` with simple literals.
There `config(note='a\\nb')` holds a backslash and an `n`. In any other model it holds a line break.
"""

from __future__ import annotations

import re

from minidbt.parse.parser import Parser
from minidbt.resources.nodes import Json, Model, Node
from minidbt.templating.config_call import written_arguments
from minidbt.templating.tags import STRING, TAG

_FUNCTIONS = ("ref", "source", "config")
_KEYWORD = r"(?!(?:pre|post)_hook\b)\w++\s*="
_TEXT = rf"""(?:{STRING})(?!\s*['"\[])"""  # neither joined to another string nor indexed
# Numbers, `none`, tuples and a lowercase `true` each make dbt use Jinja.
_CONFIG = re.compile(
    rf"\{{\{{\s*config\s*\((?=\s*\w)(?:{_KEYWORD}|{_TEXT}|True|False|[\s,:\[\]{{}}])*+\)\s*\}}\}}", re.DOTALL
)
_EDGE = re.compile(rf"\{{\{{\s*(?:ref|source)\s*\((?:{_KEYWORD}|{_TEXT}|[\s,\d.])*+\)\s*\}}\}}", re.DOTALL)
_STRING = re.compile(STRING, re.DOTALL)


def static_configs(parser: Parser, node: Node) -> list[Json] | None:
    """The arguments of each `config(...)`, with strings as typed. None if dbt would use Jinja."""
    if not isinstance(node, Model) or node.is_python_model:
        return None
    tags = [tag for tag in TAG.findall(node.raw_code) if not tag.startswith("{#")]
    calls = [tag for tag in tags if not _EDGE.fullmatch(tag)]
    if not all(_CONFIG.fullmatch(tag) for tag in calls) or not _reads_statically(parser, node):
        return None
    return [written_arguments("{{ config(" + _as_typed(tag.partition("(")[2])) for tag in calls]


def _reads_statically(parser: Parser, node: Node) -> bool:
    """Not if the project has switched that off, or has its own macro for one of the three functions."""
    if not parser.project.flags.get("static_parser", True):
        return False
    return not any(parser.workspace.macros.own(name, node.package) for name in _FUNCTIONS)


def _as_typed(code: str) -> str:
    """With each string escaped, so that Jinja reads from it what stands between its quotes."""
    return _STRING.sub(lambda match: repr(match[0][1:-1]), code)
