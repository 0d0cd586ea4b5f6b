"""A macro's entry in manifest.json."""

from __future__ import annotations

import re

from minidbt.resources.nodes import Json, Macro
from minidbt.templating.tags import STRING, TAG

_DOCS: Json = {"show": True, "node_color": None}
_TOKEN = re.compile(rf"{STRING}|\w+|\S", re.DOTALL)
_LANGUAGES = re.compile(r"supported_languages\s*=\s*[\[(]([^\])]*)")


def macro_entry(macro: Macro, calls: list[str], lists_parameters: bool) -> Json:
    """`calls` are the ids of the macros that it calls.

    With `lists_parameters`, a macro whose arguments no YAML describes gets the names of its parameters.
    """
    tag = TAG.search(macro.source)
    opening = tag[0] if tag else ""
    is_materialization = opening.lstrip("{%-+ \t\r\n").startswith("materialization")
    arguments = macro.arguments
    if not arguments and lists_parameters and not is_materialization:
        arguments = tuple({"name": name} for name in parameter_names(opening))
    meta = _mapping(macro.config.get("meta"))
    written_docs = _mapping(macro.config.get("docs"))
    docs = {key: written_docs.get(key, default) for key, default in _DOCS.items()}
    return {
        "name": macro.name,
        "resource_type": "macro",
        "package_name": macro.package,
        "path": macro.original_file_path,
        "original_file_path": macro.original_file_path,
        "unique_id": macro.unique_id,
        "macro_sql": macro.source,
        "depends_on": {"macros": calls},
        "description": macro.description,
        "meta": meta,
        "docs": docs,
        "config": {"meta": meta, "docs": docs},
        "patch_path": macro.patch_path,
        "arguments": [
            {"name": item.get("name"), "type": item.get("type"), "description": item.get("description") or ""}
            for item in arguments
        ],
        "created_at": 0.0,
        "supported_languages": _languages(opening) if is_materialization else None,
    }


def parameter_names(opening: str) -> list[str]:
    """The names in a macro's opening tag. Jinja's parser would take longer than writing the whole file."""
    names = []
    depth = 0
    previous = ""
    for token in _TOKEN.findall(opening, max(opening.find("("), 0)):
        if token in ("(", "[", "{"):
            depth += 1
        elif token in (")", "]", "}"):
            depth -= 1
        elif depth == 1 and previous in ("(", ","):
            names.append(token)
        if depth == 0:
            break
        previous = token
    return names


def _languages(opening: str) -> list[str]:
    listed = _LANGUAGES.search(opening)
    return re.findall(r"\w+", listed[1]) if listed else ["sql"]


def _mapping(written: object) -> Json:
    return written if isinstance(written, dict) else {}
