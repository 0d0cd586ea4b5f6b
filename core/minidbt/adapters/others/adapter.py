"""An adapter that knows a warehouse's names and dialect, and cannot connect to it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import ClassVar, NoReturn

from minidbt.adapters.base.adapter import Adapter
from minidbt.adapters.base.column import Column
from minidbt.adapters.base.connection import Connection
from minidbt.adapters.base.relation import Policy, Relation
from minidbt.adapters.others.table import WAREHOUSES, Warehouse, warehouse_named
from minidbt.errors import Problem, ProjectError
from minidbt.resources.nodes import Json, Node, Source
from minidbt.resources.project import Target, stand_in


class LookingOnly(Adapter):
    """`adapter_class` makes a subclass of it for each type."""

    warehouse: ClassVar[Warehouse]
    knows_last_modified = True  # some do, so no source is blamed for lacking a loaded_at_field

    def __init__(self, target: Target, root: Path, quoting: Mapping[str, bool] | None = None) -> None:
        super().__init__(target, root, quoting)
        warehouse = self.warehouse
        self.database = self._first_given(warehouse.database_keys) or warehouse.default_database
        schema = self._first_given(warehouse.schema_keys) or warehouse.default_schema
        if schema is None and target.fault is None:
            raise self.profile_error("'schema' is missing.")
        self.schema = schema or stand_in("schema")

    def _first_given(self, keys: Sequence[str]) -> str | None:
        settings = self.target.settings
        return next((str(settings[key]) for key in keys if settings.get(key)), None)

    @classmethod
    def parent_types(cls) -> tuple[str, ...]:
        return cls.warehouse.parents

    def target_values(self) -> Json:
        values = super().target_values()
        return values | dict.fromkeys(self.warehouse.database_keys, self.database)

    def relation_of(self, node: Node) -> Relation:
        relation = super().relation_of(node)
        has_default_schema = isinstance(node, Source) and node.schema == node.source_name
        if self.warehouse.calls_schemas_databases and has_default_schema and node.database:
            return self.relation(self.database, node.database, node.alias, None, relation.quote_policy)
        return relation

    def obstacle(self) -> Problem:
        target = self.target
        if target.fault and target.type not in WAREHOUSES:
            return target.fault
        return Problem(
            f"minidbt has no adapter that connects to {self.type}.",
            target.profiles_file.name,
            target.line,
            f"To build or query, use dbt, or install a package that adds '{self.type}' to minidbt.",
        )

    def connect(self, read_only: bool = False) -> NoReturn:
        raise ProjectError.of(self.obstacle())

    def list_relations(self, connection: Connection, schema: Relation) -> NoReturn:
        self.connect()

    def columns(self, connection: Connection, relation: Relation) -> NoReturn:
        self.connect()

    def insert_rows(
        self,
        connection: Connection,
        relation: Relation,
        types: Sequence[str],
        rows: Iterable[Sequence[str | None]],
    ) -> NoReturn:
        self.connect()


@cache
def adapter_class(name: str) -> type[Adapter]:
    """The adapter for a profile's `type:`, from its row of the table."""
    warehouse = warehouse_named(name)
    labels = {"STRING": warehouse.functions.type_string()}
    column_class = type("Column", (Column,), {"QUOTE": warehouse.quote_character, "TYPE_LABELS": labels})
    attributes = {
        "type": name,
        "warehouse": warehouse,
        "aliases": warehouse.aliases,
        "dialect": warehouse.dialect,
        "syntax": warehouse.syntax,
        "functions": warehouse.functions,
        "column_class": column_class,
        "quote_character": warehouse.quote_character,
        "default_quoting": warehouse.quoting,
        "include_policy": Policy(database=bool(warehouse.database_keys)),
        "public_settings": warehouse.public_settings,
        "__module__": __name__,
    }
    return type(LookingOnly.__name__, (LookingOnly,), attributes)
