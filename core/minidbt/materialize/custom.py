"""What is asked of a materialization that a project or a package defines."""

from __future__ import annotations

import re
from typing import Any

from minidbt.adapters.base.relation import Relation
from minidbt.errors import ProjectError
from minidbt.materialize.macro_results import is_list_of
from minidbt.resources.nodes import Macro, Node

_LANGUAGES = r"(?s)\bsupported_languages\s*=\s*[\[(](.*?)[\])]"


def refuse_other_language(macro: Macro, node: Node) -> None:
    """Fail unless the node's language is among the `supported_languages`, by default only SQL."""
    opening_tag = macro.source.partition("%}")[0]
    listed = re.search(_LANGUAGES, opening_tag)
    languages = re.findall(r"\w+", listed[1]) if listed else ["sql"]
    if node.language not in languages:
        raise ProjectError(
            f"The materialization '{node.materialized}' cannot build a model in {node.language}.",
            hint=f"Its supported_languages, at {macro.file}:{macro.line}, are {languages}.",
        )


def refuse_wrong_result(macro: Macro, returned: Any) -> None:
    """Fail unless it returned the relations that it built. Later nodes would not know of them."""
    if not (isinstance(returned, dict) and is_list_of(Relation, returned.get("relations"))):
        raise ProjectError(
            "The materialization must return the relations that it has built.",
            macro.file,
            macro.line,
            "End it with {{ return({'relations': [this.incorporate(type='table')]}) }}.",
        )
