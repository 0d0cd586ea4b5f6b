"""Undefined names in calls of `config`. dbt takes one for empty text, which must not decide a build."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from minidbt.context.capture import Capture
from minidbt.parse.configs import KNOWN_KEYS
from minidbt.parse.parsed import Parsed
from minidbt.parse.parser import Parser, with_mistake
from minidbt.resources.config import DECISIVE_KEYS
from minidbt.resources.nodes import Json, Mistake, NodeT
from minidbt.resources.positions import line_with
from minidbt.templating.undefined import undefined_error, undefined_name_in

_HARMFUL_KEYS = (DECISIVE_KEYS | KNOWN_KEYS) - {"tags", "meta", "docs"}


def note_printed_name(capture: Capture, render_again: Callable[[], list[Json]]) -> None:
    """Note an undefined name that was printed into a config that decides where or how the node is built."""
    values = _decisive_values(capture.configs)
    if values and (name := undefined_name_in(values, lambda: _decisive_values(render_again()))):
        capture.undefined.append((None, name))


def with_undefined_names(parser: Parser, node: NodeT, capture: Capture, parsed: Parsed) -> NodeT:
    """Warn of each. The node fails, unless the config only describes it or is one of the user's own."""
    for key, name in capture.undefined:
        file, line = parser.location_in_code(node, key) if key else (node.file, None)
        line = line or line_with(node.raw_code, "config(", node.line)
        problem = undefined_error(name).at(file, line).problem
        if node.enabled:
            parsed.warnings.append(problem)
        if key is None or key in _HARMFUL_KEYS:
            node = with_mistake(node, Mistake(problem, "build", key))
    return node


def _decisive_values(configs: list[Json]) -> list[Any]:
    return [value for config in configs for key, value in config.items() if key in DECISIVE_KEYS]
