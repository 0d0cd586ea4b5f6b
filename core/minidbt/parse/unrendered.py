"""A node's own layers of config, each with the form that `state:modified` compares.

That form is as written, so that another value of a var or an environment variable modifies no node.
A project that switches `state_modified_compare_more_unrendered_values` off gets the rendered values.
"""

from __future__ import annotations

from collections.abc import Sequence

from minidbt.parse.configs import Layer
from minidbt.parse.parsed import Patch
from minidbt.resources.config import as_list
from minidbt.resources.nodes import Json, Node
from minidbt.resources.project import Project
from minidbt.templating.config_call import has_literal_calls, written_arguments

_HOOK_SPELLINGS = {"pre_hook": "pre-hook", "post_hook": "post-hook"}
_APPENDED = ("tags", "pre-hook", "post-hook")


def compares_unrendered(project: Project) -> bool:
    return bool(project.flags.get("state_modified_compare_more_unrendered_values", True))


def entry_layer(project: Project, patch: Patch) -> Layer:
    """The config of a node's entry in a properties file."""
    written = patch.config | patch.unrendered_config if compares_unrendered(project) else None
    return Layer(patch.config, (patch.file, patch.line), written=written)


def call_layers(project: Project, node: Node, calls: Sequence[Json]) -> list[Layer]:
    """A layer for each `config(...)` that the node's code made, itself or through a macro.

    As in dbt, the first call in its own code stands for them all, unless all have only literals.
    A change in a later one is seen as a change in code.
    """
    if not calls:
        return []
    written: Json = {}
    if compares_unrendered(project) and not node.is_python_model:
        if not has_literal_calls(node.raw_code, len(calls)):
            written = written_arguments(node.raw_code)
        elif len(calls) == 1:
            written = calls[0]
    earlier = [Layer(call, written={}) for call in calls[:-1]]
    return [*earlier, Layer(calls[-1], written=written or _joined(calls))]


def _joined(calls: Sequence[Json]) -> Json:
    """The rendered calls as one. A value keeps the form that it was given in, unless it must be combined."""
    joined: Json = {}
    for call in calls:
        for spelt, value in call.items():
            key = _HOOK_SPELLINGS.get(spelt, spelt)
            earlier = joined.get(key)
            if key in _APPENDED and key in joined:
                joined[key] = as_list(earlier) + as_list(value)
            elif isinstance(earlier, dict) and isinstance(value, dict):
                joined[key] = earlier | value
            else:
                joined[key] = value
    return joined
