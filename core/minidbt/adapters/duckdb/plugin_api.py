"""What a plugin imports from dbt-duckdb. `provide` makes these importable where that is not installed."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from types import ModuleType, SimpleNamespace
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from minidbt.adapters.base.column import Column
from minidbt.adapters.base.relation import Relation
from minidbt.resources.nodes import Json


class DuckDBCredentials(SimpleNamespace):
    """The keys of the profile's target, as attributes."""


class PluginConfig:
    """A base class for a plugin's own settings."""


class SourceConfig(Struct):
    """The source to load. Its `meta` has its configs too, and can be read like a mapping."""

    name: str
    identifier: str
    schema: str
    database: str | None
    meta: Json
    tags: list[str]
    columns: dict[str, Json] = {}

    def get(self, key: str, default: Any = None) -> Any:
        return self.meta.get(key, default)

    def __getitem__(self, key: str) -> Any:
        return self.meta[key]

    def __contains__(self, key: str) -> bool:
        return key in self.meta

    def table_name(self) -> str:
        return ".".join(filter(None, (self.database, self.schema, self.identifier)))

    def as_dict(self) -> Json:
        fields = asdict(self)
        del fields["meta"]
        return fields | self.meta


class TargetLocation(Struct):
    path: str
    format: str

    def as_dict(self) -> Json:
        return asdict(self)


class TargetConfig(Struct):
    """An external model whose files have been written."""

    relation: Relation
    column_list: Sequence[Column]
    config: Any
    location: TargetLocation | None = None
    wrote_sentinel: bool = False  # the model gave no rows, and the files have one of nulls

    def as_dict(self) -> Json:
        fields = asdict(self)
        fields["relation"] = self.relation.to_dict()
        fields["column_list"] = [{"column": each.column, "dtype": each.dtype} for each in self.column_list]
        if location := fields.pop("location"):
            fields["location"] = location.as_dict()
        return fields


class BasePlugin:
    """A plugin's module has a subclass named `Plugin`, which overrides the hooks that it needs."""

    def __init__(self, name: str, plugin_config: Json, credentials: DuckDBCredentials | None = None) -> None:
        self.name = name
        self.creds = credentials
        self.initialize(plugin_config)

    def initialize(self, plugin_config: Json) -> None:
        """Take the profile's `settings`, and the plugin's `config` over them."""

    def update_connection_config(self, creds: DuckDBCredentials, config: Json) -> None:
        """Change the options with which the database is about to be opened."""

    def configure_connection(self, conn: Any) -> None:
        """Set the database up, each time that it is opened."""

    def configure_cursor(self, cursor: Any) -> None:
        """Set up each cursor, which inherits no temporary object or setting."""

    def modify_cursor(self, cursor: Any) -> Any:
        """What to use in the cursor's place."""
        return cursor

    def load(self, source_config: SourceConfig) -> Any:
        """The source's rows, as anything that DuckDB can register."""
        raise NotImplementedError(f"The plugin {self.name} cannot load a source.")

    def store(self, target_config: TargetConfig) -> None:
        """Pass an external model's files on."""
        raise NotImplementedError(f"The plugin {self.name} cannot store a model.")

    def default_materialization(self) -> str:
        return "table"


# Each module comes after its parent.
_MODULES: dict[str, tuple[type, ...]] = {
    "dbt": (),
    "dbt.adapters": (),
    "dbt.adapters.base": (Column,),
    "dbt.adapters.base.column": (Column,),
    "dbt.adapters.duckdb": (),
    "dbt.adapters.duckdb.credentials": (DuckDBCredentials,),
    "dbt.adapters.duckdb.utils": (SourceConfig, TargetConfig, TargetLocation),
    "dbt.adapters.duckdb.plugins": (BasePlugin, PluginConfig, SourceConfig, TargetConfig, DuckDBCredentials),
}


def provide() -> None:
    """Stand in for each of those modules that is missing. One that is installed is left as it is."""
    for name, classes in _MODULES.items():
        with suppress(ImportError):
            import_module(name)
            continue
        module = sys.modules[name] = ModuleType(name)
        vars(module).update({each.__name__: each for each in classes}, __path__=[])
        parent, _, child = name.rpartition(".")
        if parent:
            setattr(sys.modules[parent], child, module)
