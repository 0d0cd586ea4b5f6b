"""The file and line where a config was written. Looked for only when there is something to report."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

import yaml

from minidbt.resources.nodes import Macro, Node
from minidbt.resources.positions import line_with
from minidbt.resources.project import Package

Location = tuple[str, int | None]


def in_code(node: Node, macros: Iterable[Macro], key: str) -> Location:
    """In a call of `config`. A macro may have made that call, for many nodes."""
    if key not in node.raw_code:
        for macro in macros:
            if key in macro.source and "config" in macro.source:
                source = macro.source.lstrip()
                return macro.file, _line_in_code(source, key, macro.line)
    return node.file, _line_in_code(node.raw_code, key, node.line)


def _line_in_code(code: str, key: str, first_line: int) -> int | None:
    """The key's word may also stand in a comment, or in the SQL."""
    setting = re.search(rf"""\b{re.escape(key)}(\s*=|['"]\s*[:,])""", code)
    if setting:
        return first_line + code.count("\n", 0, setting.start())
    return line_with(code, key, first_line)


def in_entry(file: str, text: str, entry_line: int, key: str) -> Location:
    """In the entry of a properties file that starts at `entry_line`."""
    setting = re.compile(rf"""(?<![\w-]){re.escape(key)}['"]?\s*:""")
    lines = text.split("\n")[entry_line - 1 :]
    for number, line in enumerate(lines, entry_line):
        if setting.search(line):
            return file, number
    return file, entry_line


def in_project_file(package: Package, path: Sequence[str], key: str) -> Location:
    """In dbt_project.yml, under `path`: a section, and then the start of an fqn."""
    found = _outline(package.text)
    for step in path:
        found = next((value for name, value in _pairs(found) if name.value == step), None)
    for name, _ in _pairs(found):
        if str(name.value).lstrip("+ ") == key:
            return package.file, name.start_mark.line + 1
    return package.file, package.line_with(key)  # it came through an anchor


@lru_cache(maxsize=4)
def _outline(text: str) -> yaml.Node | None:
    documents = yaml.compose_all(text, yaml.CSafeLoader)
    return next((document for document in documents if isinstance(document, yaml.MappingNode)), None)


def _pairs(node: yaml.Node | None) -> list[tuple[yaml.Node, yaml.Node]]:
    return node.value if isinstance(node, yaml.MappingNode) else []
