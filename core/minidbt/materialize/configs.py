"""How materializations and built-in macros read a node's config."""

from __future__ import annotations

from typing import Any, TypeVar

from msgspec import Struct, field

from minidbt.errors import ProjectError
from minidbt.resources.node_configs import CodeConfig
from minidbt.resources.nodes import Node

ConfigT = TypeVar("ConfigT", bound=CodeConfig)


def config_as(config_class: type[ConfigT], node: Node, *, strict: list[str] | None = None) -> ConfigT:
    """The node's config as a `config_class`. If the node is of another kind, its config is converted.

    A project's own materialization may call any built-in macro, such as `get_merge_sql` for a snapshot, so
    parsing cannot know which keys will be read. A value of the wrong type reads as the default, except under
    the keys in `strict`: the first of them that has one raises a `ProjectError`.
    """
    if isinstance(node.config, config_class):
        if strict:
            node.refuse_wrong_config(*strict)
        return node.config
    from minidbt.parse.typed_configs import typed_config

    config, problems = typed_config(config_class, node.raw_config)
    for key in strict or ():
        if key in problems:
            raise ProjectError(problems[key].message, hint=problems[key].hint)
    return config


class WrittenConfig(Struct, frozen=True, gc=False):
    """Configs in the form that the user wrote them. A field is None if its config is not set.

    They are passed to macros that a project may override, which expect a string to stay a string, and a
    list a list.
    """

    pre_hooks: Any = field(default=None, name="pre-hook")
    post_hooks: Any = field(default=None, name="post-hook")
    grants: Any = None
    unique_key: Any = None
    on_schema_change: Any = None
    predicates: Any = None
    incremental_predicates: Any = None
    merge_update_columns: Any = None
    merge_exclude_columns: Any = None
    strategy: Any = None
    check_cols: Any = None
    warn_if: Any = None
    error_if: Any = None
    freshness: Any = None


def as_written(node: Node) -> WrittenConfig:
    return WrittenConfig(*map(node.raw_config.get, WrittenConfig.__struct_encode_fields__))
