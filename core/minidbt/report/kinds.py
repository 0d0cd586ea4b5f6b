"""What kind of thing a node is, in words."""

from __future__ import annotations

from minidbt.resources.nodes import Model, Node
from minidbt.resources.words import LANGUAGE_NAMES, counted

_PLURALS = {"analysis": "analyses", "saved_query": "saved queries"}


def kind_name(kind: str) -> str:
    """A `Node.kind` as a noun: "unit test", "hook"."""
    return "hook" if kind == "operation" else kind.replace("_", " ")


def counted_kind(number: int, kind: str) -> str:
    return counted(number, kind_name(kind), _PLURALS.get(kind))


def kind_words(node: Node) -> str:
    """The name of its kind, but for a model how it is built: "view", "table (Python)"."""
    words = node.materialized if isinstance(node, Model) else kind_name(node.kind)
    if node.language == "sql":
        return words
    return f"{words} ({LANGUAGE_NAMES[node.language]})"


def short_kind_name(kind: str) -> str:
    """`kind_name` for a narrow column."""
    if kind == "saved_query":
        return "query"
    return kind if kind == "semantic_model" else kind_name(kind)


def short_kind_words(node: Node) -> str:
    """`kind_words` for a narrow column."""
    return node.materialized if isinstance(node, Model) else short_kind_name(node.kind)
