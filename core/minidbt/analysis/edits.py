"""Which nodes differ between two loads of a project, as after a save.

It errs toward "edited", since it asks neither a template nor the warehouse. The two other comparisons answer
other questions: `graph/differences.py` follows dbt's rules for `state:`, and reuse compares compiled SQL.
"""

from __future__ import annotations

from collections.abc import Collection

from msgspec.structs import replace

from minidbt.resources.macro_calls import with_callers
from minidbt.resources.manifest import Manifest
from minidbt.resources.nodes import Node, generic_test_of
from minidbt.resources.project import Project


def changed_vars(before: Project, after: Project) -> set[str]:
    """The names of the vars, and of the variables in `.env`, that have other values now."""
    return {str(name) for _, name, _ in _variables(before) ^ _variables(after)}


def _variables(project: Project) -> set[tuple[str, str, str]]:
    return {
        (package.name, name, repr(value))
        for package in project.packages
        for name, value in (*project.variables(package).items(), *project.env_file.values.items())
    }


def edited_nodes(
    before: Manifest, after: Manifest, saved: Collection[str], variables: set[str]
) -> list[Node]:
    """The nodes that are new or altered, themselves or through a macro or one of these `variables`.

    A node whose own file was `saved` counts too, but not one that only moved down its file.
    """
    # A var counts as used wherever its name stands in quotes, as in `var("day")`.
    quoted = [f"{mark}{name}{mark}" for name in variables for mark in "'\""]
    edited_macros = {
        key
        for key, macro in after.macros.items()
        if key not in before.macros
        or before.macros[key].source != macro.source
        or any(name in macro.source for name in quoted)
    }
    macros = with_callers(after, edited_macros) if edited_macros else set()

    def is_edited(node: Node) -> bool:
        old = before.nodes.get(node.unique_id)
        if old is None or not macros.isdisjoint(node.macros):
            return True
        if quoted:
            text = f"{node.raw_code}{generic_test_of(node)}"
            if any(name in text for name in quoted):
                return True
        if node.file in saved and not node.file.endswith((".yml", ".yaml")):
            return True
        return old != node and replace(old, line=node.line) != node

    return [node for node in after.nodes.values() if is_edited(node)]
