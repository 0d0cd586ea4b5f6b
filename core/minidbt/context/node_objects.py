"""A node in the two forms in which dbt hands one to a template, apart from `graph`.

`model` is a plain dictionary that leaves out the fields that are not set. A result's `node`, a naming macro's
`node` and a metric are objects, with every field, some methods, and enums for a few values.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from datetime import datetime
from enum import StrEnum
from typing import Any

from msgspec import to_builtins

from minidbt.resources.config import DEFAULTS
from minidbt.resources.dbt_shape import node_dict
from minidbt.resources.nodes import Json, Macro, Node, Source, UnitTest
from minidbt.templating.macro_shape import macro_entry

# Under these keys are a user's own mappings, in which a null is a value like any other.
_USERS_OWN = frozenset({
    "meta", "source_meta", "unrendered_config", "kwargs", "rows", "overrides", "grants", "column_types",
    "persist_docs", "tbl_properties", "partitions",
})  # fmt: skip
_UNIT_TEST_KEYS = "name unique_id resource_type original_file_path description overrides"


class NodeType(StrEnum):
    Model = "model"
    Analysis = "analysis"
    Test = "test"
    Snapshot = "snapshot"
    Operation = "operation"
    Seed = "seed"
    Source = "source"
    Exposure = "exposure"
    Metric = "metric"
    Group = "group"
    SavedQuery = "saved_query"
    SemanticModel = "semantic_model"
    Unit = "unit_test"
    Function = "function"


class Access(StrEnum):
    Private = "private"
    Protected = "protected"
    Public = "public"


def model_dict(node: Node) -> Json:
    """`model`. It is a deep copy, since templates change what they are given."""
    shape: Json = _without_unset(to_builtins(node_dict(node)), node.kind)
    return shape


def node_object(node: Node) -> NodeObject:
    shown = NodeObject(to_builtins(node_dict(node)))
    if isinstance(node, Source):  # hooks read these of every result's node
        shown.update(depends_on={"macros": [], "nodes": []}, refs=[], sources=[])
    shown.setdefault("group", None)
    return shown


def unit_test_fields(test: UnitTest, omit_none: bool = False) -> Json:
    """dbt runs a unit test as a copy of its model, with these fields in place of the model's."""
    shape = to_builtins(node_dict(test))
    fields = {key: shape[key] for key in _UNIT_TEST_KEYS.split()}
    config = to_builtins(DEFAULTS["analysis"]) | shape["config"] | {"materialized": "unit"}
    if omit_none:
        config = _without_unset(config, None)
    return fields | {
        "alias": test.name,
        "config": config,
        "tags": config["tags"],
        "meta": config["meta"],
        "tested_node_unique_id": test.attached_node,
    }


def macro_dict(macro: Macro) -> Json:
    """`model` where the template is a macro that runs for no node, as under `run-operation`."""
    shape: Json = _without_unset(to_builtins(macro_entry(macro, [], lists_parameters=True)), None)
    return shape


def _without_unset(value: Any, kind: str | None, kept: Collection[str] = ()) -> Any:
    """A copy without the fields that are None, but for those in `kept`."""
    if isinstance(value, list):
        return [_without_unset(item, kind) for item in value]
    if not isinstance(value, dict):
        return value
    fields = {}
    for key, item in value.items():
        if key in kept or (key in _USERS_OWN and item is not None):
            fields[key] = item
        elif key == "config" and kind and isinstance(item, dict):
            fields[key] = _without_unset(item, None, kept=item.keys() - DEFAULTS[kind].keys())
        elif item is not None:
            fields[key] = _without_unset(item, None)
    return fields


class Fields(dict[str, Any]):
    """Stands for one of dbt's data classes. It is a dictionary, since Jinja reads `a.b` from either.

    A field is converted to its class when it is read, which spares the many that never are.
    """

    _CLASSES: Mapping[str, Callable[[Any], Any]] = {}

    def __getitem__(self, key: str) -> Any:
        value = super().__getitem__(key)
        if value is None or key not in self._CLASSES:
            return value
        return self._CLASSES[key](value)

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401 (this is `get`)

    def to_dict(self, omit_none: bool = False, context: Any = None) -> Json:
        plain: Json = _plain(self)
        return _without_unset(plain, plain.get("resource_type")) if omit_none else plain


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, datetime):
        return f"{value.replace(tzinfo=None).isoformat()}Z"
    return value.value if isinstance(value, StrEnum) else value


def _each_as_fields(listed: list[Json]) -> list[Fields]:
    return [Fields(item) for item in listed]


def _as_fields(value: Any) -> Any:
    """A unit test's `checksum` is text, and a user may have given a config any type."""
    return Fields(value) if isinstance(value, dict) else value


def _as_access(value: str) -> str:
    return Access(value) if value in list(Access) else value


class ConfigObject(Fields):
    """A node's `config`. As in dbt, any key that is not set gives None."""

    _CLASSES = {"access": _as_access, "contract": _as_fields, "docs": _as_fields}  # noqa: RUF012

    def __missing__(self, key: str) -> None:
        return None

    @property
    def pre_hook(self) -> list[Fields]:
        return _each_as_fields(self.get("pre-hook", []))

    @property
    def post_hook(self) -> list[Fields]:
        return _each_as_fields(self.get("post-hook", []))

    def meta_get(self, key: str, default: Any = None) -> Any:
        return self.get("meta", {}).get(key, default)


class NodeObject(Fields):
    _CLASSES = {  # noqa: RUF012
        "resource_type": NodeType,
        "access": _as_access,
        "config": ConfigObject,
        "columns": lambda columns: {name: Fields(column) for name, column in columns.items()},
        "refs": _each_as_fields,
        **dict.fromkeys(
            (
                "checksum", "contract", "depends_on", "docs", "external", "freshness", "overrides", "owner",
                "quoting", "test_metadata", "time_spine", "type_params",
            ),
            _as_fields,
        ),
    }  # fmt: skip

    @property
    def identifier(self) -> Any:
        return self.get("identifier", self.get("alias"))

    @property
    def file_id(self) -> str:
        return f"{self['package_name']}://{self['original_file_path']}"

    @property
    def search_name(self) -> str:
        if "source_name" in self:
            return f"{self['source_name']}.{self['name']}"
        return f"{self['name']}.v{self['version']}" if self.is_versioned else str(self["name"])

    @property
    def depends_on_nodes(self) -> list[str]:
        return list(self.get("depends_on", {}).get("nodes", ()))

    @property
    def depends_on_macros(self) -> list[str]:
        return list(self.get("depends_on", {}).get("macros", ()))

    @property
    def is_refable(self) -> bool:
        return self["resource_type"] in ("model", "seed", "snapshot")

    @property
    def is_ephemeral(self) -> bool:
        return self.get_materialization() == "ephemeral"

    @property
    def is_ephemeral_model(self) -> bool:
        return self.is_refable and self.is_ephemeral

    @property
    def is_relational(self) -> bool:
        return self.is_refable or self.should_store_failures

    @property
    def should_store_failures(self) -> bool:
        return self["resource_type"] == "test" and bool(self["config"]["store_failures"])

    @property
    def is_versioned(self) -> bool:
        return self["resource_type"] == "model" and self["version"] is not None

    @property
    def is_latest_version(self) -> bool:
        return self.is_versioned and self["version"] == self["latest_version"]

    @property
    def is_external_node(self) -> bool:
        return False

    def get_materialization(self) -> str | None:
        materialized: str | None = self["config"]["materialized"]
        return materialized
