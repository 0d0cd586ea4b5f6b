"""A latest-version pointer: a view, under a versioned model's plain name, of its latest version."""

from __future__ import annotations

from typing import Any

from msgspec.structs import replace

from minidbt.adapters.base.relation import Relation
from minidbt.context.node_context import NodeContext
from minidbt.context.run_context import RunContext
from minidbt.errors import ProjectError
from minidbt.materialize.preconditions import place_of, refuse_to_replace_input
from minidbt.resources.node_configs import Contract, PersistDocs
from minidbt.resources.nodes import Model, RefableNode
from minidbt.templating.macros import builtins

_DEFAULT_FLAG = "latest_version_pointer_enabled_by_default"
_REMEDY = "Give latest_version_pointer another alias, or set it to false."


def has_pointer(context: NodeContext) -> bool:
    node = context.node
    if not isinstance(node, Model) or node.version is None or str(node.version) != str(node.latest_version):
        return False
    enabled = node.config.latest_version_pointer.enabled
    if enabled is None:
        return bool(context.workspace.project.flags.get(_DEFAULT_FLAG))
    return enabled


def generate_latest_version_pointer_alias(
    context: NodeContext, custom_alias_name: Any = None, node: Any = None
) -> str:
    if custom_alias_name:
        return str(custom_alias_name).strip()
    return str(node["name"]) if node else context.node.name


def pointer_context(context: RunContext) -> RunContext:
    """A context for building the pointer as a view. It has the model's grants, but no hooks or comments."""
    model = context.node
    assert isinstance(model, Model)
    custom = model.config.latest_version_pointer.alias
    alias = context.call("generate_latest_version_pointer_alias", custom, context.variable("model"))
    alias = str(alias).strip()
    if not alias:
        raise ProjectError("The macro generate_latest_version_pointer_alias gave no name.")
    relation = context.this.replace_path(identifier=alias)
    _refuse_taken_name(context, relation)
    config = replace(
        model.config,
        materialized="view",
        pre_hooks=(),
        post_hooks=(),
        persist_docs=PersistDocs(),
        contract=Contract(),
    )
    left_out = ("pre-hook", "post-hook", "persist_docs", "contract")
    raw_config = {key: value for key, value in model.raw_config.items() if key not in left_out}
    pointer = replace(
        model,
        unique_id=f"{model.unique_id}__latest_version_pointer",
        alias=alias,
        relation_name=relation.render(),
        raw_code=f"select * from {context.this}",
        language="sql",
        config=config,
        raw_config=raw_config | {"materialized": "view"},
    )
    inner = context.for_node(pointer)
    refuse_to_replace_input(inner)
    return inner


def _refuse_taken_name(context: RunContext, pointer: Relation) -> None:
    """Fail if a node is built under the pointer's name, such as a first version that kept the plain one."""
    adapter = context.adapter
    place = place_of(adapter, pointer)
    name = str(pointer.identifier).lower()
    for node in context.workspace.manifest.nodes.values():
        may_collide = isinstance(node, RefableNode) and not node.is_ephemeral and node.alias.lower() == name
        if may_collide and place_of(adapter, adapter.relation_of(node)) == place:
            raise ProjectError(
                f"The pointer to the latest version would replace {pointer}, which is '{node.label}'.",
                hint=_REMEDY,
            )


MACROS = builtins(generate_latest_version_pointer_alias)
