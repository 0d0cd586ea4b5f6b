"""A node's database, schema and alias, as the naming macros give them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from jinja2 import Environment, TemplateSyntaxError

from minidbt.context.config_function import NamingConfigFunction
from minidbt.context.macros.naming import generate_alias_name, generate_database_name, generate_schema_name
from minidbt.context.parse_context import ParseContext
from minidbt.context.workspace import Invocation, Workspace
from minidbt.errors import Problem
from minidbt.parse.configs import Layer, layers
from minidbt.resources.dbt_shape import node_dict
from minidbt.resources.nodes import CodeNode, DataTest, Function, Json, Mistake, Node, RefableNode, Snapshot
from minidbt.templating.templates import MISSING
from minidbt.templating.undefined import undefined_name_in, watching

NAMING_MACROS = ("generate_database_name", "generate_schema_name", "generate_alias_name")
_NONE = re.compile(r"(?<![a-z])none(?![a-z])", re.IGNORECASE)


class Namer(ParseContext):
    """The context of the naming macros. As in dbt, only their argument `node` tells of the node."""

    def __init__(self, workspace: Workspace, invocation: Invocation, node: Node) -> None:
        super().__init__(workspace, invocation, node, requires_vars=True)

    def builtin(self, name: str) -> Any:
        if name == "config":
            return NamingConfigFunction(self)
        if name == "model":
            from minidbt.context.node_objects import macro_dict

            found = (self.workspace.macros.own(macro, self.node.package) for macro in NAMING_MACROS)
            return next((macro_dict(macro) for macro in found if macro), {})
        if name in ("pre_hooks", "post_hooks"):
            return None
        return MISSING if name == "this" else super().builtin(name)


def relation_names(namer: ParseContext, node: CodeNode, shown: Json | None) -> list[str | None]:
    """The database, schema and alias.

    `shown` is the node as the project's own naming macros see it, or None if the project has none.
    """
    config = node.config
    if shown is None:
        names = [
            generate_database_name(namer, config.database),
            generate_schema_name(namer, config.schema),
            generate_alias_name(namer, config.alias),
        ]
    else:
        customs = (config.database, config.schema, config.alias)
        names = [
            namer.call(macro, custom, shown) for macro, custom in zip(NAMING_MACROS, customs, strict=True)
        ]
    if isinstance(node, Snapshot):
        names[0] = node.config.target_database or names[0]
        names[1] = node.config.target_schema or names[1]
    return [None if name is None else str(name).strip() for name in names]


def checked_names(namer: ParseContext, node: CodeNode) -> tuple[list[str | None], Mistake | None]:
    """The names from the project's own macros, and a mistake if an undefined name was printed into one."""
    from minidbt.context.node_objects import NodeObject

    shown = NodeObject(node_dict(node))
    with watching() as printed:
        names = relation_names(namer, node, shown)
    if not printed or not has_relation(node):
        return names, None
    undefined = undefined_name_in(names, lambda: relation_names(namer, node, shown))
    if undefined is None:
        return names, None
    return names, _misnamed(node, names, f"'{undefined}' is undefined in a naming macro")


def printed_none(
    workspace: Workspace, node: Node, names: list[str | None], entry_config: Json
) -> Mistake | None:
    """A mistake if a name has the word `none` and the user wrote it nowhere, as in the schema `dev_None`."""
    if not has_relation(node) or not _NONE.search(" ".join(filter(None, names))):
        return None
    written: list[Any] = [NAMING_MACROS, node.fqn, workspace.target_values]
    if any(_NONE.search(text) for text in _texts(node.raw_config)):
        project = workspace.project
        package = project.package_named(node.package)
        unrendered = layers(project, package, node, [Layer(entry_config)], "unrendered")
        written += [node.raw_code, [layer.values for layer in unrendered]]
    if any(map(_has_none_as_text, _with_what_they_name(workspace, node, written))):
        return None
    return _misnamed(node, names, "a value that is none was printed into it")


def has_relation(node: Node) -> bool:
    """Whether its config asks for a name in the warehouse. An ephemeral model counts: its CTE is named so."""
    if isinstance(node, DataTest):
        return bool(node.config.store_failures)
    return isinstance(node, (RefableNode, Function))


def _misnamed(node: Node, names: list[str | None], cause: str) -> Mistake:
    message = f"'{node.name}' would be built as {'.'.join(filter(None, names))}: {cause}."
    hint = "Give it a value or a default, in the config or in the generate_*_name macro that uses it."
    return Mistake(Problem(message, node.file, node.line, hint), "build")


def _with_what_they_name(workspace: Workspace, node: Node, written: list[Any]) -> Iterator[str]:
    """The texts in `written`, and those of the macros, vars and environment variables that they mention."""
    # `adapter.dispatch` names a macro without its prefix.
    unseen = [(macro.name.rpartition("__")[2], macro.source) for macro in workspace.manifest.macros.values()]
    unseen += [*workspace.variables[node.package].items(), *workspace.project.environment.items()]
    while written:
        texts = list(_texts(written))
        yield from texts
        joined = "\n".join(texts)
        written = [value for name, value in unseen if str(name) in joined]
        unseen = [(name, value) for name, value in unseen if str(name) not in joined]


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _texts(list(value.values()))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _texts(item)


def _has_none_as_text(template: str) -> bool:
    """Jinja's own `none`, as in `is none`, does not count."""
    if not _NONE.search(template):
        return False
    try:
        tokens = list(Environment().lex(template))
    except TemplateSyntaxError:
        return True  # it is a plain value
    return any(kind in ("data", "string") and _NONE.search(text) for _, kind, text in tokens)
